"""How well a labelling separates its points. Noise counts as one group, so that discarding points earns nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax

from egm_core.clustering.model import group_means
from egm_core.clustering.rules import NOISE, Likeliest
from egm_core.clustering.sampling import from_each_group
from egm_core.parallel import THREADS
from egm_core.threads import side_by_side

SILHOUETTE_POINTS = 8_000
LEAST_A_GROUP = 100
DISTANCES_AT_ONCE = 2**17  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Indices:
    silhouette: float | None
    davies_bouldin: float | None
    calinski_harabasz: float | None
    inertia: float


def score(
    points: np.ndarray, labels: np.ndarray, seed: int = 0, sample: int = SILHOUETTE_POINTS
) -> tuple[Indices, pd.DataFrame]:
    """The indices, and the sampled silhouettes (cluster, silhouette) behind the first.

    The three need at least two clusters, and a group of more than one point.
    """
    groups, sizes, means = group_means(points, labels)
    places = np.searchsorted(groups, labels)
    gaps = points - means[places]
    squares = np.einsum("ij,ij->i", gaps, gaps)
    inertia = float(squares.sum())
    if (groups != NOISE).sum() < 2 or len(groups) == len(points):
        return Indices(None, None, None, inertia), pd.DataFrame({"cluster": labels[:0], "silhouette": np.empty(0)})
    rows = from_each_group(labels, sample, LEAST_A_GROUP, np.random.default_rng(seed))
    sampled = pd.DataFrame({"cluster": labels[rows], "silhouette": _silhouettes(points[rows], labels[rows])})
    # Small groups are sampled more heavily, so each group's mean is weighted by its true size.
    silhouette = np.average(sampled.groupby("cluster")["silhouette"].mean(), weights=sizes)
    davies_bouldin = _davies_bouldin(means, np.bincount(places, np.sqrt(squares)) / sizes)
    between = sizes @ ((means - np.average(means, axis=0, weights=sizes)) ** 2).sum(axis=1)
    calinski_harabasz = between * (len(points) - len(groups)) / (inertia * (len(groups) - 1)) if inertia else 1
    return Indices(float(silhouette), davies_bouldin, float(calinski_harabasz), inertia), sampled


def completed_likelihood(gaussians: Likeliest, points: np.ndarray) -> float:
    """A mixture's log-likelihood less its doubt about which Gaussian each point is from, for each point.

    This is the ICL of Biernacki, Celeux and Govaert (2000). Unlike BIC, it gains nothing from cutting one skewed
    group into overlapping Gaussians, however many points there are. Smoothed Gaussians have little freedom to
    overfit, so only weights and means are charged for, at half of BIC's price.
    """
    densities = gaussians.log_densities(points)
    count, features = gaussians.means.shape
    price = count * (1 + features) * np.log(len(points)) / 4
    return float(((softmax(densities, axis=1) * densities).sum() - price) / len(points))


def _davies_bouldin(means: np.ndarray, spreads: np.ndarray) -> float:
    apart = cdist(means, means)
    return float(((spreads[:, None] + spreads) / np.where(apart > 0, apart, np.inf)).max(axis=1).mean())


def _silhouettes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """scikit-learn's `silhouette_samples`. With the points in their groups' order, a group's distances lie together."""
    order = np.argsort(labels, kind="stable")
    _, starts, own, sizes = np.unique(labels[order], return_index=True, return_inverse=True, return_counts=True)
    centred, ones = points[order] - points.mean(axis=0), np.ones(len(points))
    squares = np.einsum("ij,ij->i", centred, centred)
    left, right = np.column_stack([centred, squares, ones]), np.vstack([-2 * centred.T, ones, squares])

    def of_block(rows: np.ndarray) -> np.ndarray:
        distances, each, group = left[rows] @ right, np.arange(len(rows)), own[rows]
        distances[each, rows] = 0
        totals = np.add.reduceat(np.sqrt(np.abs(distances, out=distances), out=distances), starts, axis=1)
        within = totals[each, group] / np.maximum(sizes[group] - 1, 1)
        totals[each, group] = np.inf
        beside = (totals / sizes).min(axis=1)
        larger = np.maximum(within, beside)
        return np.divide(beside - within, larger, out=np.zeros(len(rows)), where=(larger > 0) & (sizes[group] > 1))

    def of_share(rows: np.ndarray) -> list[np.ndarray]:
        return [of_block(block) for block in np.array_split(rows, len(rows) * len(points) // DISTANCES_AT_ONCE + 1)]

    found = np.empty(len(points))
    shares = side_by_side(of_share, np.array_split(np.arange(len(points)), THREADS))
    found[order] = np.concatenate([block for share in shares for block in share])
    return found
