"""From a confidence level to the score at which a player is flagged. Only training players come here."""

from math import inf

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from egm_core.risk.measures import share

FEWEST_FLAGGED = 10
# The lowest of many thresholds that just reaches a level does so partly by luck. A margin offsets that.
MARGIN_IN_STANDARD_ERRORS = 1.0
MOST_THRESHOLDS = 2_000


def trade_off(positive: ArrayLike, score: ArrayLike, weight: float = 1.0) -> pd.DataFrame:
    """Each threshold from high to low, with its sensitivity, its confidence, and the confidence it can promise."""
    counts = pd.Series(np.asarray(positive, int)).groupby(np.asarray(score)).agg(["sum", "size"])[::-1].cumsum()
    positives = counts["sum"].iloc[-1]
    # Flagging everyone is no model, and a handful of flags proves nothing.
    counts = counts[counts["size"] >= FEWEST_FLAGGED].iloc[:-1]
    rows = []
    for threshold, found, flagged in counts.iloc[:: len(counts) // MOST_THRESHOLDS + 1].itertuples():
        confidence = share(found, flagged - found, weight, MARGIN_IN_STANDARD_ERRORS)
        rows.append((threshold, found / positives, confidence.value, confidence.low))
    return pd.DataFrame(rows, columns=["threshold", "sensitivity", "confidence", "promised"], dtype=float)


def default_confidence(prevalence: float) -> float:
    """More likely than not, and well above what flagging at random would give."""
    return min(max(0.5, round(20 * (prevalence + (1 - prevalence) / 3)) / 20), 0.99)


def threshold_for(curve: pd.DataFrame, confidence: float) -> float:
    """The threshold that finds the most at that confidence. Infinity, which flags nobody, if none reaches it."""
    reaching = curve[curve["promised"] >= confidence]
    return float(reaching.loc[reaching["sensitivity"].idxmax(), "threshold"]) if len(reaching) else inf
