"""A mixture of Gaussians, fitted by expectation maximisation (the thesis's EMA)."""

from functools import lru_cache, partial

import numpy as np
from sklearn import cluster

from egm_core.clustering.cost import SEARCH_POINTS
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.expectation import Terms
from egm_core.clustering.indices import completed_likelihood
from egm_core.clustering.rules import ClusterRule, Likeliest
from egm_core.clustering.sampling import count_distinct, stratified
from egm_core.threads import side_by_side

STARTS, STARTS_ON_FEW, FEW = 2, 4, 2_500  # few points have more false peaks, and cost less
FIRST_GAUSSIANS = 12  # or the least multiple of it that leaves some to spare
SPARE = 2
GRAIN_CENTRES = 24


class GaussianMixture(Clusterer):
    """A mixture with full covariances, started so that small groups are found.

    A start from k K-means clusters cuts a large group in two and loses a small one. So the fit begins with more
    Gaussians than k, and joins the two that overlap most until k are left.

    Counts repeat the same few values, and an unchecked Gaussian collapses onto one of them: "no bonus game" becomes
    a cluster. So every variance is raised by `smoothing` times the variance that is left within 24 K-means clusters.
    """

    def __init__(self, k: int = 8, smoothing: float = 1.5, sample: int | None = None, random_state: int = 0) -> None:
        self.k, self.smoothing, self.sample, self.random_state = k, smoothing, sample, random_state

    def learn(self, points: np.ndarray, strata: np.ndarray | None = None) -> ClusterRule:
        # The search is on the very sample that k is chosen on, so that the final fit is the one that won.
        size = min(SEARCH_POINTS, self.sample or SEARCH_POINTS)
        self._searched = points[stratified(len(points), size, strata, np.random.default_rng(self.random_state))]
        return super().learn(points, strata)

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        searched = self._searched
        first = count_distinct(searched, FIRST_GAUSSIANS * -(-(self.k + SPARE) // FIRST_GAUSSIANS))
        if first == 1:
            return ClusterRule.centres(searched[:1])
        floor, descents = _search(searched.tobytes(), searched.shape[1], first, self.smoothing, self.random_state)
        count = min(self.k, first)
        if any(count not in descent for descent in descents):
            list(side_by_side(partial(_descend, Terms(searched), floor, count), descents))
        best = max((descent[count] for descent in descents), key=lambda rival: completed_likelihood(rival, searched))
        if len(points) > len(searched):
            terms = Terms(points)
            best = terms.fit(terms.shares(best), floor)
        return ClusterRule.of(best)


@lru_cache(maxsize=1)  # one search serves every k of a sweep
def _search(
    values: bytes, features: int, first: int, smoothing: float, seed: int
) -> tuple[float, list[dict[int, Likeliest]]]:
    """The variance to add, and for each start its mixtures by their count: `first`, and those that `_descend` adds."""
    points = np.frombuffer(values).reshape(-1, features)
    seeds = np.random.default_rng(seed).integers(2**31, size=STARTS if len(points) > FEW else STARTS_ON_FEW)
    wanted = [(max(count_distinct(points, 5 * GRAIN_CENTRES) // 5, 2), seed), *((first, start) for start in seeds)]
    fine, *starts = (cluster.KMeans(k, n_init=1, max_iter=20, random_state=start).fit(points) for k, start in wanted)
    floor, terms = smoothing * max(fine.inertia_ / points.size, 1e-4 * points.var(axis=0).mean()), Terms(points)
    return floor, list(side_by_side(lambda start: {first: terms.fit(np.eye(first)[:, start.labels_], floor)}, starts))


def _descend(terms: Terms, floor: float, least: int, mixtures: dict[int, Likeliest]) -> None:
    """Add the mixtures down to `least` Gaussians, each from the one before with its two most alike joined."""
    for count in range(min(mixtures), least, -1):
        shares = terms.shares(mixtures[count])
        unit = shares / np.linalg.norm(shares, axis=1, keepdims=True)
        kept, joined = np.unravel_index(np.argmax(unit @ unit.T - 2 * np.eye(count)), (count, count))
        shares[kept] += shares[joined]
        mixtures[count - 1] = terms.fit(np.delete(shares, joined, axis=0), floor)
