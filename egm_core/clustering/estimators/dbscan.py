"""DBSCAN within a memory budget, and the thesis's recipe that splits its giant cluster with K-means."""

import numpy as np
from sklearn import cluster
from sklearn.neighbors import NearestNeighbors

from egm_core.clustering.density import default_neighbours, k_distances, propose_radius
from egm_core.clustering.estimators.base import Clusterer
from egm_core.clustering.estimators.kmeans import best_centres
from egm_core.clustering.rules import NOISE, ClusterRule, Nearest
from egm_core.errors import UserError

# scikit-learn keeps every pair of neighbours in memory, at 8 bytes a pair and as much again while it searches.
MOST_PAIRS = 120_000_000
PROBES = 500


class DBSCAN(Clusterer):
    """Ester and others (1996). A point joins the cluster of its nearest core point within `eps`, or is noise."""

    def __init__(
        self, eps: float | None = None, min_samples: int | None = None, sample: int | None = None, random_state: int = 0
    ) -> None:
        self.eps, self.min_samples, self.sample, self.random_state = eps, min_samples, sample, random_state

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        neighbours = self._setting("min_samples", lambda: default_neighbours(points))
        radius = self._setting("eps", lambda: propose_radius(points, k_distances(points, neighbours)))
        distinct, copies = np.unique(points, axis=0, return_counts=True)
        _refuse_too_many_pairs(distinct, radius, rng)
        fitted = cluster.DBSCAN(radius, min_samples=neighbours, n_jobs=-1).fit(distinct, sample_weight=copies)
        core = fitted.core_sample_indices_
        return ClusterRule.of(Nearest(fitted.labels_[core], distinct[core], radius))


class DBSCANKMeans(DBSCAN):
    """Latifi (2021), 3.9.7 and 3.9.8: keep DBSCAN's noise and small clusters, and split its largest into `k`."""

    def __init__(
        self,
        k: int = 6,
        eps: float | None = None,
        min_samples: int | None = None,
        sample: int | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(eps, min_samples, sample, random_state)
        self.k = k

    def _find_rule(self, points: np.ndarray, rng: np.random.Generator) -> ClusterRule:
        dense = super()._find_rule(points, rng)
        labels = dense.assign(points)
        if (labels == NOISE).all():
            return dense
        giant = int(np.bincount(labels[labels != NOISE]).argmax())
        centres = best_centres(points[labels == giant], self.k, rng)
        return dense.split(giant, ClusterRule.of(Nearest(labels.max() + 1 + np.arange(len(centres)), centres)))


def _refuse_too_many_pairs(points: np.ndarray, radius: float, rng: np.random.Generator) -> None:
    if len(points) ** 2 <= MOST_PAIRS:
        return
    search = NearestNeighbors(radius=radius).fit(points)
    probes = np.array_split(points[rng.choice(len(points), PROBES)], PROBES // 25)
    found = [len(near) for some in probes for near in search.radius_neighbors(some, return_distance=False)]
    pairs = np.mean(found) * len(points)
    if pairs > MOST_PAIRS:
        bearable = int(0.9 * len(points) * np.sqrt(MOST_PAIRS / pairs)) // 100 * 100
        raise UserError(
            f"A radius of {radius:g} makes about {pairs / 1e6:,.0f} million pairs of neighbours, which would need "
            f"{16 * pairs / 1e9:,.1f} GB of memory.",
            f"Choose a smaller radius, or a sample of {bearable:,} or fewer.",
        )
