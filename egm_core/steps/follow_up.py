"""Did approaching players help?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.outreach import clock, contacts
from egm_core.outreach.breaches import Timeline
from egm_core.parameters import Parameter
from egm_core.results.freshness import notice
from egm_core.results.spells import days_of_play, spells_of
from egm_core.risk.play import HOUR
from egm_core.sessions.features import NEEDS
from egm_core.steps.alerts import sessions_for
from egm_core.steps.contacts import contacts_by_player
from egm_core.store.workspace import Workspace

# name -> label, unit, and what the logs must have
MEASURES = {
    "wagered": ("Money staked", "$", ""),
    "net_loss": ("Money lost", "$", "wins"),
    "won": ("Money won", "$", "wins"),
    "cash_in": ("Money put in", "$", "cash"),
    "duration": ("Time played", "s", ""),
    "hours": ("Hours played", "", ""),
    "night_hours": ("Hours at night", "", ""),
    "sessions": ("Sessions", "", ""),
    "bets": ("Bets", "", ""),
    "cash_ins": ("Cash-ins", "", "cash"),
    "refills": ("Refills", "", "cash"),
}
MEASURE = Parameter(
    "measure", "Measure", str, "wagered", "The weekly total to compare.",
    choices={name: label for name, (label, _, _) in MEASURES.items()},
)  # fmt: skip
WEEKS = Parameter("weeks", "Weeks after", int, 4, "How many weeks after each contact to look at.", 1, 52)
WELL_BALANCED = 0.25
_LEFT_OUT = {
    "excluded": "they had excluded themselves by the day of the contact",
    "too_early": "the logs have less than two weeks before the contact",
    "too_late": "the weeks after are not all in the logs yet",
    "no_play": "they have no carded play in the weeks before",
    "unlike": "nobody who was not approached played like them",
}
NOT_RANDOM = "An approach is not randomised: staff may have gone by something that the logs do not show."


@dataclass(frozen=True)
class FollowUp:
    """Figures are of a player's weekly total, in the measure's own units."""

    measure: str
    weeks: int
    effect: float
    low: float
    high: float
    before: float  # in the week up to the contact
    after: float
    players: int
    controls: int
    left_out: dict[str, int]
    balance: pd.DataFrame
    weekly: pd.DataFrame
    notes: list[str]
    simulated: bool

    def amount(self, value: float) -> str:
        return wording.amount(value, MEASURES[self.measure][1])

    def balance_table(self) -> pd.DataFrame:
        """The balance in words. A gap is in standard deviations of the approached players."""
        units = [MEASURES[self.measure][1]] * 3 + ["$", ""]
        sides = {"approached": "Approached", "matched": "Matched players", "everyone": "All other players"}
        cells = {title: list(map(wording.amount, self.balance[side], units)) for side, title in sides.items()}
        gaps = [f"{gap:+.2f}" for gap in self.balance["gap"]]
        table = pd.DataFrame({"Before the contact": self.balance.index, **cells, "Standardised gap": gaps})
        return table.drop(3) if self.measure == "wagered" else table  # that row would repeat the one above

    @property
    def finding(self) -> str:
        label, span = MEASURES[self.measure][0].lower(), f"{self.amount(self.low)} to {self.amount(self.high)}"
        change = (
            f"no clear change in {label}"
            if self.low <= 0 <= self.high
            else f"a {'fall' if self.effect < 0 else 'rise'} in {label}"
        )
        return (
            f"In the {wording.count(self.weeks, 'week')} after a contact, there is {change} against matched players: "
            f"{self.amount(self.effect)} a week (95% interval {span})."
        )

    @property
    def why_they_differ(self) -> str:
        before, after, plain = self.amount(self.before), self.amount(self.after), self.after - self.before
        return (
            f"The {self.players:,} approached players went from {before} in the week up to the contact to {after} a "
            f"week, a plain change of {self.amount(plain)}. Going by players like them, it would have been "
            f"{self.amount(plain - self.effect)} anyway. Where people are approached after a heavy week, the plain "
            "figure flatters, since play falls back from a peak by itself."
        )


def evaluate_contacts(workspace: Workspace, measure: str | None = None, weeks: int | None = None) -> FollowUp:
    """The change in a player's weekly total over the `weeks` after their first contact, against matched players."""
    from scipy import sparse

    from egm_core.outreach import matching

    measure, weeks, sessions = MEASURE.check(measure), WEEKS.check(weeks), sessions_for(workspace)
    if (needs := MEASURES[measure][2]) and needs not in sessions.summary["traits"]:
        raise UserError(f"{MEASURES[measure][0]} cannot be computed: the logs have no {NEEDS[needs]}.")
    if contacts.approaches(recorded := contacts_by_player(workspace)).empty:
        raise UserError("No approach is recorded yet.", command="egm contacts import FILE", page="contacts")
    opening, closing = days_of_play(workspace, sessions)
    first = [_first_days(part(recorded)) for part in (contacts.approaches, contacts.exclusions)]
    opening = max(opening, int(first[0].min()) - 7 * matching.MOST_BEFORE)
    timeline = Timeline(spells_of(workspace, sessions, opening), "player_id", workspace.time_zone)
    spells = timeline.spells.assign(outcome=_outcome(timeline, measure), played=timeline.spells["plays"] > 0)
    spells = spells[spells["day"] >= opening]
    players = pd.Index(spells["player_id"].unique()).union(first[0].index)
    cells = players.get_indexer(spells["player_id"]), spells["day"].to_numpy() - opening
    shape = len(players), max(closing - opening + 1, 0)
    daily = {
        name: sparse.csc_array((spells[name].to_numpy(float), cells), shape)
        for name in ("outcome", "wagered", "played")
    }
    daily["played"] = daily["played"].sign()
    contact, excluded = ((days - opening).reindex(players, fill_value=matching.NEVER).to_numpy() for days in first)
    matched = matching.match(daily, contact, excluded, weeks)
    notes = [
        f"Left out: {wording.count(n, 'player')}, since {_LEFT_OUT[why]}." for why, n in matched.left_out.items() if n
    ]
    if (count := int(matched.rows["treated"].sum())) < matching.LEAST_MATCHED:
        cause = f"It takes {matching.LEAST_MATCHED} approached players, and {count} can be compared."
        raise UserError(" ".join([cause, *notes]), "Wait for more contacts and logs, or look at fewer weeks.")
    balance, ours = matching.balance(matched), matched.rows[matched.rows["treated"]]
    if later := matched.rows.query("~treated and exposed > 0")["player"].nunique():
        notes.append(f"Of the matched players, {later:,} were approached later. The figure allows for that.")
    if balance["gap"].abs().max() > WELL_BALANCED:
        notes.append("The matched players were not quite alike, so the figure leans on a regression.")
    notes += [behind.text] if (behind := notice(workspace, sessions)) else []
    return FollowUp(
        measure, weeks, *matching.estimate(matched.rows), ours[matching.COVARIATES[0]].mean(), ours["after"].mean(),
        count, matched.rows["player"][~matched.rows["treated"]].nunique(), matched.left_out, balance,
        matched.weekly, [*notes, NOT_RANDOM], sessions.simulated,
    )  # fmt: skip


def _first_days(recorded: pd.DataFrame) -> pd.Series:
    first = recorded.groupby("player_id")["date"].min()
    return pd.Series([clock.number(day.date()) for day in first], first.index, np.int64)


def _outcome(timeline: Timeline, measure: str) -> np.ndarray:
    if measure == "sessions":
        spells = timeline.spells
        return (~spells.duplicated(["player_id", "session_id"]) & (spells["session_id"] > 0)).to_numpy()
    return timeline.values("hours")[0] * HOUR if measure == "duration" else timeline.values(measure)[0]
