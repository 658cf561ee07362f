"""Early recognition on a simulated floor: of the default clusters, as in the thesis, and of taught personae."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.labels_scripted import label_by_script, styles_of
from benchmarks.measure import Measured, timed
from egm_core.early import findings
from egm_core.early.dataset import FEWEST_SCORED
from egm_core.early.metrics import persona_scores
from egm_core.early.models import THESIS_COUNT, label
from egm_core.early.prefixes import Layout
from egm_core.early.tabular import feature_table
from egm_core.results.classifiers import Classifiers, load_details
from egm_core.sessions.features import PRESETS
from egm_core.simulation.truth import truth_path
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.learning import learn_personae
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.steps.train import train
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

MACHINES, DAYS = 1_500, 42
SEED = 41  # the networks were tuned on a floor of seed 11
LABELS, THESIS_CLASSIC_SESSIONS = 300, 30_000
EPOCHS = 2.4  # the default at this size, for the network on 30,000 sessions too
EQUAL_SIZES = {"models": ["blend"], "transactions": [THESIS_COUNT], "classic_sessions": 1_000_000}


def clustered_floor(folder: Path, machines: float, days: int) -> Workspace:
    """A simulated floor with the personae that the default clustering gives."""
    workspace = Workspace(folder / "workspace")
    if workspace.latest(kinds.LEDGER) is None:
        made = simulate(folder / "floor.parquet", machines=max(round(machines), 20), days=days, seed=SEED)
        ingest(workspace, made.logs)
    if workspace.latest(kinds.SESSIONS) is None:
        sessionize(workspace)
    if workspace.latest(kinds.CLUSTERING) is None:
        cluster(workspace, resamples=0)
    return workspace


def train_with(workspace: Workspace, options: dict[str, Any]) -> Classifiers:
    return train(workspace, **options)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = clustered_floor(folder, MACHINES * scale, DAYS)
    clusters, *taught = (result.id for result in workspace.results(kinds.CLUSTERING))
    yield from rows("Default clusters", timed(train_with, workspace, EQUAL_SIZES | {"run": clusters}))
    yield from rows("The thesis's conditions", timed(train_as_the_thesis, workspace, clusters))
    if not taught:
        label_by_script(workspace, styles_of(workspace, truth_path(folder / "floor.parquet")), LABELS)
        learn_personae(workspace)
    yield from rows(f"Personae from {LABELS} scripted labels", timed(train_with, workspace, EQUAL_SIZES))


def train_as_the_thesis(workspace: Workspace, clusters: int) -> Classifiers:
    """The forest gets 30,000 sessions, and only the features of its Tables 4.1 and 4.3. The network gets all."""

    def thesis_table(rows: pd.DataFrame, count: int, layout: Layout, records: np.ndarray) -> pd.DataFrame:
        table = feature_table(rows, count, layout, records)
        windows = table.filter(regex="^(Mean stake|Highest credit) in transactions")
        return table[[*PRESETS["playstyle"].features, *windows]]

    with patch("egm_core.early.dataset.feature_table", thesis_table):
        return train(
            workspace, models=["forest", "mclstm"], transactions=THESIS_COUNT, run=clusters,
            classic_sessions=THESIS_CLASSIC_SESSIONS, epochs=EPOCHS,
        )  # fmt: skip


def rows(work: str, measured: Measured) -> Iterator[dict[str, Any]]:
    summary = measured.value.summary
    notes = [findings.held_out(summary, None), *findings.against_forest(summary), findings.recommendation(summary)]
    yield {"work": f"{work}, whole", "ours": measured.seconds, "peak_gb": measured.peak_gb, "note": " ".join(notes)}
    forest = next(row for row in summary["results"] if row["model"] == "forest")
    for row in summary["results"]:
        scores = _in_play(measured.value, row["model"])
        common = scores["f1"][scores["sessions"] >= FEWEST_SCORED]
        playing, overall = (findings.score(row[f"macro_f1{s}"], row[f"interval{s}"], 3) for s in ("_in_play", ""))
        yield {
            "work": f"{label(row['model'])} at {row['transactions']}, on {row['training_sessions']:,} sessions",
            "ours": row["training_seconds"],
            **({"peer": "The forest", "peer_seconds": forest["training_seconds"]} if row is not forest else {}),
            "note": f"Macro F1 {playing} in play, {common.mean():.3f} for the {len(common)} common personae in play, "
            f"{overall} on all; {row['settings']}",
        }
    yield {"work": "The recommended model in play, by persona", "note": _by_persona(measured.value)}
    yield {"work": "The recommended model, deciding when", "note": _deciding(measured.value)}


def _deciding(result: Classifiers) -> str:
    found = load_details(result)["deciding"][result.summary["recommended"]]
    fixed = found["all"]["fixed"][-1]
    chosen = next(point for point in found["all"]["rules"] if point.items() >= found["rule"].items())
    return (
        f"{found['rule']}: accuracy {chosen['accuracy']:.3f} from {chosen['used']:.1f} transactions; at a fixed "
        f"{THESIS_COUNT}, {fixed['accuracy']:.3f} from {fixed['used']:.1f}"
    )


def _by_persona(result: Classifiers) -> str:
    summary = result.summary
    scores = zip(summary["personae"], _in_play(result, summary["recommended"]).itertuples(), strict=True)
    each = "; ".join(f"{persona['name']} {found.f1:.2f} of {found.sessions:,}" for persona, found in scores)
    return f"F1: {each}."


def _in_play(result: Classifiers, model: str) -> pd.DataFrame:
    return persona_scores(np.array(load_details(result)["confusion"][model][str(THESIS_COUNT)]["in_play"]))
