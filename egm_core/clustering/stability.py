"""Whether a cluster comes back when the data is resampled (Hennig 2007)."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from egm_core.clustering.comparison import overlaps
from egm_core.clustering.rules import NOISE, ClusterRule
from egm_core.clustering.sampling import from_each_group
from egm_core.parameters import Parameter
from egm_core.progress import Progress, silent

STABLE, DOUBTFUL = 0.75, 0.6
BOOTSTRAP_SHARE = 0.632  # the different rows in a bootstrap sample
FEWEST = 15  # points: with fewer, choosing k or resampling is a choice among accidents
MOST_REFITTED = 50_000
MOST_COMPARED = 20_000

RESAMPLES = Parameter(
    "resamples", "Stability resamples", int, None,
    "Refits that test each cluster's stability: 5 to 10 by the algorithm's speed unless given, 0 for none.", 0, 100,
)  # fmt: skip


def verdict(stability: float | None) -> str:
    """Hennig's reading of a mean Jaccard similarity."""
    if stability is None or np.isnan(stability):
        return "Not tested"
    return "Stable" if stability >= STABLE else "Doubtful" if stability >= DOUBTFUL else "Unstable"


def best_jaccard(labels: np.ndarray, again: np.ndarray) -> pd.Series:
    """For each group, its overlap with the most similar group of `again`. Noise matches only noise."""
    shared = overlaps(labels, again)
    first, second = (shared.groupby(side)["sessions"].transform("sum") for side in ("first", "second"))
    comparable = (shared["first"] == NOISE) == (shared["second"] == NOISE)
    jaccard = comparable * shared["sessions"] / (first + second - shared["sessions"])
    return jaccard.groupby(shared["first"]).max()


def stability(
    points: np.ndarray,
    labels: np.ndarray,
    refit: Callable[[np.ndarray, int], ClusterRule],
    resamples: int,
    seed: int,
    progress: Progress = silent,
    each: Callable[..., Iterator[pd.Series]] = map,
) -> dict[int, float]:
    """Each group's mean best Jaccard similarity. `refit` takes the positions of a resample, and a seed.

    `each` runs the refits: in turn, or side by side.
    """
    if not resamples:
        return {}
    rng = np.random.default_rng([seed, 1])
    # In proportion to the groups, since an overlap depends on their sizes.
    compared = from_each_group(labels, MOST_COMPARED, 2, rng)
    size = min(int(np.ceil(BOOTSTRAP_SHARE * len(points))), MOST_REFITTED)
    samples = (np.sort(rng.choice(len(points), size, replace=False)) for _ in range(resamples))
    draws = ((rows, int(rng.integers(2**31))) for rows in samples)
    similarities = []
    progress(0, "Testing stability")
    for found in each(lambda draw: best_jaccard(labels[compared], refit(*draw).assign(points[compared])), draws):
        similarities.append(found)
        progress(len(similarities) / resamples, "Testing stability")
    return pd.concat(similarities, axis=1).mean(axis=1).to_dict()
