"""A month against the one before, overall and at each venue. Home and the monthly pack both show this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.periods.changes import FALSE_ALARMS, FEWEST_DAYS, SMALLEST_CHANGE, Change, holm, p_values
from egm_core.periods.days import Calendar

PERSONA = "persona:"  # begins the name of a persona's share, which is compared overall only
BOTTOM = " over"  # ends the name of the column that a figure is divided by
METHOD = (
    "Totals are compared as so much a day, and weekdays with the same weekdays. A change counts as real if it is 5% or "
    "more, and larger than the ups and downs from day to day would explain, allowing for the number of comparisons."
)
# A change in the first is no further news beside one in any of the others.
_FOLLOWS = {
    "wagered": ("sessions", "mean:mean_stake"),
    "hours": ("sessions", "mean:duration"),
    "net_loss": ("sessions",),
}


@dataclass(frozen=True)
class Months:
    month: pd.Period
    days: tuple[int, int]  # with logs, in the month before and in this one
    changes: list[Change]
    by_day: dict[str | None, pd.DataFrame]  # each figure's daily values, overall and by venue
    notes: list[str]
    venues: list[str]  # those that are added up

    @property
    def names(self) -> tuple[str, str]:
        return f"{(self.month - 1).start_time:%B %Y}", f"{self.month.start_time:%B %Y}"

    @property
    def overall(self) -> dict[str, Change]:
        return {one.name: one for one in self.changes if one.venue is None}

    @property
    def movers(self) -> list[Change]:
        """The real changes, largest first."""
        rose = {(one.venue, one.name): one.now > one.before for one in self.changes if one.real}

        def is_news(one: Change) -> bool:
            return all(rose.get((one.venue, cause)) != (one.now > one.before) for cause in _FOLLOWS.get(one.name, ()))

        return sorted((one for one in self.changes if one.real and is_news(one)), key=lambda one: -one.size)

    @property
    def why_no_movers(self) -> str:
        if not self.days[0]:
            return f"There is no play in {self.names[0]} to compare with."
        if min(self.days) < FEWEST_DAYS:
            return f"It takes {FEWEST_DAYS} days of each month to tell a change from chance."
        return f"Nothing changed from {self.names[0]} by more than chance would explain."


def months_of(calendar: Calendar) -> dict[str, int]:
    """Each month that has logs, as `2025-01`, with its number of logged days."""
    logged = (calendar.begun & ~calendar.missing).any(axis=1)
    return logged[logged].groupby(pd.DatetimeIndex(logged[logged].index).strftime("%Y-%m")).size().to_dict()


def compare(
    daily: pd.DataFrame, figures: Mapping[str, tuple[str, str]], calendar: Calendar, month: str,
    venues: Collection[str] = (), nameable: Collection[str] | None = None,
) -> Months:  # fmt: skip
    """`daily` has a row for each `venue` and `day`, with the sums of `figures`, which gives their labels and units.

    It can be narrowed to some `venues`. Its notes name only those that are `nameable`, if that is given.
    """
    period = pd.Period(month, "M")
    counted = (calendar.begun & ~calendar.missing).loc[(period - 1).start_time : period.end_time]
    counted = counted.loc[:, counted.any() & counted.columns.isin(venues or counted.columns)]
    counted = counted[counted.any(axis=1)]
    days = pd.DatetimeIndex(counted.index)
    later = np.asarray(days >= period.start_time)
    lengths = int((~later).sum()), int(later.sum())
    # Only venues that both months have are added up, or one that joins the logs would look like a rise.
    alike = _enough(counted[~later]) & _enough(counted[later])
    sums = daily.set_index(["venue", "day"]).dropna(axis=1, how="all")
    sums = sums.reindex(pd.MultiIndex.from_product([counted.columns[alike], days])).astype(float).fillna(0)
    sums[~counted.loc[:, alike].to_numpy(bool).T.ravel()] = np.nan
    whole, known = _added_up(sums, period)
    places: dict[str | None, pd.DataFrame] = {None: whole}
    if len(counted.columns) > 1:
        places |= {str(venue): own.droplevel(0).dropna() for venue, own in sums.groupby(level=0)}

    changes, found, by_day = [], [], {}
    for venue, table in places.items():
        names = [name for name in figures if name in sums and (venue is None or not name.startswith(PERSONA))]
        tops = table.to_numpy()[:, sums.columns.get_indexer(pd.Index(names))]
        under = sums.columns.get_indexer(pd.Index([name + BOTTOM for name in names]))
        bottoms, own = np.where(under < 0, 1, table.to_numpy()[:, under]), pd.DatetimeIndex(table.index)
        sides = own < period.start_time, own >= period.start_time
        before, now = (_over(tops[rows].sum(0), bottoms[rows].sum(0)) for rows in sides)
        by_day[venue] = pd.DataFrame(_over(tops, bottoms), own, names)
        changes += [Change(name, *figures[name], venue, before[n], now[n]) for n, name in enumerate(names)]
        found += list(p_values(tops, bottoms, own, known if venue is None else 1))
    # The few overall figures and the venues' many each get half of the risk of a false alarm.
    overall, chances = np.array([one.venue is None for one in changes], bool), np.array(found)
    stands = np.zeros(len(changes), bool)
    for family in (overall, ~overall):
        stands[family] = holm(chances[family], FALSE_ALARMS / min(len(places), 2))
    changes = [replace(c, real=bool(s and c.size >= SMALLEST_CHANGE)) for c, s in zip(changes, stands, strict=True)]
    notes = _notes(period, lengths, counted, alike, calendar, nameable)
    return Months(period, lengths, changes, by_day, notes, list(counted.columns[alike]))


def _enough(counted: pd.DataFrame) -> pd.Series:
    """Whether each venue has a week of these days, or half of a few."""
    return counted.sum() >= min(FEWEST_DAYS, len(counted) / 2)


def _over(tops: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
    return tops / np.where(bottoms == 0, np.nan, bottoms)


def _added_up(sums: pd.DataFrame, period: pd.Period) -> tuple[pd.DataFrame, float]:
    """All venues by day, and the share of their sessions that is known in the month where that is least.

    A day that one venue lacks is given its mean for that weekday in that month, else in both, else for the month.
    """
    venue, day = sums.index.get_level_values(0), pd.DatetimeIndex(sums.index.get_level_values(1))
    filled, later = sums, day >= period.start_time
    for keys in ([venue, later, day.day_of_week], [venue, day.day_of_week], [venue, later]):
        filled = filled.fillna(sums.groupby(keys).transform("mean"))
    known = (sums["sessions"].groupby(later).sum() / filled["sessions"].groupby(later).sum()).min()
    return filled.groupby(day).sum()[sums["sessions"].notna().groupby(day).any()], known


def _notes(
    period: pd.Period, lengths: tuple[int, int], counted: pd.DataFrame, alike: pd.Series, calendar: Calendar,
    nameable: Collection[str] | None,
) -> list[str]:  # fmt: skip
    def places(which: pd.Series) -> str:
        names = list(which.index[which])
        listed = len(names) <= 3 and all(name and (nameable is None or name in nameable) for name in names)
        return ", ".join(names) if listed else wording.count(len(names), "venue")

    notes = [
        f"The logs cover {days} of the {one.days_in_month} days of {one.start_time:%B}."
        for one, days in zip((period - 1, period), lengths, strict=True)
        if 0 < days < one.days_in_month
    ]
    if (short := alike & ~counted.all()).any():
        notes.append(
            f"Some days are not logged at {places(short)}. Overall figures a day assume the usual play on those."
        )
    if not alike.all():
        notes.append(f"Left out of the comparison, with too few days of logs in one of the months: {places(~alike)}.")
    if (closed := calendar.closed.loc[counted.index, counted.columns]).any(axis=None):
        days = wording.count(int(closed.any(axis=1).sum()), "day")
        notes.append(f"Closed on {days}, which count as days without play: {places(closed.any())}.")
    return notes
