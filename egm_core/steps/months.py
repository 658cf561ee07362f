"""What changed since last month, in exact figures. Partners get `steps.pack`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from egm_core.errors import UserError
from egm_core.periods.changes import FEWEST_DAYS
from egm_core.periods.days import Calendar
from egm_core.periods.months import BOTTOM, PERSONA, Months, compare, months_of
from egm_core.results.personae import current_personae
from egm_core.sql.cube import Cube, cube_of, named
from egm_core.sql.measures import Measure, measure, measures, numbers
from egm_core.steps.days import calendar_of
from egm_core.steps.explore import outside_sessions
from egm_core.store import kinds
from egm_core.store.query import quoted
from egm_core.store.workspace import Workspace

# Explore's measures, as they are called here
WATCHED = {
    "sessions": "Sessions a day",
    "wagered": "Money staked a day",
    "net_loss": "Money lost a day",
    "hours": "Hours played a day",
    "mean:mean_stake": "Mean stake",
    "mean:duration": "Mean session length",
    "loss_per_hour": "Loss an hour",
    "late_night": "Late-night share of sessions",
}


@dataclass(frozen=True)
class Changed:
    months: Months
    totals: pd.DataFrame  # a row for each total, with its `label` and `unit`, `before` and `now`
    simulated: bool
    notes: list[str]  # on the totals

    @property
    def table(self) -> pd.DataFrame:
        """Every comparison: `name`, `label`, `unit`, `venue` (missing for all), `before`, `now` and `real`."""
        return pd.DataFrame(self.months.changes)


def what_changed(workspace: Workspace, month: str | None = None) -> Changed:
    """The official sessions of a month, such as `2025-02`, against the month before.

    Totals of money, hours and players include weak sessions. The other figures are of the kept ones.

    By default it is the latest month with a week of logs. `months.movers` has the real changes, largest first.
    """
    cube, calendar = cube_of(workspace), calendar_of(workspace)
    if calendar is None:
        raise kinds.SESSIONS.missing()
    month = checked_month(calendar, month)
    watched = watched_measures(cube, [persona.name for persona in current_personae(workspace) if persona.playstyle])
    daily = cube.once("days", lambda: daily_sums(cube.query, watched))
    months = cube.once((calendar, month), lambda: compare(daily, labels_of(watched), calendar, month))
    totals = cube.once(("totals", month), lambda: _totals(cube, months.month))
    return Changed(months, totals, cube.sessions.simulated, outside_sessions(cube))


def checked_month(calendar: Calendar, month: str | None) -> str:
    logged = months_of(calendar)
    if month is None:
        return max([name for name, days in logged.items() if days >= FEWEST_DAYS] or logged)
    try:
        month = f"{pd.to_datetime(month, format='%Y-%m'):%Y-%m}"
    except ValueError:
        raise UserError(f"Write the month as year-month, such as {max(logged)}, not {month}.") from None
    if month not in logged:
        raise UserError(f"There are no logs of {month}.", f"They run from {min(logged)} to {max(logged)}.")
    return month


def watched_measures(cube: Cube, personae: Collection[str]) -> dict[str, Measure]:
    possible = {*measures(cube), *(f"mean:{name}" for name in numbers(cube))}
    return {name: measure(cube, name) for name in WATCHED if name in possible} | {
        PERSONA + name: Measure(f"Share of {name}", "share", f"(persona IS NOT DISTINCT FROM {quoted(name)})::INT", "1")
        for name in personae
    }


def labels_of(watched: Mapping[str, Measure]) -> dict[str, tuple[str, str]]:
    return {name: (WATCHED.get(name, one.label), one.unit) for name, one in watched.items()}


def daily_sums(query: Callable[[str], pd.DataFrame], watched: Mapping[str, Measure]) -> pd.DataFrame:
    sums = {name: f"sum({_part(one)})" for name, one in watched.items()} | {
        name + BOTTOM: f"sum(if({_part(one)} IS NULL, 0, {one.bottom}))" for name, one in watched.items() if one.bottom
    }
    found = query(
        f"SELECT coalesce(venue_id, ''), day::TIMESTAMP, {', '.join(f'{sql}::DOUBLE' for sql in sums.values())} "
        "FROM sessions GROUP BY 1, 2"
    )
    return found.set_axis(["venue", "day", *sums], axis=1)


def _part(one: Measure) -> str:
    return f"({one.top})" if one.counts_weak else f"if(weak_reason IS NULL, {one.top}, NULL)"


def _totals(cube: Cube, month: pd.Period) -> pd.DataFrame:
    totals = {name: one for name, one in measures(cube).items() if one.is_total and name != "won"}
    sums = ", ".join(
        f"{'count(DISTINCT player_id)' if one.form == 'people' else f'sum({_part(one)})'}::DOUBLE AS {named(name)}"
        for name, one in totals.items()
    )
    found = {
        side: cube.query(f"SELECT {sums} FROM sessions WHERE month = '{period}-01'").iloc[0]
        for side, period in {"before": month - 1, "now": month}.items()
    }
    described = {name: {"label": one.label, "unit": one.unit} for name, one in totals.items()}
    return pd.DataFrame(described).T.assign(**found)
