"""The classification matrix, its six measures and the threshold that flags (Schellinck and Schrans 2011)."""

from dataclasses import dataclass
from math import hypot, inf, nan, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from egm_core import wording

Z = 1.959964  # 95% intervals

# The paper's two error rates are shares of the flagged and the unflagged, unlike their usual meanings.
MEASURES = {
    "sensitivity": ("Sensitivity", "Of players who screen positive, the share flagged."),
    "specificity": ("Specificity", "Of players who screen negative, the share not flagged."),
    "confidence": ("Confidence level", "Of flagged players, the share who screen positive (precision)."),
    "false_among_flagged": ("False positives among the flagged", "Of flagged players, the share who screen negative."),
    "missed_among_unflagged": (
        "False negatives among the unflagged",
        "Of players not flagged, the share who screen positive.",
    ),
    "accuracy": ("Overall accuracy", "Of all players, the share classified as their screen has them."),
}
FEWEST_FLAGGED = 10
# The lowest of many thresholds that just reaches a level does so partly by luck. A margin offsets that.
MARGIN_IN_STANDARD_ERRORS = 1.0
MOST_THRESHOLDS = 2_000


class Estimate(NamedTuple):
    """A figure and its 95% interval. All three are NaN where it is undefined."""

    value: float
    low: float
    high: float

    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


UNDEFINED = Estimate(nan, nan, nan)


def share(hits: float, others: float, weight: float = 1.0, z: float = Z) -> Estimate:
    """Hits over all, with Wilson's interval, where each hit stands for `weight` players.

    Weighting only multiplies the odds, so the interval is taken on the real counts and carried over.
    """
    total = hits + others
    if total == 0:
        return UNDEFINED
    middle = (hits + z * z / 2) / (total + z * z)
    half = z * sqrt(hits * others / total + z * z / 4) / (total + z * z)
    raw = (hits / total, middle - half if hits else 0.0, middle + half if others else 1.0)
    return Estimate(*(weight * p / (weight * p + (1 - p)) for p in raw))


def positive_weight(positive: ArrayLike, prevalence: float | None) -> float:
    """What a positive screen must weigh, beside 1 for a negative, for the sample to have that prevalence."""
    if prevalence is None:
        return 1.0
    found = float(np.mean(np.asarray(positive, bool)))
    return prevalence / (1 - prevalence) * (1 - found) / found


@dataclass(frozen=True)
class Matrix:
    """Real counts of players, and the weight of one who screens positive.

    >>> round(Matrix(60, 40, 20, 880).measures()["confidence"].value, 2)
    0.75
    """

    found: int  # positive and flagged
    missed: int
    false: int  # negative and flagged
    passed: int
    weight: float = 1.0

    @classmethod
    def of(cls, positive: ArrayLike, flagged: ArrayLike, weight: float = 1.0) -> "Matrix":
        is_positive, is_flagged = np.asarray(positive, bool), np.asarray(flagged, bool)
        passed, false, missed, found = np.bincount(2 * is_positive + is_flagged, minlength=4).tolist()
        return cls(found, missed, false, passed, weight)

    def cells(self) -> np.ndarray:
        """The weighted matrix, screens down and flags across, scaled to the real number of players."""
        counts = np.array([[self.found, self.missed], [self.false, self.passed]], float)
        weighted = counts * [[self.weight], [1]]
        return weighted * counts.sum() / weighted.sum()

    def measures(self) -> dict[str, Estimate]:
        sensitivity, specificity = share(self.found, self.missed), share(self.passed, self.false)
        confidence = share(self.found, self.false, self.weight)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "confidence": confidence,
            "false_among_flagged": confidence.complement(),
            "missed_among_unflagged": share(self.missed, self.passed, self.weight),
            "accuracy": self._accuracy(sensitivity, specificity),
        }

    def _accuracy(self, sensitivity: Estimate, specificity: Estimate) -> Estimate:
        if self.weight == 1:
            return share(self.found + self.passed, self.missed + self.false)
        # At a stated prevalence accuracy is a fixed mix of two independent shares, whose errors add as squares.
        prevalence = share(self.found + self.missed, self.false + self.passed, self.weight).value
        first, second = prevalence * np.array(sensitivity), (1 - prevalence) * np.array(specificity)
        value = float(first[0] + second[0])
        below, above = (hypot(first[end] - first[0], second[end] - second[0]) for end in (1, 2))
        return Estimate(value, value - below, value + above)


def with_interval(estimate: Estimate, as_auc: bool = False) -> str:
    """`75% (65–83%)`, or `0.71 (0.66–0.76)`."""
    value, low, high = estimate
    if pd.isna(value):
        return wording.MISSING
    return f"{value:.2f} ({low:.2f}–{high:.2f})" if as_auc else f"{value:.0%} ({100 * low:.0f}–{high:.0%})"


def auc(positive: ArrayLike, score: ArrayLike) -> Estimate:
    """The chance that a positive player outscores a negative one. Weighting to a prevalence leaves it alone.

    The interval is DeLong's, on the log-odds scale.
    """
    is_positive, scores = np.asarray(positive, bool), pd.Series(np.asarray(score, float))
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    if min(positives, negatives) < 2:
        return UNDEFINED
    others_below = (scores.rank() - scores.groupby(is_positive).rank()).to_numpy()
    beaten, beating = others_below[is_positive] / negatives, others_below[~is_positive] / positives
    value = float(beaten.mean())
    if value in (0, 1):  # no spread to go by: as sure as that many successes in a row
        fewest = min(positives, negatives)
        return share(value * fewest, (1 - value) * fewest)
    error = sqrt(beaten.var(ddof=1) / positives + beating.var(ddof=1) / negatives)
    factor = float(np.exp(Z * error / (value * (1 - value))))
    odds = value / (1 - value)
    return Estimate(value, odds / (odds + factor), odds * factor / (odds * factor + 1))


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
