"""BANG: halve space again and again, and join the occupied blocks that touch."""

import numpy as np
from sklearn.decomposition import PCA

from egm_core.clustering.density import default_neighbours, k_distances, propose_radius
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.estimators.pyclustering_adapter import bang_labels
from egm_core.clustering.rules import NOISE, ClusterRule, Nearest

GRID_DIMENSIONS = 3
MOST_HALVINGS = 7
BLOCK_WIDTH = 0.6  # of the radius


class BANG(Clusterer):
    """Schikuta and Erhart (1998). A point that was not fitted takes the label of the nearest one that was.

    In many dimensions a grid's blocks all touch or are all alone, so it is laid over three principal components.
    """

    def __init__(self, levels: int | None = None, sample: int | None = None, random_state: int = 0) -> None:
        self.levels, self.sample, self.random_state = levels, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        grid = points[:, np.ptp(points, axis=0) > 0]
        if not grid.size:
            return ClusterRule.centres(points[:1])
        if grid.shape[1] > GRID_DIMENSIONS:
            grid = PCA(min(GRID_DIMENSIONS, len(grid) - 1), svd_solver="full").fit_transform(grid)
        neighbours = default_neighbours(grid)
        labels = bang_labels(grid, self._setting("levels", lambda: _propose_levels(grid, neighbours)), 0.0)
        # A lone point in a block of its own is no cluster.
        sizes = np.bincount(labels - NOISE)[labels - NOISE]
        return ClusterRule.of(Nearest(np.where(sizes < neighbours, NOISE, labels), points))


def _propose_levels(grid: np.ndarray, neighbours: int) -> int:
    """Deep enough that blocks which touch reach about as far as the radius that DBSCAN would take."""
    halvings = np.log2(
        np.maximum(np.ptp(grid, axis=0) / (BLOCK_WIDTH * propose_radius(grid, k_distances(grid, neighbours))), 1)
    )
    return 1 + max(round(np.minimum(halvings, MOST_HALVINGS).sum()), 1)
