"""Whether two groups of players are alike: sample and population (specification 5), or then and now (9)."""

from typing import Any

import numpy as np
import pandas as pd

BINS = 5
NOTABLE = 0.1  # the usual bound for a stable population
CHANCE = 15.1  # the 99th percentile of chi-squared with 5 degrees of freedom: the bins and one for "unavailable"


def compare(reference: pd.DataFrame, current: pd.DataFrame, weights: np.ndarray | None = None) -> list[dict[str, Any]]:
    """Each marker's medians and population stability index, largest first. `weights` are the reference's.

    A marker `differs` when its index passes 0.1 by more than samples of these sizes would by chance.
    """
    if reference.empty or current.empty:
        return []
    weights = np.ones(len(reference)) if weights is None else weights
    effective = weights.sum() ** 2 / (weights**2).sum()
    limit = NOTABLE + CHANCE * (1 / effective + 1 / len(current))
    rows = []
    for name in reference.columns.intersection(current.columns):
        before, after = reference[name].to_numpy(float), current[name].to_numpy(float)
        known, edges, median = ~np.isnan(before), np.array([]), np.nan
        if known.any():
            levels = [0.5, *np.arange(1, BINS) / BINS]
            median, *cuts = np.quantile(before[known], levels, weights=weights[known], method="inverted_cdf")
            edges = np.unique(cuts)
        expected = _shares(before, edges, weights / weights.mean())
        found = _shares(after, edges, np.ones(len(after)))
        index = float(np.sum((found - expected) * np.log(found / expected)))
        medians = {"reference": float(median), "current": float(current[name].median())}
        rows.append({"marker": name, **medians, "index": index, "limit": float(limit), "differs": bool(index > limit)})
    return sorted(rows, key=lambda row: -row["index"])


def _shares(values: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.maximum(np.bincount(bins, weights, len(edges) + 2) / weights.sum(), 1e-3)
