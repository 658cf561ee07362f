"""The networks beside the tuned forest on 100,000 simulated training sessions: time and quality from one run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import timed
from egm_core.early import findings
from egm_core.early.models import THESIS_COUNT, label
from egm_core.steps.classifiers import load_details
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.steps.train import train
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

MACHINES, DAYS = 1_000, 42


def clustered_floor(folder: Path, machines: float, days: int) -> Workspace:
    """A simulated floor with the personae that the default clustering gives."""
    workspace = Workspace(folder / "workspace")
    if workspace.latest("clustering") is None:
        floor = simulate(folder / "floor.parquet", machines=max(round(machines), 20), days=days)
        ingest(workspace, floor.logs)
        floor.logs[0].unlink()
        sessionize(workspace)
        cluster(workspace, resamples=0)
    return workspace


def train_with(workspace: Workspace, options: dict[str, Any]) -> Result:
    return train(workspace, **options)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = clustered_floor(folder, MACHINES * scale, DAYS)
    measured = timed(train_with, workspace, {"models": ["forest", "mclstm", "mclstm-plus"]})
    summary, details = measured.value.summary, load_details(measured.value)
    yield {
        "work": "The whole comparison, on simulated sessions",
        "ours": measured.seconds,
        "peak_gb": measured.peak_gb,
        "note": " ".join(
            [findings.held_out(summary, None), *findings.against_forest(summary), findings.enough(summary)]
        ),
    }
    rows = {name: [row for row in summary["results"] if row["model"] == name] for name in details["confusion"]}
    forest_seconds = sum(row["training_seconds"] for row in rows["forest"])
    for name, own in rows.items():
        scores = (
            f"{row['transactions']}: {row['macro_f1_in_play']:.3f} in play, {row['macro_f1']:.3f} all"
            for row in own
            if row["macro_f1_in_play"] is not None
        )
        timing = {"ours": own[0]["training_seconds"], "peer": "The forest", "peer_seconds": forest_seconds}
        yield {
            "work": f"Train {label(name)} on {own[0]['training_sessions']:,} sessions, for four counts",
            **({"ours": forest_seconds} if name == "forest" else timing),
            "note": f"Macro F1 at {'; '.join(scores)}",
        }
    for name, found in details["deciding"].items():
        for scope in ("all", "in_play"):
            fixed = next(point for point in found[scope]["fixed"] if point["transactions"] == THESIS_COUNT)
            chosen = next(point for point in found[scope]["rules"] if point.items() >= found["rule"].items())
            yield {
                "work": f"Deciding when with {label(name)}, {scope.replace('_', ' ')}",
                "note": f"{found['rule']}: accuracy {chosen['accuracy']:.3f} from {chosen['used']:.1f} transactions, "
                f"{chosen['decided']:.0%} decided; fixed {THESIS_COUNT}: {fixed['accuracy']:.3f} from "
                f"{fixed['used']:.1f}; calibration error {found[scope]['calibration_error']:.3f}",
            }
