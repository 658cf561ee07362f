"""From scaled points to numbered clusters: choose k if need be, fit, label every point and test stability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering import cost
from egm_core.clustering.algorithms import Algorithm, K
from egm_core.clustering.rules import NOISE, ClusterRule
from egm_core.clustering.sampling import count_distinct, stratified
from egm_core.clustering.stability import FEWEST, stability
from egm_core.clustering.sweep import sweep
from egm_core.errors import UserError
from egm_core.progress import Progress, silent, within
from egm_core.threads import one_thread, side_by_side

MOST_K = 10  # more personae than this cannot be told apart, by colour or by people
PATIENCE = 4
POINTS_A_CLUSTER = 5


@dataclass(frozen=True, eq=False)
class Found:
    labels: np.ndarray
    rule: ClusterRule
    fitted: int  # how many points the algorithm saw
    chosen: dict[str, Any]  # the settings that were taken from the data
    sweep: pd.DataFrame | None  # the values of k that were tried
    stability: dict[int, float]
    resamples: int
    notes: list[str]


def find_clusters(
    points: np.ndarray,
    algorithm: Algorithm,
    settings: dict[str, Any],
    seed: int = 0,
    strata: np.ndarray | None = None,
    resamples: int | None = None,
    noun: str = "session",
    first: int = 0,
    most_k: int = MOST_K,
    progress: Progress = silent,
    among: int | None = None,
) -> Found:
    """Cluster the points. Clusters are numbered from `first` by falling size; `noun` names a point in messages.

    The points may be a random sample from `among` so many.
    """
    total, k = len(points), settings.get("k")
    distinct = count_distinct(points, max(k or 0, most_k + 1))
    if k is not None and k > distinct:
        have = f"only {distinct:,} of the {total:,} {noun}s differ" if distinct < total else f"there are only {total:,}"
        raise UserError(f"{k} clusters need at least {k} different {noun}s, and {have}.", "Lower k, or add data.")
    if distinct == 1:
        return _one_cluster(points, first, f"No two {noun}s differ in the features used")
    if k is None and total < FEWEST and K in algorithm.parameters:
        return _one_cluster(points, first, f"{total} {noun}s are too few to choose a number of clusters from")
    resamples = cost.default_resamples(algorithm, total, settings) if resamples is None else resamples
    cost.refuse_if_too_long(algorithm, cost.run_seconds(algorithm, among or total, settings, resamples))

    tried, chosen = None, {}
    if k is None and K in algorithm.parameters:
        most = min(most_k, distinct, total // POINTS_A_CLUSTER)
        values = range(min(algorithm.least_k, most), most + 1)
        tried = _try_each_k(points, algorithm, settings, values, seed, strata, within(progress, 0, 0.5))
        chosen = {"k": int(tried.loc[tried["suggested"].idxmax(), "value"])}
    settings = settings | chosen

    progress(0.5, f"Fitting {algorithm.label}")
    estimator = algorithm.build(settings, seed).fit(points, strata=strata)
    labels, rule = by_falling_size(estimator.labels_, estimator.rule_, first)

    resamples = resamples if total >= FEWEST else 0
    stable = stability_of(points, labels, algorithm, settings, seed, strata, resamples, within(progress, 0.7, 1))
    notes = []
    if estimator.fitted_ < (among or total):
        how = "drawn at random" if strata is None or estimator.fitted_ == total else "stratified by duration"
        notes.append(
            f"{algorithm.label} was fitted on {estimator.fitted_:,} of {among or total:,} {noun}s, {how}. "
            f"The rest were assigned by {algorithm.assigned_by}."
        )
    if tried is not None and chosen["k"] == most_k:
        notes.append(f"k = {most_k} is the highest that is tried unasked. A higher one may fit better still.")
    if algorithm.swept is K and (found := len(np.setdiff1d(labels, NOISE))) < settings["k"]:
        notes.append(f"k was {settings['k']}, but only {wording.count(found, 'cluster')} won any {noun}s.")
    return Found(labels, rule, estimator.fitted_, chosen | estimator.chosen_, tried, stable, resamples, notes)


def stability_of(
    points: np.ndarray, labels: np.ndarray, algorithm: Algorithm, settings: dict[str, Any], seed: int,
    strata: np.ndarray | None, resamples: int, progress: Progress = silent,
) -> dict[int, float]:  # fmt: skip
    """The stability of each group that the algorithm found with these settings, its chosen k among them."""

    def refit(rows: np.ndarray, seed: int) -> ClusterRule:
        return algorithm.build(settings, seed).learn(points[rows], None if strata is None else strata[rows])

    each = map if algorithm.growth > 1 else side_by_side  # a fit that compares all pairs may fill the memory alone
    with one_thread():
        return stability(points, labels, refit, resamples, seed, progress, each)


def _try_each_k(
    points: np.ndarray,
    algorithm: Algorithm,
    settings: dict[str, Any],
    values: range,
    seed: int,
    strata: np.ndarray | None,
    progress: Progress,
) -> pd.DataFrame:
    rows = stratified(len(points), cost.search_size(algorithm), strata, np.random.default_rng(seed))
    # ICL rises to one peak. The silhouette can dip for long before its best.
    patience = PATIENCE if algorithm.judged_by == "icl" else None
    sampled = None if strata is None else strata[rows]
    return sweep(points[rows], algorithm, settings, values, seed, sampled, progress, patience)


def _one_cluster(points: np.ndarray, number: int, cause: str) -> Found:
    rule = ClusterRule.centres(points.mean(axis=0, keepdims=True)).renumbered({0: number})
    return Found(rule.assign(points), rule, len(points), {}, None, {}, 0, [f"{cause}, so all are in one cluster."])


def by_falling_size(labels: np.ndarray, rule: ClusterRule, first: int) -> tuple[np.ndarray, ClusterRule]:
    """Renumber, with the clusters that won no point last."""
    numbers = rule.numbers()
    sizes = np.bincount(labels - NOISE, minlength=max(numbers, default=0) + 2)
    order = sorted(numbers, key=lambda number: -sizes[number - NOISE])
    lookup = np.full(len(sizes), NOISE, np.int32)
    lookup[np.array(order, int) - NOISE] = first + np.arange(len(order))
    return lookup[labels - NOISE], rule.renumbered({number: int(lookup[number - NOISE]) for number in numbers})
