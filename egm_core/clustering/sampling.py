"""Samples that keep what a plain random one would lose."""

import numpy as np

from egm_core.clustering.rules import nearest

BIN_SECONDS = 300
LANDMARKS = 24


def duration_strata(seconds: np.ndarray) -> np.ndarray:
    """The thesis's five-minute bins of duration (section 3.6)."""
    return (np.asarray(seconds) // BIN_SECONDS).astype(np.int64)


def stratified(rows: int, size: int, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """The positions of `size` rows, in order: the same share of every stratum, to within one row."""
    if rows <= size:
        return np.arange(rows)
    if strata is None:
        return np.sort(rng.choice(rows, size, replace=False))
    shuffled = rng.permutation(rows)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return np.sort(by_stratum[(np.arange(size) * rows + rng.integers(rows)) // size])


def from_each_group(labels: np.ndarray, size: int, least: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` positions in proportion to the groups, with `least` from each group that has so many."""
    if len(labels) <= size:
        return np.arange(len(labels))
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    least = max(min(least, size // len(groups)), 2)
    taken = [min(len(group), max(least, size * len(group) // len(labels))) for group in groups]
    return np.sort(np.concatenate([rng.choice(g, n, replace=False) for g, n in zip(groups, taken, strict=True)]))


def coreset(points: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A weighted sample whose K-means cost estimates that of all points (Bachem, Lucic and Krause 2018).

    Half of the draws go by squared distance from some random points, so a rare, distant style is drawn many times
    more often than its share, and weighted down to match.
    """
    if len(points) <= size:
        return points, np.ones(len(points))
    squares = nearest(points, points[rng.choice(len(points), LANDMARKS)])[1] ** 2
    chances = 1 + squares / (squares.mean() or 1)
    chances /= chances.sum()
    rows, draws = np.unique(rng.choice(len(points), size, p=chances), return_counts=True)
    return points[rows], draws / (size * chances[rows])


def count_distinct(points: np.ndarray, enough: int) -> int:
    """How many different rows there are, counted no further than `enough`."""
    if len(np.unique(points[: 20 * enough], axis=0)) >= enough:
        return enough
    return min(len(np.unique(points, axis=0)), enough)
