"""The networks beside the tuned forest on 100,000 simulated training sessions: time and quality together."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Measured, timed
from egm_core.early import findings
from egm_core.early.models import SCOPES, THESIS_COUNT, label
from egm_core.results.classifiers import Classifiers, load_details
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.steps.train import train
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

MACHINES, DAYS = 1_000, 42


def clustered_floor(folder: Path, machines: float, days: int) -> Workspace:
    """A simulated floor with the personae that the default clustering gives."""
    workspace = Workspace(folder / "workspace")
    if workspace.latest(kinds.CLUSTERING) is None:
        if workspace.latest(kinds.LEDGER) is None:
            ingest(workspace, simulate(folder / "floor.parquet", machines=max(round(machines), 20), days=days).logs)
        sessionize(workspace)
        cluster(workspace, resamples=0)
    return workspace


def train_with(workspace: Workspace, options: dict[str, Any]) -> Classifiers:
    return train(workspace, **options)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = clustered_floor(folder, MACHINES * scale, DAYS)
    contest = {"models": ["forest", "mclstm", "mclstm-plus"], "transactions": [THESIS_COUNT]}
    yield from _rows(f"Forest and networks at {THESIS_COUNT}", timed(train_with, workspace, contest))
    alone = timed(train_with, workspace, {"models": ["mclstm-plus"]})
    yield from _rows("egm train --model mclstm-plus", alone)
    found = load_details(alone.value)["deciding"]["mclstm-plus"]
    for scope, sessions in SCOPES.items():
        fixed = next(point for point in found[scope]["fixed"] if point["transactions"] == THESIS_COUNT)
        chosen = next(point for point in found[scope]["rules"] if point.items() >= found["rule"].items())
        yield {
            "work": f"Deciding when: {sessions.lower()}",
            "note": f"{found['rule']}: accuracy {chosen['accuracy']:.3f} from {chosen['used']:.1f} transactions, "
            f"{chosen['decided']:.0%} decided; fixed {THESIS_COUNT}: {fixed['accuracy']:.3f} from "
            f"{fixed['used']:.1f}; calibration error {found[scope]['calibration_error']:.3f}",
        }


def _rows(work: str, measured: Measured) -> Iterator[dict[str, Any]]:
    summary = measured.value.summary
    notes = [findings.held_out(summary, None), *findings.against_forest(summary), findings.enough(summary)]
    yield {"work": f"{work}, whole", "ours": measured.seconds, "peak_gb": measured.peak_gb, "note": " ".join(notes)}
    forest = next((row for row in summary["results"] if row["model"] == "forest"), None)
    for row in summary["results"]:
        playing, overall = (findings.score(row[f"macro_f1{s}"], row[f"interval{s}"], 3) for s in ("_in_play", ""))
        yield {
            "work": f"{label(row['model'])} at {row['transactions']}, on {row['training_sessions']:,} sessions",
            "ours": row["training_seconds"],
            **({"peer": "The forest", "peer_seconds": forest["training_seconds"]} if forest not in (None, row) else {}),
            "note": f"Macro F1 {playing} in play, {overall} on all",
        }
