"""The analyst's own questions: a measure of the sessions that pass a filter, by up to two breakdowns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.results.sessions import Sessions
from egm_core.sql import measures
from egm_core.sql.breakdowns import Breakdown, Filter, breakdown, values_of
from egm_core.sql.cube import Cube, cube_of
from egm_core.sql.measures import Measure
from egm_core.steps.subsets import condition_of
from egm_core.store.workspace import Workspace

NONE_PASSES = "No session passes these filters."


@dataclass(frozen=True)
class Exploration:
    measure: Measure
    by: tuple[Breakdown, ...]
    where: Filter
    groups: pd.DataFrame  # as `measures.estimate` gives them, with `whole`: whether the logs cover all of its period
    overall: pd.Series  # the same for all the sessions together
    notes: list[str]
    simulated: bool

    @property
    def title(self) -> str:
        return f"{self.measure.label} by {' and '.join(one.label.lower() for one in self.by)}".removesuffix(" by ")

    @property
    def table(self) -> pd.DataFrame:
        """A row a group: its breakdowns, `value`, `low`, `high`, `sessions` and `people`."""
        names = {str(place): one.name for place, one in enumerate(self.by)}
        table = self.groups if any(one.period for one in self.by) else self.groups.drop(columns="whole")
        return table.rename(columns={key: name + "_" * (name in table) for key, name in names.items()})

    def labels(self) -> pd.Series:
        """Each group in words."""
        parts = [self.groups[str(place)].map(one.shown) for place, one in enumerate(self.by)]
        return parts[0] + " · " + parts[1] if len(parts) > 1 else parts[0]

    def amount(self, value: float) -> str:
        return wording.amount(value, self.measure.unit)

    def stated(self, row: pd.Series) -> str:
        """A total is what it is. Any other figure comes with its interval."""
        bare = self.measure.is_total or pd.isna(row["low"])
        return self.amount(row["value"]) + f" ({self.amount(row['low'])} to {self.amount(row['high'])})" * (not bare)

    @property
    def finding(self) -> str:
        groups, label = self.groups.dropna(subset="value"), self.measure.label
        if len(groups) < 2:
            return f"{label}: {self.stated(self.overall)}."
        groups = groups.assign(label=self.labels())
        if len(self.by) == 1 and self.by[0].period and groups["whole"].sum() > 1:
            (_, other), (_, first) = groups[groups["whole"]].tail(2).iterrows()
            said = (
                f"{label}: {self.stated(first)} for {first['label']}, after {self.stated(other)} for {other['label']}."
            )
            return said + " That change may be chance." * (not _apart(first, other))
        sure = groups.dropna(subset="low")
        ranked = sure if len(sure) > 1 and not self.measure.is_total else groups
        (_, first), (_, other) = ranked.nlargest(2, "value").iterrows()
        rest = f"{'of' if self.measure.is_total else 'against'} {self.amount(self.overall['value'])} in all"
        said = f"{label}: highest for {first['label']}, with {self.stated(first)}, {rest}."
        usual = groups["value"].mean() if self.measure.is_total else self.overall["value"]
        if len(ranked) > 2 and _least_of_the_highest(first, len(ranked)) <= usual:
            return f"{said} Among {len(ranked):,} groups, one this high may be chance."
        return said + f" Its lead over {other['label']} may be chance." * (not _apart(first, other))


def explore(
    workspace: Workspace,
    measure: str = "sessions",
    by: str | Sequence[str] = (),
    *,
    where: str | Filter | None = None,
    weak: bool | None = None,
    sessions: Sessions | int | None = None,
) -> Exploration:
    """A measure of the official sessions, for each group of up to two breakdowns. Read `table` and `finding`.

    `measure` is one of `sql.measures.MEASURES`, or as in `median:duration`. `by` names breakdowns such as persona,
    venue, week, time_band or a column of your own. `where` is a SQL condition or a saved filter. Weak sessions
    count in totals of money, hours and players, and in no other measure, unless `weak` says otherwise.
    """
    cube, names = cube_of(workspace, sessions), list(dict.fromkeys([by] if isinstance(by, str) else by))
    if len(names) > 2:
        raise UserError("There can be two breakdowns at most.")
    if not isinstance(where, Filter):
        where = Filter(conditions=[] if where is None else [condition_of(workspace, where)], weak=weak)
    what, breakdowns = measures.measure(cube, measure), tuple(breakdown(cube, name) for name in names)
    if where.weak is None:
        where = replace(where, weak=what.counts_weak)
    overall = measures.estimate(cube, what, (), where.sql(cube))
    passed, left_out = count(cube, where)
    if overall.empty:
        raise UserError(f"None of these sessions has a value for “{what.label}”." if passed else NONE_PASSES)
    groups = measures.estimate(cube, what, breakdowns, where.sql(cube)) if breakdowns else overall
    groups = _arranged(cube, what, breakdowns, groups.assign(whole=True), where)
    notes = [f"{wording.count(passed, 'session')}{', weak ones included' * bool(where.kept and where.weak)}."]
    notes += [f"Weak sessions are left out: {left_out:,}."] * bool(left_out)
    notes += outside_sessions(cube) * (what.is_total and what.unit == "$")
    if lacking := passed - int(overall["sessions"].iloc[0]):
        notes.append(f"{lacking:,} have no {'card' if what.form == 'people' else 'value'}, and do not count here.")
    if {"game", "hour", "time_band"}.intersection(names):
        notes.append("A whole session counts at its start, and for the game that it played most.")
    notes += ["The dates or the logs cover only part of some periods."] * (not groups["whole"].all())
    notes += cube.rows.notes({"sessions", *names, *(name for name, values in where.among.items() if values)})
    return Exploration(what, breakdowns, where, groups, overall.iloc[0], notes, cube.sessions.simulated)


def count(cube: Cube, chosen: Filter) -> tuple[int, int]:
    """How many sessions pass, and how many more would if weak ones counted."""
    sql = f"SELECT count(*) FILTER ({chosen.sql(cube)}), count(*) FILTER ({replace(chosen, weak=True).sql(cube)})"
    passed, with_weak = map(int, cube.query(f"{sql} FROM sessions").iloc[0])
    return passed, with_weak - passed


def outside_sessions(cube: Cube) -> list[str]:
    """What a total of money lacks against the logs, if anything."""
    staked = cube.sessions.summary["orphan_wagered_cents"] / 100
    return [f"In all the logs, another {wording.amount(staked, '$')} was staked outside any session."] * (staked > 0)


def days_of(cube: Cube) -> list[date]:
    """The days on which any session starts."""
    return [date.fromisoformat(day) for day in values_of(cube, breakdown(cube, "day"))]


def _apart(one: pd.Series, other: pd.Series) -> bool:
    return bool(one["low"] > other["high"] or other["low"] > one["high"])


def _least_of_the_highest(top: pd.Series, groups: int) -> float:
    """The low end of its interval, widened by Bonferroni's rule since it was picked from so many."""
    from scipy.special import stdtrit

    wider = stdtrit(top["people"] - 1, 1 - 0.025 / groups) / stdtrit(top["people"] - 1, 0.975)
    value, low = top["value"], top["low"]
    return value * (low / value) ** wider if low > 0 else value - (value - low) * wider


def _arranged(cube: Cube, what: Measure, by: Sequence[Breakdown], groups: pd.DataFrame, chosen: Filter) -> pd.DataFrame:
    """In the breakdowns' own order where they have one, and else from the highest."""
    for place, one in enumerate(by):
        if one.period:
            days = [day for day in days_of(cube) if (chosen.first_day or day) <= day <= (chosen.last_day or day)]
            covered = pd.PeriodIndex(days, freq=one.period[0].upper()).value_counts()
            whole = {
                str(period.start_time.date())
                for period, n in covered.items()
                if n > (period.end_time - period.start_time).days
            }
            groups["whole"] &= groups[str(place)].isin(whole)
    if not by or not (all(one.ordered for one in by) or any(one.period for one in by)):
        return groups.sort_values("value", ascending=False, kind="stable", ignore_index=True)
    ranks = {
        str(place): {value: rank for rank, value in enumerate(values_of(cube, one))} for place, one in enumerate(by)
    }
    return groups.sort_values(list(ranks), key=lambda texts: texts.map(ranks[str(texts.name)]), ignore_index=True)
