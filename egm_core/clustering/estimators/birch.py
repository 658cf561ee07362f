"""BIRCH: summarise the points as small balls, then join the balls into k clusters."""

import numpy as np
from sklearn import cluster

from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.estimators.kmeans import STARTS
from egm_core.clustering.rules import ClusterRule, Nearest, nearest
from egm_core.clustering.sampling import count_distinct
from egm_core.errors import UserError

LANDMARKS = 300
MOST_BALLS = 20_000


class BIRCH(Clusterer):
    """Zhang, Ramakrishnan and Livny (1996). A point joins the cluster of the nearest ball.

    The balls are joined by K-means with their sizes as weights. scikit-learn's own last step counts a ball of one
    stray point like a ball of thousands.
    """

    def __init__(
        self, k: int = 8, threshold: float | None = None, sample: int | None = None, random_state: int = 0
    ) -> None:
        self.k, self.threshold, self.sample, self.random_state = k, threshold, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        threshold = self._setting("threshold", lambda: _propose_threshold(points, rng))
        tree = cluster.Birch(threshold=threshold, n_clusters=None, compute_labels=False)
        middle = points.mean(axis=0)  # BIRCH's sums of squares lose precision far from 0
        balls = tree.fit(points - middle).subcluster_centers_ + middle
        if len(balls) > MOST_BALLS:
            raise UserError(
                f"A threshold of {threshold:g} leaves {len(balls):,} subclusters, and {MOST_BALLS:,} is the limit.",
                "Choose a larger threshold or a smaller sample.",
            )
        sizes = np.bincount(nearest(points, balls)[0], minlength=len(balls))
        balls, sizes = balls[sizes > 0], sizes[sizes > 0]
        joining = cluster.KMeans(count_distinct(balls, self.k), n_init=STARTS, random_state=self.random_state)
        return ClusterRule.of(Nearest(joining.fit_predict(balls, sample_weight=sizes), balls))


def _propose_threshold(points: np.ndarray, rng: np.random.Generator) -> float:
    """A radius at which some hundreds of balls cover the points, however many points there are."""
    landmarks = points[rng.choice(len(points), max(min(LANDMARKS, len(points) // 2), 1), replace=False)]
    distances = nearest(points, landmarks)[1]
    return float(f"{max(0.75 * distances.mean(), 1e-4 * points.std(axis=0).max(), 1e-12):.4g}")
