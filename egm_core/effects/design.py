"""What is compared with what, and over which days. It rests on where and when play was, never on an outcome."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from egm_core.effects.difference import Panel
from egm_core.effects.findings import EPOCH, day_of
from egm_core.effects.places import listed
from egm_core.errors import UserError
from egm_core.periods.days import EXPECTED, Calendar
from egm_core.wording import count

FEWEST_UNTOUCHED = 3  # with fewer venues that have no changed machine, machines are compared with their neighbours
SPARSE = 20  # a comparison unit needs a twentieth of the sessions of a usual one


@dataclass(frozen=True)
class Design:
    counted: str  # venue or machine
    spots: pd.DataFrame  # venue, machine, and the row of its `unit`
    units: pd.DataFrame  # name, venue, start
    days: np.ndarray
    machines: np.ndarray  # in service, by unit and day. NaN where the unit does not count on that day
    neighbours: "Design | None" = None  # the other machines of changed venues, as if they were the changed ones
    has_neighbours: bool = False
    notes: tuple[str, ...] = ()

    @property
    def first_date(self) -> int:
        return int(self.units["start"].min())

    @property
    def cells(self) -> pd.DataFrame:
        """Each `unit` on the `number` of each day that counts, with its `machines` and the day its change `begins`."""
        unit, place = np.nonzero(self.machines > 0)
        machines, begins = self.machines[unit, place], self.units["start"].to_numpy()[unit]
        return pd.DataFrame({"unit": unit, "number": self.days[place], "machines": machines, "begins": begins})

    @classmethod
    def of_cells(cls, counted: str, spots: pd.DataFrame, cells: pd.DataFrame) -> "Design":
        """Enough of a saved design to make its panels again."""
        units = spots.groupby("unit").agg(name=(counted, "first"), venue=("venue", "first"))
        units = units.assign(start=cells.groupby("unit")["begins"].first()).fillna({"start": np.inf})
        machines = cells.pivot(index="unit", columns="number", values="machines").reindex(units.index)
        return cls(counted, spots, units, machines.columns.to_numpy(), machines.to_numpy())

    def panel(self, top: np.ndarray, bottom: np.ndarray | None = None) -> Panel:
        """Without a `bottom`, the outcome is a total for each machine-day."""
        size = self.machines if bottom is None else np.where(np.isnan(self.machines), np.nan, bottom)
        strata = self.units["venue"].factorize()[0] if self.counted == "machine" else None
        return Panel(top, size, self.days, self.units["start"].to_numpy(float), strata)


def design(spots: pd.DataFrame, calendar: Calendar, weeks: int | None) -> Design:
    """`spots` has `sessions`, its `first` and `last` day, its `start` if it changed, and whether it `serves`."""
    is_open = calendar.begun & ~calendar.missing & ~calendar.closed
    is_open.index = (is_open.index - pd.Timestamp(EPOCH)).days
    first, last, notes = is_open.index[0], is_open.index[-1], []
    for start in spots["start"].dropna().unique():
        if not first < start <= last:
            raise UserError(
                f"There is no play {'before' if start <= first else 'on or after'} {day_of(start)}.",
                f"The sessions run from {day_of(first)} to {day_of(last)}: choose one of those days but the first.",
            )
    if spots["venue"].any() and (unplaced := (spots["venue"] == "") & spots["start"].isna()).any():
        notes.append(f"Left out, with no venue: {count(int(spots.loc[unplaced, 'sessions'].sum()), 'session')}.")
        spots = spots[~unplaced]
    if not (spots["serves"] & spots["start"].isna()).any() and spots["start"].nunique() > 1:
        last = int(spots["start"].max()) - 1
        latest = spots["start"] > last
        spots = spots.assign(start=spots["start"].mask(latest), serves=latest)
        notes.append(f"All have changed, so the last to change are the comparison, up to {day_of(last)}.")
    if weeks:
        first, last = max(first, spots["start"].min() - 7 * weeks), min(last, spots["start"].max() + 7 * weeks - 1)
    spots = _in_service(spots, is_open.index[0], is_open.index[-1])
    is_open = is_open.loc[first:last]
    is_open = is_open[is_open.any(axis=1)]

    changed, begins = spots["start"].notna(), spots.groupby("venue")["start"].transform("min")
    untouched, beside = spots["serves"] & begins.isna(), ~changed & begins.notna()
    within = (spots["serves"] & beside).any() and spots.loc[untouched, "venue"].nunique() < FEWEST_UNTOUCHED
    if within or not spots["venue"].any():
        found = _arranged("machine", spots[changed | spots["serves"] & beside], is_open)
    else:
        found = _arranged("venue", spots[changed | untouched], is_open)
    neighbours = None
    if beside.any() and untouched.any():
        neighbours = _arranged("venue", spots.assign(start=begins)[beside | untouched], is_open)
    return replace(found, neighbours=neighbours, has_neighbours=bool(beside.any()), notes=(*notes, *found.notes))


def _in_service(spots: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    """A machine is there from its first session to its last, and to the logs' ends if chance explains its silence."""
    quiet = EXPECTED * (spots["last"] - spots["first"] + 1) / spots["sessions"]
    return spots.assign(
        first=spots["first"].mask(spots["first"] - first < quiet, first),
        last=spots["last"].mask(last - spots["last"] < quiet, last),
    )


def _arranged(counted: str, spots: pd.DataFrame, is_open: pd.DataFrame) -> Design:
    keys, notes = ["venue", "machine"][: 1 + (counted == "machine")], []
    played = spots.groupby(keys)["sessions"].transform("sum")
    if (sparse := spots["start"].isna() & (SPARSE * played < spots.groupby(keys)["sessions"].sum().median())).any():
        notes.append(f"Left out, with too little play to compare: {listed(spots.loc[sparse, counted].unique())}.")
    spots = spots[~sparse].assign(unit=lambda kept: kept.groupby(keys).ngroup())
    units = spots.groupby("unit").agg(
        name=(counted, "first"), venue=("venue", "first"), start=("start", "min"), settled=("start", "max")
    )
    days, machines = is_open.index.to_numpy(), np.zeros((len(units), len(is_open)))
    serving = (spots[["first"]].to_numpy() <= days) & (days <= spots[["last"]].to_numpy())
    np.add.at(machines, spots["unit"].to_numpy(), serving.astype(float))
    shut = ~is_open[units["venue"]].to_numpy().T
    if lost := int((venues := ~is_open[units["venue"].unique()]).to_numpy().sum()):
        where = listed([name or "the floor" for name in venues.columns[venues.any()]])
        notes.append(f"Left out, as closed or without a log: {count(lost, 'day')} in all, at {where}.")
    between = (units[["start"]].to_numpy() <= days) & (days < units[["settled"]].to_numpy())
    notes += ["Left out: the days on which only some of a venue's chosen machines had changed."] * bool(between.any())
    machines[shut | between | (machines == 0)] = np.nan
    units = units.drop(columns="settled").fillna({"start": np.inf})
    return Design(counted, spots[["venue", "machine", "unit"]], units, days, machines, notes=tuple(notes))
