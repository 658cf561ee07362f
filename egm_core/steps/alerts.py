"""Save rules, and find the play that breaks them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import pandas as pd

from egm_core import wording
from egm_core.currency import shown_as
from egm_core.errors import UserError
from egm_core.outreach import clock
from egm_core.outreach.breaches import breaches
from egm_core.outreach.rules import EXAMPLES, PAST_DAYS, Rule
from egm_core.results.currency import currency_of
from egm_core.results.freshness import notice
from egm_core.results.official import official_sessions
from egm_core.results.sessions import Sessions
from egm_core.results.spells import days_of_play, spells_of
from egm_core.steps.subsets import name_among
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "rules"
MOST_RULES, PREVIEW_WEEKS = 50, 8
Day = date | str | None


@dataclass(frozen=True)
class Alerts:
    table: pd.DataFrame  # a row an alert, the latest first
    first: date
    last: date
    notes: list[str]
    simulated: bool

    @property
    def finding(self) -> str:
        players, uncarded = self.table["player_id"].nunique(), int(self.table["player_id"].isna().sum())
        carded = len(self.table) - uncarded
        parts = [f"{carded:,} for {wording.count(players, 'player')}"] * bool(carded)
        parts += [f"{uncarded:,} on sessions with no known player"] * bool(uncarded)
        who = f": {', and '.join(parts)}" if parts else ""
        return f"{wording.count(len(self.table), 'alert')} from {self.first} to {self.last}{who}."


def saved_rules(workspace: Workspace) -> dict[str, Rule]:
    return {name: Rule(**values) for name, values in workspace.saved(TOPIC).items()}


def add_rule(
    workspace: Workspace, name: str, measure: str, over: str, above: float, times: float | None = None, *,
    seen: Mapping[str, Any] | None = None,
) -> Rule:  # fmt: skip
    """Save a rule, or change one: `measure` is above `above` over a session, a day or a week.

    With `times`, it must also be so many times the player's usual. Hours are in hours, and money in currency units.
    `seen` is as for `Workspace.save`.
    """
    rule, saved = Rule(measure, over, above, times), saved_rules(workspace)
    if (name := name_among(name, saved)) not in saved and len(saved) >= MOST_RULES:
        raise UserError(f"There can be {MOST_RULES} rules at most.", "Remove one.")
    if (sessions := official_sessions(workspace)) and (why := rule.why_not(sessions.summary["traits"])):
        raise UserError(f"That rule cannot be checked: {why}.")
    workspace.save(TOPIC, name, asdict(rule), seen=seen)
    return rule


def add_example_rules(workspace: Workspace) -> dict[str, Rule]:
    """Add those examples that the logs allow, and whose names are free."""
    traits, saved = sessions_for(workspace).summary["traits"], saved_rules(workspace)
    new = [name for name, rule in EXAMPLES.items() if name_among(name, saved) not in saved and not rule.why_not(traits)]
    return {name: add_rule(workspace, name, **asdict(EXAMPLES[name])) for name in new}


def remove_rule(workspace: Workspace, name: str) -> None:
    if (name := name_among(name, saved := saved_rules(workspace))) not in saved:
        raise UserError(f"There is no rule “{name}”.", f"The rules are: {', '.join(saved) or 'none yet'}.")
    workspace.save(TOPIC, name, None)


def when(alerts: pd.DataFrame) -> pd.Series:
    """Each alert's day for a reader. That of a week is its Monday, which may lie before the days asked for."""
    days = alerts["day"].astype("str")
    return days.mask(alerts["over"] == "week", "Week of " + days)


def find_alerts(
    workspace: Workspace, *, first: Day = None, last: Day = None, rules: Mapping[str, Rule] | None = None
) -> Alerts:
    """The play that breaks the saved rules, from day `first` to day `last`: by default in the logs' last seven days.

    A day of play runs from 06:00. A week is judged from its Monday up to `last`, if it has play in those days.
    """
    sessions, zone, notes = sessions_for(workspace), workspace.time_zone, []
    rules = saved_rules(workspace) if rules is None else rules
    opening, closing = days_of_play(workspace, sessions)
    until = closing if last is None else day_number(last)
    since = max(until - 6, min(opening, until)) if first is None else day_number(first)
    if since > until or until < opening or since > closing:
        covered = f"The logs run from {clock.dated(opening)} to {clock.dated(closing)}."
        raise UserError(f"There is no play from {clock.dated(since)} to {clock.dated(until)}.", covered)
    if not rules:
        notes.append("No rule is saved yet, so nothing was checked.")
    reasons = {name: rule.why_not(sessions.summary["traits"]) for name, rule in rules.items()}
    notes += [f"“{name}” was not checked: {why}." for name, why in reasons.items() if why]
    notes += [behind.text] if (behind := notice(workspace, sessions)) else []
    rules = {name: rule for name, rule in rules.items() if not reasons[name]}
    spells = spells_of(workspace, sessions, clock.monday(since) - looking_back(rules))
    found = breaches(spells, rules, zone, since - (since == opening), until)  # with the log's first small hours
    found = found.sort_values("start", ascending=False, kind="stable")
    with shown_as(currency_of(workspace).sign):
        said = [rules[name].reason(*values) for name, *values in found[["rule", "value", "usual"]].to_numpy()]
    table = found.assign(
        day=list(map(clock.dated, found["day"])),
        start=pd.to_datetime(found["start"].astype(float).round(3), unit="s", utc=True).dt.tz_convert(zone),
        session_id=found["session_id"].astype("Int64"),
        reason=said,
        simulated=sessions.simulated,
    )
    return Alerts(table.reset_index(drop=True), clock.dated(since), clock.dated(until), notes, sessions.simulated)


def preview_rule(workspace: Workspace, rule: Rule) -> tuple[pd.Series, str]:
    """The alerts that it would have raised in each of the last weeks, by their Mondays, and that in a sentence."""
    sessions = sessions_for(workspace)
    if why := rule.why_not(sessions.summary["traits"]):
        raise UserError(f"That rule cannot be checked: {why}.")
    opening, closing = days_of_play(workspace, sessions)
    ready = opening + (0 if not rule.times else 21 if rule.over == "week" else 7)  # before that, nobody has a usual
    mondays = list(range(clock.monday(ready + 6), clock.monday(closing + 1), 7))[-PREVIEW_WEEKS:]
    span = (mondays[0], mondays[-1] + 6) if mondays else (opening, closing)
    table = find_alerts(workspace, first=clock.dated(span[0]), last=clock.dated(span[1]), rules={"": rule}).table
    weeks = pd.Series([clock.monday(clock.number(day)) for day in table["day"]], dtype=int).value_counts()
    weeks = weeks.reindex(mondays, fill_value=0).rename(clock.dated)
    if not mondays:
        alerts, days = wording.count(len(table), "alert"), wording.count(closing - opening + 1, "day")
        return weeks, f"It would have raised {alerts} in {days}. The logs are too short for a weekly figure."
    basis = wording.count(len(weeks), "whole week")
    spread = f" (from {weeks.min():,} to {weeks.max():,})" * bool(weeks.min() < weeks.max())
    return weeks, f"Alerts a week: {wording.figure(weeks.mean(), 2)}{spread}, over the last {basis}."


def looking_back(rules: Mapping[str, Rule]) -> int:
    """The days before a week that its alerts rest on."""
    return PAST_DAYS if any(rule.times for rule in rules.values()) else 2


def sessions_for(workspace: Workspace) -> Sessions:
    if (sessions := official_sessions(workspace)) is None:
        raise kinds.SESSIONS.missing()
    return sessions


def day_number(day: date | str) -> int:
    try:
        return clock.number(date.fromisoformat(str(day)[:10]))
    except ValueError:
        raise UserError(f"Write the date as year-month-day, such as 2025-12-31, not {day}.") from None
