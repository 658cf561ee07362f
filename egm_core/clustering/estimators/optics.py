"""OPTICS: clusters of differing density, as valleys of the reachability plot."""

import numpy as np
from sklearn import cluster

from egm_core.clustering.density import default_neighbours
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.rules import Nearest, Rule

SMALLEST_SHARE = 0.02


class OPTICS(Clusterer):
    """Ankerst and others (1999). A point that was not fitted takes the label of the nearest one that was."""

    def __init__(
        self, xi: float = 0.05, min_samples: int | None = None, sample: int | None = None, random_state: int = 0
    ) -> None:
        self.xi, self.min_samples, self.sample, self.random_state = xi, min_samples, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> Rule:
        neighbours = self._setting("min_samples", lambda: max(default_neighbours(points), min(len(points) // 20, 15)))
        neighbours = max(min(neighbours, len(points)), 2)
        smallest = max(neighbours, int(SMALLEST_SHARE * len(points)))
        with np.errstate(divide="ignore", invalid="ignore"):  # copies of a point are at a reachability of 0
            fitted = cluster.OPTICS(min_samples=neighbours, xi=self.xi, min_cluster_size=smallest).fit(points)
        return Rule.of(Nearest(fitted.labels_, points))
