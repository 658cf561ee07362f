"""Summaries of features that are small enough to draw, however many sessions there are."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from egm_core.sessions.features import Feature

BINS = 40
SAMPLE = 5_000
RANK_SAMPLE = 30_000


def suits_log(feature: Feature, values: np.ndarray) -> bool:
    """Whether a log axis helps: the values are skewed, mostly above zero, and span more than a factor of ten."""
    positive = values[values > 0]
    wide = len(positive) > len(values) / 2 and positive.max() > 10 * positive.min()
    return bool(feature.skewed and wide and np.nanmin(values) >= 0)


def histogram(groups: Mapping[str, np.ndarray], log: bool) -> pd.DataFrame:
    """Counts in shared bins, a column a group. On a log scale, only values above zero have a bin."""
    groups = {name: values[values > 0 if log else ~np.isnan(values)] for name, values in groups.items()}
    every = np.concatenate(list(groups.values()))
    low, high = (every.min(), every.max()) if len(every) else (1, 1)
    edges = (
        np.geomspace(low, max(high, 1.1 * low), BINS + 1) if log else np.linspace(low, high + (high == low), BINS + 1)
    )
    if (every == np.round(every)).all():  # bins that cut between whole numbers leave no false gaps
        edges = np.unique(np.append(np.round(edges[:-1]), high + 1)) - 0.5
    counts = {name: np.histogram(values, edges)[0] for name, values in groups.items()}
    return pd.DataFrame(counts, index=pd.IntervalIndex.from_breaks(edges))


def five_numbers(groups: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row a group that has any sessions with a value: their count, mean and percentiles."""
    percentiles = {"Least": 0, "5%": 5, "25%": 25, "Median": 50, "75%": 75, "95%": 95, "Most": 100}
    groups = {name: values[~np.isnan(values)] for name, values in groups.items()}
    rows = [
        [name, len(values), values.mean(), *np.percentile(values, list(percentiles.values()))]
        for name, values in groups.items()
        if len(values)
    ]
    return pd.DataFrame(rows, columns=["Group", "Sessions", "Mean", *percentiles])


def sample(frame: pd.DataFrame, size: int = SAMPLE) -> pd.DataFrame:
    """The same random rows each time, or all if they are few."""
    if len(frame) <= size:
        return frame
    return frame.iloc[np.random.default_rng(0).choice(len(frame), size, replace=False)]


def correlations(frame: pd.DataFrame, method: str) -> tuple[pd.DataFrame, int]:
    """The `pearson` or `spearman` matrix, and how many sessions it rests on. A constant feature has none.

    Ranks are steady under sampling and slow to compute, while Pearson's figure hangs on rare extremes.
    """
    if frame.isna().any(axis=None):  # each pair then goes by the sessions that have both
        frame = sample(frame, RANK_SAMPLE) if method == "spearman" else frame
        return frame.corr("spearman" if method == "spearman" else "pearson"), len(frame)
    frame = sample(frame, RANK_SAMPLE).rank() if method == "spearman" else frame
    varying = frame.loc[:, frame.max() > frame.min()]
    matrix = np.atleast_2d(np.corrcoef(varying.to_numpy(float).T)) if varying.shape[1] else None
    found = pd.DataFrame(matrix, index=varying.columns, columns=varying.columns, dtype=float)
    return found.reindex(index=frame.columns, columns=frame.columns), len(frame)
