"""What the estimators share: fit on as many points as the method can bear, then label all by a rule."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from egm_core.clustering.rules import ClusterRule
from egm_core.clustering.sampling import stratified
from egm_core.threads import one_thread


class Clusterer(ClusterMixin, BaseEstimator):
    """After fitting: `labels_`, `rule_`, `fitted_` (how many points the method saw) and `chosen_`.

    `chosen_` holds the settings that were left as None and so taken from the data.
    """

    sample: int | None
    random_state: int

    def fit(self, X: Any, y: None = None, strata: np.ndarray | None = None) -> Self:
        """Cluster every row of `X`. A sample, where one is needed, takes the same share of each of the `strata`."""
        points = validate_data(self, X, dtype=np.float64)
        with one_thread():
            self.labels_ = self.learn(points, strata).assign(points)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.rule_.assign(validate_data(self, X, dtype=np.float64, reset=False))

    def learn(self, points: np.ndarray, strata: np.ndarray | None = None) -> ClusterRule:
        """`fit` without labelling the points, which can cost more than the fit itself."""
        rng = np.random.default_rng(self.random_state)
        rows = stratified(len(points), self.sample or len(points), strata, rng)
        self.fitted_ = len(rows)
        self.chosen_: dict[str, Any] = {}
        with one_thread():
            self.rule_ = self._find_rule(points if len(rows) == len(points) else points[rows], rng)
        return self.rule_

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        raise NotImplementedError

    def _setting(self, name: str, from_data: Any) -> Any:
        """The setting as given, else what the function `from_data` returns."""
        if getattr(self, name) is not None:
            return getattr(self, name)
        self.chosen_[name] = from_data()
        return self.chosen_[name]
