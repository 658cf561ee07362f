"""The k-distance curve, and the radius that it proposes for DBSCAN."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.sampling import stratified
from egm_core.clustering.summary import KDistances, Method
from egm_core.parallel import THREADS

PROBES = 4_000
MARGIN = 1.2


def default_neighbours(points: np.ndarray) -> int:
    """Twice the number of features (Sander and others, 1998). With few features, the logarithm of the points."""
    return min(max(2 * points.shape[1], int(np.ceil(np.log(len(points))))), len(points))


def k_distances(points: np.ndarray, neighbours: int) -> np.ndarray:
    """For evenly spaced points, the radius that holds `neighbours` points, itself included. Rising."""
    search = NearestNeighbors(n_neighbors=min(neighbours, len(points)), n_jobs=THREADS).fit(points)
    return np.sort(search.kneighbors(points[:: -(-len(points) // PROBES)])[0][:, -1])


def curve_for(points: np.ndarray, method: Method, strata: np.ndarray | None) -> tuple[np.ndarray, KDistances]:
    """The curve that DBSCAN would take its radius from in this run, and what a chart needs with it."""
    settings = method["settings"] if "eps" in method["settings"] else ALGORITHMS["dbscan"].settle({})
    points = points[stratified(len(points), settings["sample"], strata, np.random.default_rng(method["seed"]))]
    neighbours = settings["min_samples"] or default_neighbours(points)
    curve = k_distances(points, neighbours)
    return curve, {"sample": len(points), "neighbours": neighbours, "radius": propose_radius(points, curve)}


def propose_radius(points: np.ndarray, curve: np.ndarray) -> float:
    """A little above the knee of the curve's upper half, where it lies farthest below the line between its ends.

    The lower half may hold the knee of one very dense cluster. At the knee itself, thin shapes fall into pieces.
    """
    curve = np.minimum(curve, np.percentile(curve, 99.5))[len(curve) // 2 :]  # or a few strays would set the scale
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    # Where most points have exact copies the knee is 0, which DBSCAN does not take.
    return float(f"{max(MARGIN * knee, 1e-3 * points.std(axis=0).max(), 1e-12):.4g}")
