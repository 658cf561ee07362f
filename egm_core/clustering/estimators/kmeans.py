"""K-means: many starts on a weighted sample, then one refinement on every point."""

import numpy as np
from sklearn import cluster

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.rules import ClusterRule
from egm_core.clustering.sampling import coreset, count_distinct

CORESET = 20_000
STARTS = 10
REFINING_STEPS = 8


class KMeans(Clusterer):
    """scikit-learn's `KMeans(n_init=10)`, at a fraction of its cost on large data.

    >>> KMeans(k=2).fit_predict([[0.0], [0.1], [9.0]]).tolist() in ([0, 0, 1], [1, 1, 0])
    True
    """

    def __init__(self, k: int = 8, init: str = "k-means++", sample: int | None = None, random_state: int = 0) -> None:
        self.k, self.init, self.sample, self.random_state = k, init, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        return ClusterRule.centres(best_centres(points, self.k, rng, self.init))


def best_centres(points: np.ndarray, k: int, rng: np.random.Generator, init: str = "k-means++") -> np.ndarray:
    """The centres of K-means; fewer than k if fewer points differ."""
    sample, weights = coreset(points, CORESET, rng)
    k = count_distinct(sample, k)
    search = cluster.KMeans(k, init=init, n_init=STARTS, random_state=int(rng.integers(2**31)))
    centres = search.fit(sample, sample_weight=weights).cluster_centers_
    if len(sample) == len(points):
        return centres
    return cluster.KMeans(k, init=centres, n_init=1, max_iter=REFINING_STEPS).fit(points).cluster_centers_
