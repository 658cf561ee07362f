"""CURE: merge clusters by the distance between a few scattered representatives of each."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.estimators.pyclustering_adapter import cure_representatives, has_c_core
from egm_core.clustering.rules import ClusterRule, Nearest
from egm_core.clustering.sampling import stratified

PYTHON_SAMPLE = 500
STRAY_NEIGHBOURS = 5
STRAY_SHARE = 0.1


class CURE(Clusterer):
    """Guha, Rastogi and Shim (1998). Every point joins the cluster of the nearest representative.

    The paper removes outliers while it merges and pyclustering does not, so that they end as clusters of one. Here
    the loneliest tenth of the points is held back from the merging.
    """

    def __init__(
        self,
        k: int = 8,
        representatives: int = 10,
        compression: float = 0.3,
        sample: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.k, self.representatives, self.compression = k, representatives, compression
        self.sample, self.random_state = sample, random_state

    def learn(self, points: np.ndarray, strata: np.ndarray | None = None) -> ClusterRule:
        if has_c_core():
            return super().learn(points, strata)
        rows = stratified(len(points), PYTHON_SAMPLE, strata, np.random.default_rng(self.random_state))
        return super().learn(points[rows], None if strata is None else strata[rows])

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        distinct = np.unique(_without_strays(points, self.k), axis=0)
        if len(distinct) <= self.k:
            return ClusterRule.centres(distinct)
        rng.shuffle(distinct)  # in sorted order, pyclustering's k-d tree would become a list
        groups = cure_representatives(distinct, self.k, self.representatives, self.compression)
        clusters = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return ClusterRule.of(Nearest(clusters, np.vstack(groups)))


def _without_strays(points: np.ndarray, k: int) -> np.ndarray:
    if len(points) <= 2 * STRAY_NEIGHBOURS * k:
        return points
    loneliness = NearestNeighbors(n_neighbors=STRAY_NEIGHBOURS).fit(points).kneighbors()[0][:, -1]
    return points[loneliness <= np.quantile(loneliness, 1 - STRAY_SHARE)]
