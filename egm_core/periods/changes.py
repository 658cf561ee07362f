"""Whether a figure differs between two months by more than it does from day to day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording

FEWEST_DAYS = 7  # in each month, for a test
FALSE_ALARMS = 0.05  # the chance of any false mover in a comparison where nothing changed
SMALLEST_CHANGE = 0.05
MOST_CARRY_OVER = 0.8


@dataclass(frozen=True)
class Change:
    """One figure in two months, at one venue or, for None, at all. A total is given as so much a day."""

    name: str
    label: str
    unit: str
    venue: str | None
    before: float
    now: float
    real: bool = False

    @property
    def size(self) -> float:
        """The change over the larger figure or, for a share, Cohen's h."""
        if self.unit == "share":
            return abs(2 * (np.arcsin(np.sqrt(min(self.now, 1))) - np.arcsin(np.sqrt(min(self.before, 1)))))
        return abs(self.now - self.before) / (max(abs(self.now), abs(self.before)) or 1)

    def amounts(self) -> tuple[str, str]:
        return wording.amount(self.before, self.unit), wording.amount(self.now, self.unit)

    @property
    def subject(self) -> str:
        return self.label if self.venue is None else f"{self.label} at {self.venue or 'unnamed venues'}"

    @property
    def sentence(self) -> str:
        way = "rose" if self.now > self.before else "fell"
        return "{} {} from {} to {} ({}).".format(self.subject, way, *self.amounts(), self.by)

    @property
    def by(self) -> str:
        """`+12%`, or `−3.1 points` for a share. A change from nothing, or across it, is given as an amount."""
        step = self.now - self.before
        if np.isnan(step):
            return wording.MISSING
        if self.unit == "share":
            text = f"{100 * abs(step):.1f} points"
        elif self.before > 0 and self.now >= 0:
            text = f"{abs(step) / self.before:,.0%}"
        else:
            text = wording.amount(abs(step), self.unit)
        return text if text in ("0%", "0.0 points", "0") else f"{'+' if step > 0 else '−'}{text}"


def p_values(tops: np.ndarray, bottoms: np.ndarray, days: pd.DatetimeIndex, known: float = 1) -> np.ndarray:
    """For each column, the two-sided p-value of the later month's sum of `tops` over its sum of `bottoms`.

    Days are what is counted, since one day's sessions share its weather and its events. Each is held against the same
    weekday, and the error grows where a day resembles the one before, or only a share of the play is `known`.
    Where the weekdays' mix alone gives the change its direction, the p-value is 1.
    """
    from scipy.special import stdtr

    later, weekday = np.isin(days.month, days.month[-1:]), np.asarray(days.day_of_week)
    design = np.column_stack([later, weekday[:, None] == np.unique(weekday)]).astype(float)
    freedom = len(days) - design.shape[1]
    if min(later.sum(), (~later).sum()) < FEWEST_DAYS or np.linalg.matrix_rank(design) < design.shape[1]:
        return np.ones(tops.shape[1])
    values, ratios = np.empty(tops.shape), []
    with np.errstate(all="ignore"):
        for month in (~later, later):  # a ratio of sums, made linear
            ratios.append(tops[month].sum(0) / bottoms[month].sum(0))
            values[month] = ratios[-1] + (tops[month] - ratios[-1] * bottoms[month]) / bottoms[month].mean(0)
        weights = np.linalg.pinv(design)
        step, rest = weights[0] @ values, values - design @ weights @ values
        squares = (rest**2).sum(0)
        carry = np.clip(np.nan_to_num((rest[1:] * rest[:-1]).sum(0) / squares), 0, MOST_CARRY_OVER)
        spells = (1 + carry) / (1 - carry)
        error = np.sqrt(squares / freedom * (weights[0] @ weights[0]) * spells) / known
        found = 2 * stdtr(freedom / spells, -abs(step) / error)
    return np.where(np.isfinite(found) & (step * (ratios[1] - ratios[0]) > 0), found, 1)


def holm(found: np.ndarray, level: float) -> np.ndarray:
    """Which p-values stand, allowing for how many there are (Holm 1979)."""
    order, stands = np.argsort(found), np.zeros(len(found), bool)
    stands[order] = np.logical_and.accumulate(found[order] <= level / np.arange(len(found), 0, -1))
    return stands
