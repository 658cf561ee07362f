"""OPTICS: clusters of differing density, as valleys of the reachability plot."""

import numpy as np
from sklearn import cluster

from egm_core.clustering.density import default_neighbours
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.rules import NOISE, ClusterRule, Nearest

SMOOTHING_NEIGHBOURS = 20  # with fewer, the plot is so jagged that every ripple is a valley


class OPTICS(Clusterer):
    """Ankerst and others (1999). A point that was not fitted takes the label of the nearest one that was."""

    def __init__(
        self,
        xi: float = 0.1,
        min_samples: int | None = None,
        smallest: float = 5.0,
        sample: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.xi, self.min_samples, self.smallest = xi, min_samples, smallest
        self.sample, self.random_state = sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        if len(points) == 1:
            return ClusterRule.centres(points)
        smooth = min(len(points) // 20, SMOOTHING_NEIGHBOURS)
        neighbours = self._setting("min_samples", lambda: max(default_neighbours(points), smooth))
        neighbours = max(min(neighbours, len(points)), 2)
        smallest = max(neighbours, int(self.smallest / 100 * len(points)))
        with np.errstate(divide="ignore", invalid="ignore"):  # copies of a point are at a reachability of 0
            fitted = cluster.OPTICS(min_samples=neighbours, xi=self.xi, min_cluster_size=smallest).fit(points)
        labels = np.empty(len(points), int)
        labels[fitted.ordering_] = _whole_valleys(fitted.labels_[fitted.ordering_], fitted.cluster_hierarchy_)
        return ClusterRule.of(Nearest(labels, points))


def _whole_valleys(floors: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    """Widen each cluster to the outermost valley that holds no other. scikit-learn labels only the innermost."""
    labels = floors.copy()
    for first, last in valleys:
        held = np.setdiff1d(labels[first : last + 1], NOISE)
        if len(held) == 1 and last - first + 1 < len(labels):
            labels[first : last + 1] = held[0]
    return labels
