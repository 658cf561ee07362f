"""Fit one algorithm at many values of its main setting, score each, and suggest one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering.algorithms import Algorithm
from egm_core.clustering.indices import score
from egm_core.clustering.rules import NOISE, Rule
from egm_core.clustering.sampling import stratified
from egm_core.progress import Progress, silent

SCORED_POINTS = 40_000
SILHOUETTE_POINTS = 2_000
NEAR_BEST = 0.02  # of silhouette


def fits(
    points: np.ndarray,
    algorithm: Algorithm,
    settings: Mapping[str, Any],
    values: Sequence[float],
    seed: int,
    strata: np.ndarray | None = None,
) -> Iterator[Rule]:
    """The rule at each value: the same that a single run with that value and seed finds."""
    for value in values:
        yield algorithm.build({**settings, algorithm.swept.name: value}, seed).learn(points, strata)


def sweep(
    points: np.ndarray,
    algorithm: Algorithm,
    settings: Mapping[str, Any],
    values: Sequence[float],
    seed: int,
    strata: np.ndarray | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """One row a value: its clusters, share of noise and indices, and whether it is `suggested` or `near_best`."""
    scored = points[stratified(len(points), SCORED_POINTS, strata, np.random.default_rng(seed))]
    rows = []
    progress(0, f"Trying {len(values)} settings")
    for value, rule in zip(values, fits(points, algorithm, settings, values, seed, strata), strict=True):
        labels = rule.assign(scored)
        indices = asdict(score(scored, labels, seed, SILHOUETTE_POINTS)[0])
        found = {"clusters": len(np.setdiff1d(labels, NOISE)), "noise": np.mean(labels == NOISE), "scored": len(scored)}
        rows.append({"value": value} | found | {name: np.nan if v is None else v for name, v in indices.items()})
        progress(len(rows) / len(values), f"Trying {len(values)} settings")
    table = pd.DataFrame(rows)
    merit = table["silhouette"].fillna(-np.inf)
    return table.assign(
        suggested=table.index == merit.idxmax(), near_best=table["silhouette"] >= merit.max() - NEAR_BEST
    )
