"""Hold spells of play to rules."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np
import pandas as pd

from egm_core.outreach import clock
from egm_core.outreach.rules import BREAK_SECONDS, LEAST_PAST, PAST_DAYS, Rule
from egm_core.risk.play import DAY, HOUR

COLUMNS = ["rule", "over", "day", "player_id", "venue_id", "machine_id", "session_id", "start", "value", "usual"]
_APART = 2.0**33  # seconds between one subject's times and the next's, so that all lie on one line


class Timeline:
    """The spells of sessions (`session_id`) or of players (`player_id`), each subject's in order of time.

    A gap shorter than a break counts as play. Time that is spent on two machines at once counts once.
    """

    def __init__(self, spells: pd.DataFrame, subject: str, zone: str) -> None:
        spells = spells[spells["session_id"] > 0 if subject == "session_id" else spells[subject].notna()]
        codes = pd.factorize(spells[subject])[0]
        order = np.lexsort((spells["start"], codes))
        self.spells, self.subject, self.zone = spells.take(order).reset_index(drop=True), codes[order], zone
        start, end = self.spells["start"].to_numpy(), self.spells["end"].to_numpy()
        self.end = pd.Series(end).groupby(self.subject).cummax().to_numpy()
        self.resumes = (np.diff(self.subject, prepend=-1) > 0) | (start - np.roll(self.end, 1) >= BREAK_SECONDS)
        self.start = np.where(self.resumes, start, np.roll(self.end, 1))

    def values(self, measure: str) -> tuple[np.ndarray, str]:
        """A figure for each spell, and whether a period has their `sum` or their `max`."""
        if measure == "unbroken_hours":
            return (self.end - self.start[np.flatnonzero(self.resumes)][np.cumsum(self.resumes) - 1]) / HOUR, "max"
        if measure == "hours_in_24":
            return self._in_24 / HOUR, "max"
        if measure == "night_hours":
            return clock.night_seconds(self.start, self.end, self.zone) / HOUR, "sum"
        return (self.end - self.start) / HOUR if measure == "hours" else self.spells[measure].to_numpy(float), "sum"

    @cached_property
    def _in_24(self) -> np.ndarray:
        """The seconds played in the 24 hours up to each spell's end."""
        start, end = (self.subject * _APART + times for times in (self.start, self.end))
        played, opening = np.cumsum(self.end - self.start), end - DAY
        spell = np.searchsorted(end, opening, "right")
        return played - played[spell] + end[spell] - np.maximum(start[spell], opening)


def breaches(spells: pd.DataFrame, rules: Mapping[str, Rule], zone: str, first: int, last: int) -> pd.DataFrame:
    """A row for each session, or each player's day or week, that breaks a rule and was last played in these days.

    A week goes by its Monday, and is judged as it stood on day `last`.
    """

    @cache
    def timeline(of_sessions: bool) -> Timeline:
        if of_sessions:
            return Timeline(spells, "session_id", zone)
        return Timeline(spells[spells["day"] <= last], "player_id", zone)

    found = []
    for name, rule in rules.items():
        broken = _broken(timeline(rule.over == "session"), rule)
        found.append(broken[broken["last_day"].between(first, last)].assign(rule=name, over=rule.over))
    return pd.concat(found, ignore_index=True)[COLUMNS] if found else pd.DataFrame(columns=COLUMNS)


def _broken(timeline: Timeline, rule: Rule) -> pd.DataFrame:
    spells, (values, how) = timeline.spells, timeline.values(rule.measure)
    day = spells["day"].to_numpy()
    period = {"session": 0 * day, "day": day, "week": clock.monday(day)}[rule.over]
    key = timeline.subject * 100_000 + period
    group = np.cumsum(np.diff(key, prepend=-1) != 0) - 1
    first = np.flatnonzero(np.diff(group, prepend=-1))
    totals = (np.add if how == "sum" else np.maximum).reduceat(values, first).round(6)
    broken, usual = totals > rule.above, np.full(len(first), np.nan)
    if rule.times:
        since, sums = np.searchsorted(key[first], key[first] - PAST_DAYS), np.append(0, np.cumsum(totals))
        periods = np.arange(len(first)) - since
        usual = np.divide(sums[:-1] - sums[since], periods, out=usual, where=periods >= LEAST_PAST).round(6)
        broken &= totals >= (rule.times * usual).round(6)  # never, for a player who has no usual yet
    inside = spells.assign(group=group)[broken[group]]
    by_group = inside.groupby("group")
    found = pd.DataFrame({"value": totals, "usual": usual, "day": period[first]})[broken].assign(
        start=by_group["start"].min(), last_day=by_group["day"].last()
    )
    if rule.over != "session":
        return found.assign(
            player_id=by_group["player_id"].first(),
            venue_id=usual_venue(inside, "group"),
            machine_id=None,
            session_id=pd.NA,
        )
    # What two cards did in one session is put down to neither.
    card = by_group["player_id"].first().where(by_group["player_id"].nunique() == 1)
    return found.assign(
        day=found["last_day"], player_id=card, **by_group[["venue_id", "machine_id", "session_id"]].first()
    )


def usual_venue(spells: pd.DataFrame, by: str) -> pd.Series:
    """For each value of `by`, the venue with most of its plays."""
    plays = spells.groupby([by, "venue_id"])["plays"].sum().sort_values(ascending=False, kind="stable").reset_index()
    return plays.drop_duplicates(by).set_index(by)["venue_id"]
