"""TK-means++: K-means whose seeding and centres far outliers cannot capture."""

import numpy as np
from sklearn import cluster

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.rules import ClusterRule, nearest
from egm_core.clustering.sampling import count_distinct, stratified

SEARCH_POINTS = 20_000
# The paper's β·OPT as multiples of a rough cost, which outliers make an overestimate by an unknown factor.
GUESSES = (1 / 64, 1 / 16, 1 / 4, 1, 1 / 64, 1 / 16, 1 / 4, 1)
TRIMMING_ROUNDS = 4


class TKMeans(Clusterer):
    """Bhaskara, Vadgama and Xu (2019), "Greedy sampling for approximate clustering in the presence of outliers".

    `outliers` is the percentage of points, the farthest from their centres, that become noise.
    """

    def __init__(self, k: int = 8, outliers: float = 2.0, sample: int | None = None, random_state: int = 0) -> None:
        self.k, self.outliers, self.sample, self.random_state = k, outliers, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        share = self.outliers / 100
        sample = points[stratified(len(points), SEARCH_POINTS, None, rng)]
        k, expected = count_distinct(sample, self.k), max(share * len(sample), 1)
        rough = _trimmed_cost(sample, sample[rng.choice(len(sample), k, replace=False)], share)
        seedings = (thresholded_seeds(sample, k, guess * rough / expected, rng) for guess in GUESSES)
        candidates = [_refine(sample, seeds, share) for seeds in seedings]
        centres = min(candidates, key=lambda centres: _trimmed_cost(sample, centres, share))
        if len(sample) < len(points):
            centres = _refine(points, centres, share)
        return ClusterRule.centres(centres, _reach(nearest(points, centres)[1], share) if share else None)


def thresholded_seeds(points: np.ndarray, k: int, threshold: float, rng: np.random.Generator) -> np.ndarray:
    """Draw each next centre with probability proportional to min(d², threshold).

    As in scikit-learn's k-means++, the best of a few draws is kept.
    """
    capped = np.full(len(points), threshold or np.finfo(float).tiny)
    seeds = []
    for _ in range(k):
        drawn = points[rng.choice(len(points), 2 + int(np.log(k)), p=capped / capped.sum())]
        after = [np.minimum(capped, ((points - seed) ** 2).sum(axis=1)) for seed in drawn]
        best = int(np.argmin([costs.sum() for costs in after]))
        seeds.append(drawn[best])
        capped = after[best]
    return np.array(seeds)


def _reach(distances: np.ndarray, share: float) -> float:
    """The distance beyond which that share of points lies, with room for rounding."""
    last = len(distances) - 1 - round(share * len(distances))
    return float(np.partition(distances, last)[last]) * (1 + 1e-9)


def _trimmed_cost(points: np.ndarray, centres: np.ndarray, share: float) -> float:
    distances = nearest(points, centres)[1]
    return float((distances[distances <= _reach(distances, share)] ** 2).sum())


def _refine(points: np.ndarray, centres: np.ndarray, share: float) -> np.ndarray:
    """Lloyd's steps without the farthest points, which would drag the means after them."""
    for _ in range(TRIMMING_ROUNDS):
        distances = nearest(points, centres)[1]
        kept = points[distances <= _reach(distances, share)]
        centres = cluster.KMeans(len(centres), init=centres, n_init=1, max_iter=10).fit(kept).cluster_centers_
    return centres
