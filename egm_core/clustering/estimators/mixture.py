"""A mixture of Gaussians, fitted by expectation maximisation (the thesis's EMA)."""

import warnings
from functools import lru_cache

import numpy as np
from scipy.special import softmax
from sklearn import cluster, mixture
from sklearn.exceptions import ConvergenceWarning

from egm_core.clustering.cost import SEARCH_POINTS
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.indices import completed_likelihood
from egm_core.clustering.rules import ClusterRule, Likeliest
from egm_core.clustering.sampling import count_distinct, stratified

STARTS, STARTS_ON_FEW, FEW = 2, 4, 2_500  # few points have more false peaks, and cost less
FIRST_GAUSSIANS = 12  # or the least multiple of it that leaves some to spare
SPARE = 2
GRAIN_CENTRES = 24
STEPS = 15
TOLERANCE = 3e-4


class GaussianMixture(Clusterer):
    """scikit-learn's mixture with full covariances, started so that small groups are found.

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
        rivals = (descent[min(self.k, first)] for descent in descents)
        best = max(rivals, key=lambda gaussians: completed_likelihood(gaussians, searched))
        return ClusterRule.of(_fit(points, _memberships(best, points), floor) if len(points) > len(searched) else best)


@lru_cache(maxsize=1)  # one search serves every k of a sweep
def _search(
    values: bytes, features: int, first: int, smoothing: float, seed: int
) -> tuple[float, list[dict[int, Likeliest]]]:
    """The variance to add, and for each start the mixture at every count from `first` down to 1."""
    points = np.frombuffer(values).reshape(-1, features)
    grain = _kmeans(points, max(count_distinct(points, 5 * GRAIN_CENTRES) // 5, 2), seed).inertia_ / points.size
    floor = smoothing * max(grain, 1e-4 * points.var(axis=0).mean())
    seeds = np.random.default_rng(seed).integers(2**31, size=STARTS if len(points) > FEW else STARTS_ON_FEW)
    return floor, [_descend(points, np.eye(first)[_kmeans(points, first, start).labels_], floor) for start in seeds]


def _kmeans(points: np.ndarray, k: int, seed: int) -> cluster.KMeans:
    return cluster.KMeans(k, n_init=1, max_iter=20, random_state=seed).fit(points)


def _descend(points: np.ndarray, memberships: np.ndarray, floor: float) -> dict[int, Likeliest]:
    mixtures = {}
    for count in range(memberships.shape[1], 0, -1):
        mixtures[count] = _fit(points, memberships, floor)
        memberships = _memberships(mixtures[count], points)
        unit = memberships / np.linalg.norm(memberships, axis=0)
        kept, joined = np.unravel_index(np.argmax(unit.T @ unit - 2 * np.eye(count)), (count, count))
        memberships[:, kept] += memberships[:, joined]
        memberships = np.delete(memberships, joined, axis=1)
    return mixtures


def _memberships(gaussians: Likeliest, points: np.ndarray) -> np.ndarray:
    return np.maximum(softmax(gaussians.log_densities(points), axis=1), 1e-100)


def _fit(points: np.ndarray, memberships: np.ndarray, floor: float) -> Likeliest:
    """Expectation maximisation, from each point's share in each Gaussian."""
    middle = points.mean(axis=0)  # far from 0, covariances would lose their digits
    points, shares = points - middle, memberships.T + 1e-12
    covariances = np.array([np.atleast_2d(np.cov(points.T, aweights=share, ddof=0)) for share in shares])
    precisions = np.linalg.inv(covariances + floor * np.eye(points.shape[1]))
    precisions = (precisions + precisions.mT) / 2  # rounding leaves an inverse not quite symmetric
    model = mixture.GaussianMixture(
        len(shares), reg_covar=floor, max_iter=STEPS, tol=TOLERANCE, weights_init=shares.sum(axis=1) / shares.sum(),
        means_init=shares @ points / shares.sum(axis=1, keepdims=True), precisions_init=precisions,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the next join goes on from here
        model.fit(points)
    return Likeliest(np.arange(len(shares)), model.weights_, model.means_ + middle, model.precisions_cholesky_)
