"""A flat view of the scaled points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.clustering.sampling import from_each_group
from egm_core.clustering.summary import Axis

DRAWN_POINTS = 4_000
LEAST_A_GROUP = 60


def flatten(
    points: np.ndarray, labels: np.ndarray, features: Sequence[str], seed: int
) -> tuple[pd.DataFrame, list[Axis]]:
    """A sample (cluster, x, y) on the first two principal components, and what each of the two axes holds."""
    rows = from_each_group(labels, DRAWN_POINTS, LEAST_A_GROUP, np.random.default_rng(seed))
    middle = points.mean(axis=0)
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(points, rowvar=False, ddof=0)))
    flat, axes = {"cluster": labels[rows], "y": np.zeros(len(rows))}, list[Axis]()
    for name, variance, direction in zip("xy", variances[::-1], directions.T[::-1], strict=False):
        leading = np.argsort(-np.abs(direction))[:2]
        rising = direction * np.sign(direction[leading[0]])
        flat[name] = (points[rows] - middle) @ rising
        loadings = {features[i]: float(rising[i]) for i in leading if abs(rising[i]) > 0.2}
        axes.append({"share": float(max(variance, 0) / (variances.sum() or 1)), "loadings": loadings})
    return pd.DataFrame(flat), axes
