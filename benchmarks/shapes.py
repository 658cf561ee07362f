"""Clustering by shape: whether it finds planted shapes that summary features miss, and its processor time."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

from benchmarks.shapes_planted import load_planted
from egm_core.clustering.feature_sets import choose_features
from egm_core.results.features import features_of
from egm_core.steps.clustering import Run, cluster, load_labels, load_model
from egm_core.steps.courses import persona_courses
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds, upkeep
from egm_core.store.workspace import Workspace

Value = TypeVar("Value")
SESSIONS, MILLION = 100_000, 1_000_000
SCORED_SESSIONS, SEEDS = 2_000, (11, 12, 13)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    yield from speed(folder, int(SESSIONS * scale))
    scores = pd.DataFrame([planted_scores(folder, seed) for seed in SEEDS])
    for work, values in scores.items():
        yield {"work": f"Planted shapes, simulated: {work}", "note": f"{values.min():.2f} to {values.max():.2f}"}


def recovered(found: Run, truth: pd.Series) -> float:
    """The adjusted Rand index among the sessions that have a shape."""
    shaped = truth[truth != "short"]
    return adjusted_rand_score(shaped, load_labels(found).set_index("session_id")["cluster"][shaped.index])


def planted_scores(folder: Path, seed: int) -> dict[str, float]:
    workspace = Workspace(folder / f"planted-{seed}-{time.time_ns()}")
    truth = load_planted(workspace, folder / "planted.parquet", SCORED_SESSIONS, seed)
    saved, shaped = workspace.get(kinds.SESSIONS), truth[truth != "short"]
    every = load_sessions(saved, saved.summary["features"]).set_index("session_id").dropna(axis=1, how="all")
    usual = choose_features(None, saved.summary["traits"])[0]
    runs: dict[str, dict[str, Any]] = {
        "ARI of DTW with no settings": {"features": "shape"},
        "ARI of DTW with credit too, k = 3": {"features": "whole-shape", "k": 3},
        "ARI of plain K-means on the curves, k = 3": {"features": "shape", "algorithm": "kmeans", "k": 3},
        "ARI of the default clustering": {},
        "ARI of K-means on every summary feature, k = 3": {"features": list(every), "algorithm": "kmeans", "k": 3},
    }
    scores = {work: recovered(cluster(workspace, resamples=0, **given), truth) for work, given in runs.items()}
    told = cross_val_score(HistGradientBoostingClassifier(max_iter=30), every.loc[shaped.index, usual], shaped, cv=2)
    return scores | {"accuracy of trees taught the truth, on the default features (chance is 0.33)": told.mean()}


def speed(folder: Path, count: int) -> Iterator[dict[str, Any]]:
    workspace = Workspace(folder / f"speed-{time.time_ns()}")
    load_planted(workspace, folder / "speed.parquet", count, 0, machines=max(count // 200, 1))
    saved = workspace.get(kinds.SESSIONS)
    size = f"{count:,} simulated sessions of {saved.summary['rows']:,} rows"
    seconds, found = _processor_time(lambda: cluster(workspace, features="shape"))
    yield {"work": f"A first run by shape on {size}, with k, indices and stability", "ours": seconds, "note": "CPU"}
    seconds, _ = _processor_time(lambda: persona_courses(workspace))
    yield {"work": "The personae's courses", "ours": seconds, "note": "CPU"}
    for stored in workspace.results(kinds.SHAPES):
        upkeep.delete(workspace, lambda _, stored=stored: [stored])
    seconds, frame = _processor_time(lambda: pd.concat(features_of(found, saved)).dropna())
    note = f"CPU; in proportion, {seconds * MILLION / count:.0f} s for a million"
    yield {"work": f"Curves from the transactions of {size}", "ours": seconds, "note": note}
    many, model = frame.iloc[np.arange(10 * count) % len(frame)], load_model(found)
    seconds, _ = _processor_time(lambda: model.assign(many))
    work = f"Labelling {len(many):,} curves by the nearest of {found.summary['clusters']} shapes"
    yield {"work": work, "ours": seconds, "note": "CPU"}
    load_planted(workspace, folder / "speed.parquet", count // 100, 1, machines=max(count // 200, 1), day=30)
    seconds, _ = _processor_time(lambda: list(features_of(found, workspace.get(kinds.SESSIONS))))
    yield {"work": "Every session's curves after a night that adds 1%", "ours": seconds, "note": "CPU"}


def _processor_time(work: Callable[[], Value]) -> tuple[float, Value]:
    began = time.process_time()
    value = work()
    return time.process_time() - began, value
