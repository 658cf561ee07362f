"""How well a labelling separates its points. Noise counts as one group, so that discarding points earns nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn import config_context, metrics

from egm_core.clustering.model import group_means
from egm_core.clustering.rules import NOISE, Likeliest
from egm_core.clustering.sampling import from_each_group

SILHOUETTE_POINTS = 8_000
LEAST_A_GROUP = 100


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
    gaps = points - means[np.searchsorted(groups, labels)]
    inertia = float(np.einsum("ij,ij->", gaps, gaps))
    if (groups != NOISE).sum() < 2 or len(groups) == len(points):
        return Indices(None, None, None, inertia), pd.DataFrame({"cluster": labels[:0], "silhouette": np.empty(0)})
    rows = from_each_group(labels, sample, LEAST_A_GROUP, np.random.default_rng(seed))
    sampled = pd.DataFrame({"cluster": labels[rows], "silhouette": _silhouettes(points[rows], labels[rows])})
    # Small groups are sampled more heavily, so each group's mean is weighted by its true size.
    silhouette = np.average(sampled.groupby("cluster")["silhouette"].mean(), weights=sizes)
    indices = Indices(
        float(silhouette),
        float(metrics.davies_bouldin_score(points, labels)),
        float(metrics.calinski_harabasz_score(points, labels)),
        inertia,
    )
    return indices, sampled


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


def _silhouettes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    with config_context(working_memory=64):
        return metrics.silhouette_samples(points - points.mean(axis=0), labels)
