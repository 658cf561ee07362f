"""A sweep of k beside scikit-learn's, and every algorithm on a million sessions."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.clustering_floors import many_sessions
from benchmarks.measure import timed
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.rules import nearest
from egm_core.clustering.shapes import DTW
from egm_core.clustering.sweep import fits, sweep
from egm_core.steps.clustering import cluster
from egm_core.steps.scaling import scaled_sessions
from egm_core.store.workspace import Workspace

SESSIONS, SWEPT_SESSIONS = 1_000_000, 900_000
VALUES = range(4, 21)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = many_sessions(folder / "workspace", int(SESSIONS * scale))
    yield sweep_beside_scikit_learn(workspace, int(SWEPT_SESSIONS * scale))
    yield from (whole_run(workspace, name) for name in ALGORITHMS if name != DTW)  # see the area `shapes`


def sweep_beside_scikit_learn(workspace: Workspace, count: int) -> dict[str, Any]:
    """Our time includes the three indices at each k. The peer's is its fits alone."""
    points = scaled_sessions(workspace, None, None, None, None).points[:count]
    kmeans = ALGORITHMS["kmeans"]
    began = time.perf_counter()
    sweep(points, kmeans, kmeans.settle({}), VALUES, 0)
    between = time.perf_counter()
    theirs = [KMeans(k, n_init=10, random_state=0).fit(points).inertia_ for k in VALUES]
    ended = time.perf_counter()
    rules = fits(points, kmeans, kmeans.settle({}), VALUES, 0)
    excess = np.array([(nearest(points, rule.stages[0][1].anchors)[1] ** 2).sum() for rule in rules]) / theirs - 1
    return {
        "work": f"K-means, k from 4 to 20, on {count:,} simulated sessions",
        "ours": between - began,
        "peer": "KMeans(n_init=10) for each k",
        "peer_seconds": ended - between,
        "note": f"our inertia against the peer's: {excess.mean():+.2%} on average, {excess.max():+.2%} at worst",
    }


def whole_run(workspace: Workspace, name: str) -> dict[str, Any]:
    seconds, peak_gb, summary, _ = timed(_cluster, workspace.path, name)
    return {
        "work": f"{ALGORITHMS[name].label} with no settings, on {summary['sessions']:,} simulated sessions",
        "ours": seconds,
        "peak_gb": peak_gb,
        "note": f"fitted on {summary['fitted']:,}; with indices and {summary['resamples']} stability refits",
    }


def _cluster(path: Path, name: str) -> dict[str, Any]:
    return cluster(Workspace(path), algorithm=name).summary
