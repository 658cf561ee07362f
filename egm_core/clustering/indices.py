"""How well a labelling separates its points. Noise counts as one group, so that discarding points earns nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import config_context, metrics

from egm_core.clustering.model import group_means
from egm_core.clustering.rules import NOISE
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


def _silhouettes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    with config_context(working_memory=64):
        return metrics.silhouette_samples(points - points.mean(axis=0), labels)
