"""K-means under dynamic time warping, with DTW barycentres (Petitjean, Ketterlin and Gançarski 2011) as centres."""

import numpy as np
from dtaidistance.dtw_barycenter import dba_loop

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.estimators.kmeans import best_centres
from egm_core.clustering.rules import ClusterRule
from egm_core.clustering.warping import Warped, as_series
from egm_core.errors import UserError

ROUNDS = 20
SETTLED = 0.002  # the share of points that may still change cluster


class DTWKMeans(Clusterer):
    """Each row holds so many `curves` of equal length, one after another.

    >>> len(set(DTWKMeans(k=2).fit_predict([[0, 1, 1, 1], [0, 0, 0, 1], [9, 9, 0, 0]])[:2]))
    1
    """

    def __init__(
        self, k: int = 8, warp: int = 2, curves: int = 1, sample: int | None = None, random_state: int = 0
    ) -> None:
        self.k, self.warp, self.curves, self.sample, self.random_state = k, warp, curves, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        if points.shape[1] % self.curves:
            raise UserError(f"{points.shape[1]} columns cannot be {self.curves} curves of equal length.")
        # Plain K-means gives the start, since it can afford many tries.
        series, shapes = as_series(points, self.curves), as_series(best_centres(points, self.k, rng), self.curves)
        stage, labels = Warped(np.arange(len(shapes)), shapes, self.warp), np.full(len(points), -1)
        for _ in range(ROUNDS):
            before, labels = labels, stage.assign(points)
            if np.mean(before != labels) <= SETTLED:
                break
            for cluster in np.unique(labels):
                shapes[cluster] = barycentre(series[labels == cluster], shapes[cluster], self.warp)
        return ClusterRule.of(stage)


def barycentre(series: np.ndarray, shape: np.ndarray, warp: int) -> np.ndarray:
    """The shape with each of its steps moved to the mean of the series' steps that are warped onto it."""
    given = (series[..., 0], shape[..., 0]) if shape.shape[1] == 1 else (series, shape)
    return dba_loop(*given, max_it=1, thr=None, use_c=True, window=warp + 1).reshape(shape.shape)
