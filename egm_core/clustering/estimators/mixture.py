"""A mixture of Gaussians, fitted by expectation maximisation (the thesis's EMA)."""

import numpy as np
from sklearn import mixture

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.rules import Likeliest, Rule
from egm_core.clustering.sampling import count_distinct

STARTS = 3


class GaussianMixture(Clusterer):
    def __init__(self, k: int = 8, smoothing: float = 0.01, sample: int | None = None, random_state: int = 0) -> None:
        self.k, self.smoothing, self.sample, self.random_state = k, smoothing, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> Rule:
        k = count_distinct(points, self.k)
        floor = self.smoothing * points.var(axis=0).mean() or 1.0
        fitted = mixture.GaussianMixture(k, reg_covar=floor, n_init=STARTS, random_state=self.random_state).fit(points)
        return Rule.of(Likeliest(np.arange(k), fitted.weights_, fitted.means_, fitted.precisions_cholesky_))
