"""How much each feature weighs in the distances, and in the clusters that were found."""

import numpy as np
import pandas as pd

from egm_core.clustering.model import group_means
from egm_core.clustering.sampling import stratified

RANKED_POINTS = 100_000


def feature_weights(frame: pd.DataFrame, points: np.ndarray, labels: np.ndarray, unit_rows: bool) -> pd.DataFrame:
    """One row a feature.

    `distance`: its share of the mean squared distance between two points.
    `explained`: the share of the variance of its ranks that lies between the groups; 1 if they sort by it alone.
    `length`: only for rows scaled to unit length, its share of that length, which the other features are divided by.
    """
    variance = np.where(np.ptp(points, axis=0) > 0, points.var(axis=0), 0)
    rows = stratified(len(points), RANKED_POINTS, None, np.random.default_rng(0))
    ranked = frame.iloc[rows].rank()
    ranks = ranked.fillna((ranked.count() + 1) / 2).to_numpy(float)
    _, sizes, means = group_means(ranks, labels[rows])
    between, total = np.average((means - ranks.mean(axis=0)) ** 2, axis=0, weights=sizes), ranks.var(axis=0)
    weights = pd.DataFrame(
        {
            "feature": frame.columns,
            "distance": variance / (variance.sum() or 1),
            "explained": np.divide(between, total, out=np.zeros(len(total)), where=total > 0),
        }
    )
    return weights.assign(length=(points[rows] ** 2).mean(axis=0)) if unit_rows else weights
