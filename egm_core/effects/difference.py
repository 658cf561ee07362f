"""The difference in differences of a table of units by periods. A unit is a venue or a machine, and counts once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from egm_core.effects.chance import Chance, chance_of


@dataclass(frozen=True)
class Panel:
    """An outcome is a sum of `top` over a sum of `bottom`, such as of stakes over sessions."""

    top: np.ndarray  # a row a unit, a column a period
    bottom: np.ndarray  # NaN where the unit was not open
    periods: np.ndarray  # their numbers, rising
    starts: np.ndarray  # the number of each unit's first period under the change. Infinite for a comparison unit
    strata: np.ndarray | None = None  # if given, a unit is compared only with those of its own number

    def only(self, units: np.ndarray | slice = slice(None), periods: np.ndarray | slice = slice(None)) -> "Panel":
        strata = None if self.strata is None else self.strata[units]
        top, bottom = self.top[units][:, periods], self.bottom[units][:, periods]
        return Panel(top, bottom, self.periods[periods], self.starts[units], strata)

    @property
    def treated(self) -> np.ndarray:
        return np.isfinite(self.starts)


@dataclass(frozen=True)
class Difference:
    treated: tuple[float, float]  # the mean of the changed units, before and after
    others: tuple[float, float] | None
    effect: float | None  # None with no comparison
    chance: Chance | None  # None with too few units
    shares: np.ndarray  # each unit's weight in its group's mean. Zero if it had not the play to count

    @property
    def counted(self) -> np.ndarray:
        return self.shares > 0


def difference(panel: Panel) -> Difference | None:
    """Each changed unit's change, less that of the never changed over the same periods. None if none has a change."""
    counted = _counted(panel)
    panel = panel.only(counted)
    if not (treated := panel.treated).any():
        return None
    strata = np.zeros(len(treated), int) if panel.strata is None else np.unique(panel.strata, return_inverse=True)[1]
    is_open, size = ~np.isnan(panel.bottom), np.nan_to_num(panel.bottom)
    top = np.where(size > 0, panel.top, 0)
    dates = np.unique(panel.starts[treated])
    after = panel.periods >= dates[:, None]
    # A changed unit has one date. A comparison unit stands in at each, for as many units as began then.
    own = panel.starts[:, None] == dates
    at_dates = np.where(
        treated[:, None], own, pd.DataFrame(own[treated]).groupby(strata[treated]).mean().values[strata]
    )

    def sides(weights: np.ndarray) -> list[np.ndarray]:
        """What each cell's sum is multiplied by in its unit's mean before, and in its mean after."""
        return [_ratio(at_dates, weights @ side.T) @ side for side in (~after, after)]

    early, late = sides(size)
    means = np.column_stack([(early * top).sum(axis=1), (late * top).sum(axis=1)])
    if treated.all():
        return Difference(tuple(means.mean(axis=0)), None, None, None, counted / counted.sum())

    # A unit that lacks some periods is held against the others in the periods that it has.
    common = _common(top[~treated], size[~treated])
    volume = is_open * _ratio(size[~treated].sum(axis=0), is_open[~treated].sum(axis=0))
    usual_early, usual_late = sides(volume)
    changes = means[:, 1] - means[:, 0] - ((usual_late - usual_early) * volume) @ common
    in_stratum = _ratio(np.bincount(strata, treated), np.bincount(strata, ~treated))[strata]
    contrast = np.where(treated, 1, -in_stratum) / treated.sum()
    noise, pooled = _noise(
        top - size * common, size, panel.periods >= np.where(treated, panel.starts, dates[0])[:, None]
    )
    scarcity = ((late - early) ** 2 * size).sum(axis=1)
    # A few calm periods prove nothing, so no unit is taken to be quieter than all are together.
    luck, floor = np.maximum(noise, pooled) * scarcity, np.sqrt(contrast**2 @ (noise * scarcity))
    least = 1e-9 * (np.abs(means).max() or 1)
    chance = chance_of(changes, luck, contrast, 2 * strata + treated, floor, least)
    others = tuple(-contrast[~treated] @ means[~treated])
    effect = float(contrast @ changes)
    shares = np.zeros(len(counted))
    shares[counted] = np.abs(contrast)
    return Difference(tuple(means[treated].mean(axis=0)), others, effect * (abs(effect) > least), chance, shares)


def placebo(panel: Panel, step: int = 7) -> Difference | None:
    """The same for a change that never was, half way through each unit's time before its own. That needs two steps."""
    treated = panel.treated
    earlier = replace(panel, bottom=np.where(panel.periods < panel.starts[:, None], panel.bottom, np.nan))
    played = earlier.periods[np.nansum(earlier.bottom[treated], axis=0) > 0]
    if not len(played):
        return None
    half = np.where(treated, panel.starts - played[0], 0) // (2 * step) * step
    pretended = replace(earlier, starts=panel.starts - half)
    return difference(pretended.only(~treated | (half > 0), panel.periods < panel.starts[treated].max()))


def _counted(panel: Panel) -> np.ndarray:
    """The units with play on both sides of their date, or of every date, and with a counterpart if any have one."""
    played, treated = panel.bottom > 0, panel.treated
    first = np.where(played, panel.periods, np.inf).min(axis=1, initial=np.inf)
    last = np.where(played, panel.periods, -np.inf).max(axis=1, initial=-np.inf)
    changed = treated & (first < panel.starts) & (last >= panel.starts)
    dates = panel.starts[changed]
    others = ~treated & (first < dates.min(initial=np.inf)) & (last >= dates.max(initial=-np.inf))
    strata = np.zeros(len(treated)) if panel.strata is None else panel.strata
    paired = (changed | others) & np.isin(strata, np.intersect1d(strata[changed], strata[others]))
    return paired if paired.any() else changed


def _common(top: np.ndarray, size: np.ndarray) -> np.ndarray:
    """What each period adds to every unit's own level, by least squares."""
    common = np.zeros(top.shape[1])
    for _ in range(30):
        levels = _ratio(top.sum(axis=1) - size @ common, size.sum(axis=1))
        common = _ratio(top.sum(axis=0) - levels @ size, size.sum(axis=0))
    return common


def _noise(top: np.ndarray, size: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Each unit's variance from period to period, for a `size` of one; and that of all together."""
    squares = np.zeros(len(top))
    for side in (after, ~after):
        level = _ratio((top * side).sum(axis=1), (size * side).sum(axis=1))
        squares += _ratio(side * (top - level[:, None] * size) ** 2, size).sum(axis=1)
    degrees = (size > 0).sum(axis=1) - 2
    return _ratio(squares, degrees), squares.sum() / max(degrees.sum(), 1)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
