"""A mixture of Gaussians, fitted by expectation maximisation (the thesis's EMA)."""

import warnings

import numpy as np
from sklearn import cluster, mixture
from sklearn.exceptions import ConvergenceWarning

from egm_core.clustering.cost import SEARCH_POINTS
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.indices import completed_likelihood
from egm_core.clustering.rules import Likeliest, Rule
from egm_core.clustering.sampling import count_distinct, stratified

STARTS = 4
TRIAL_STEPS = 15
MOST_STEPS = 100
TOLERANCE = 3e-4
GRAIN_CENTRES = 20


class GaussianMixture(Clusterer):
    """scikit-learn's mixture with full covariances, from the start that separates its Gaussians best.

    Counts repeat the same few values, and an unchecked Gaussian collapses onto one of them: "no bonus game" becomes
    a cluster. So every variance is raised by `smoothing` times the spread that is left within 20 K-means clusters.
    """

    def __init__(self, k: int = 8, smoothing: float = 1.0, sample: int | None = None, random_state: int = 0) -> None:
        self.k, self.smoothing, self.sample, self.random_state = k, smoothing, sample, random_state

    def learn(self, points: np.ndarray, strata: np.ndarray | None = None) -> Rule:
        # The starts are tried on the very sample that k is chosen on, so that the final fit is the one that won.
        size = min(SEARCH_POINTS, self.sample or SEARCH_POINTS)
        self._trial_points = points[stratified(len(points), size, strata, np.random.default_rng(self.random_state))]
        try:
            return super().learn(points, strata)
        finally:
            del self._trial_points

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> Rule:
        trial = self._trial_points
        if count_distinct(trial, 2) < 2:
            return Rule.centres(trial[:1])
        middle = trial.mean(axis=0)  # far from 0, covariances would lose their digits
        trial, k = trial - middle, count_distinct(trial, self.k)
        floor = self.smoothing * _grain(trial, self.random_state)
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=STARTS)
        options = {"reg_covar": floor, "max_iter": TRIAL_STEPS, "tol": TOLERANCE, "warm_start": True}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the trials stop early on purpose
            trials = [mixture.GaussianMixture(k, random_state=seed, **options).fit(trial) for seed in seeds]
            best = max(trials, key=lambda fitted: completed_likelihood(_as_stage(fitted, 0), trial))
            best.set_params(max_iter=MOST_STEPS).fit(trial)
            if len(points) > len(trial):
                best.set_params(max_iter=TRIAL_STEPS).fit(points - middle)
        return Rule.of(_as_stage(best, middle))


def _grain(points: np.ndarray, seed: int) -> float:
    """The variance of a feature within small neighbourhoods."""
    centres = max(min(GRAIN_CENTRES, count_distinct(points, 5 * GRAIN_CENTRES) // 5), 2)
    within = cluster.KMeans(centres, n_init=1, max_iter=20, random_state=seed).fit(points).inertia_ / points.size
    return max(within, 1e-4 * points.var(axis=0).mean())


def _as_stage(fitted: mixture.GaussianMixture, middle: np.ndarray | float) -> Likeliest:
    clusters = np.arange(fitted.n_components)
    return Likeliest(clusters, fitted.weights_, fitted.means_ + middle, fitted.precisions_cholesky_)
