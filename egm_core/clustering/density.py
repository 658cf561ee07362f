"""The k-distance curve, and the radius that it proposes for DBSCAN."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

PROBES = 4_000


def default_neighbours(points: np.ndarray) -> int:
    """Twice the number of features (Sander and others, 1998), and no fewer than 5."""
    return min(max(2 * points.shape[1], 5), len(points))


def k_distances(points: np.ndarray, neighbours: int) -> np.ndarray:
    """For evenly spaced points, the radius that holds `neighbours` points, itself included. Rising."""
    search = NearestNeighbors(n_neighbors=min(neighbours, len(points))).fit(points)
    return np.sort(search.kneighbors(points[:: -(-len(points) // PROBES)])[0][:, -1])


def propose_radius(points: np.ndarray, neighbours: int) -> float:
    """The curve's knee: where it lies farthest below the straight line between its ends."""
    curve = k_distances(points, neighbours)
    curve = np.minimum(curve, np.percentile(curve, 99.5))  # or a few strays would set the scale
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    # Where most points have exact copies the knee is 0, which DBSCAN does not take.
    return float(f"{max(knee, 1e-3 * points.std(axis=0).max(), 1e-12):.4g}")
