"""Fit one algorithm at many values of its main setting, score each, and suggest one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering import cost
from egm_core.clustering.algorithms import ALGORITHMS, EPS, Algorithm
from egm_core.clustering.indices import completed_likelihood, score
from egm_core.clustering.rules import NOISE, ClusterRule, Likeliest
from egm_core.clustering.sampling import count_distinct, stratified
from egm_core.clustering.summary import Method
from egm_core.errors import UserError
from egm_core.progress import Progress, silent
from egm_core.threads import one_thread

SCORED_POINTS = 40_000
SILHOUETTE_POINTS = 2_000
NEAR_BEST = 0.02  # of silhouette, or of ICL for each point
TINY, TINY_SHARE = 10, 0.05  # a cluster below both is tiny
TINY_PRICE = 0.1  # in the same units: a few odd points are easily fitted, and make no style
USUAL_RANGES = {"k": (2, 15), "xi": (0.02, 0.3), "levels": (6, 16)}
AROUND_THE_RADIUS = (0.4, 1.4)
STEPS = 10  # of a setting that is not a whole number


def fits(
    points: np.ndarray,
    algorithm: Algorithm,
    settings: Mapping[str, Any],
    values: Sequence[float],
    seed: int,
    strata: np.ndarray | None = None,
) -> Iterator[ClusterRule]:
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
    patience: int | None = None,
) -> pd.DataFrame:
    """One row a value: its clusters (and `tiny` ones), noise, scores, and whether it is `suggested` or `near_best`.

    With `patience`, the sweep ends once that many values in a row have not beaten the best.
    """
    scored = points[stratified(len(points), SCORED_POINTS, strata, np.random.default_rng(seed))]
    rows: list[dict[str, Any]] = []
    message = f"Trying values of {algorithm.swept.label.lower()}"
    progress(0, message)
    for value, rule in zip(values, fits(points, algorithm, settings, values, seed, strata), strict=True):
        with one_thread():
            rows.append({"value": value} | _scores(rule, scored, seed))
        table = pd.DataFrame(rows)
        judged = table.get(algorithm.judged_by, table["silhouette"]).where(table["clusters"] > 1)
        merit = judged - TINY_PRICE * table["tiny"]
        progress(len(rows) / len(values), message)
        if patience is not None and merit.notna().any() and len(rows) - 1 - merit.idxmax() >= patience:
            break
    best = merit == merit.max()
    return table.assign(suggested=best & (best.cumsum() == 1), near_best=merit >= merit.max() - NEAR_BEST)


def sweep_range(
    points: np.ndarray,
    method: Method,
    ends: tuple[float | None, float | None],
    radius: float,
    strata: np.ndarray | None = None,
    noun: str = "session",
    progress: Progress = silent,
) -> pd.DataFrame:
    """The `sweep` between two ends. One that is not given is the usual one, or for DBSCAN lies around `radius`."""
    algorithm, settings = ALGORITHMS[method["algorithm"]], method["settings"]
    values = _values(algorithm, *ends, radius, points, noun)
    cost.refuse_if_too_long(algorithm, len(values) * cost.fit_seconds(algorithm, len(points), settings))
    return sweep(points, algorithm, settings, values, method["seed"], strata, progress)


def _values(
    algorithm: Algorithm, low: float | None, high: float | None, radius: float, points: np.ndarray, noun: str
) -> list:
    swept = algorithm.swept
    usual = [factor * radius for factor in AROUND_THE_RADIUS] if swept is EPS else USUAL_RANGES[swept.name]
    usual = (algorithm.least_k, usual[1]) if swept.name == "k" else usual
    first, last = (end if given is None else swept.check(given) for given, end in zip((low, high), usual, strict=True))
    if first > last:
        raise UserError(f"The range from {first:g} to {last:g} is empty.", "Give a lower start or a higher end.")
    if swept.kind is float:
        return list(dict.fromkeys(float(f"{value:.3g}") for value in np.geomspace(first, last, STEPS)))
    distinct = count_distinct(points, int(last))
    if swept.name == "k" and distinct < first:
        raise UserError(f"Only {distinct} of the {noun}s differ, which is too few for {first} clusters.")
    return list(range(int(first), (distinct if swept.name == "k" else int(last)) + 1))


def _scores(rule: ClusterRule, points: np.ndarray, seed: int) -> dict[str, Any]:
    labels = rule.assign(points)
    sizes = np.unique(labels[labels != NOISE], return_counts=True)[1]
    scores: dict[str, Any] = {"clusters": len(sizes), "tiny": int((sizes < min(TINY, TINY_SHARE * len(points))).sum())}
    scores |= {"noise": np.mean(labels == NOISE), "scored": len(points)}
    _, stage = rule.stages[0]
    if isinstance(stage, Likeliest):
        scores["icl"] = completed_likelihood(stage, points)
    indices = asdict(score(points, labels, seed, SILHOUETTE_POINTS)[0])
    return scores | {name: np.nan if value is None else value for name, value in indices.items()}
