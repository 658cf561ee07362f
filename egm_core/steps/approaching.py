"""The week's list of whom to approach, on screen and to print."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from egm_core import wording
from egm_core.charts import document
from egm_core.errors import UserError
from egm_core.origins import SIMULATED
from egm_core.outreach import clock, listing
from egm_core.outreach.rules import PAST_DAYS
from egm_core.parameters import Parameter
from egm_core.results.risk import Scores, current_links, latest_scores, read_frame
from egm_core.results.spells import days_of_play, spells_of
from egm_core.risk.play import owners
from egm_core.risk.scoring import FLAGGED
from egm_core.spreadsheets import write_table
from egm_core.steps.alerts import Day, find_alerts, saved_rules, sessions_for
from egm_core.steps.contacts import contacts_by_player
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

SIZE = Parameter("size", "People a venue", int, 10, "How many each venue's staff can approach in a week.", 1, 1_000)
FRESH_SCORES = 35  # days
TITLES = {
    "player_id": "Player", "reasons": "Why", "new": "New this week", "last_visit": "Last visit",
    "usual_hours": "Usual hours", "last_contact": "Last approached",
}  # fmt: skip
CAUTION = "These are facts about play, and no diagnosis. Someone who is not listed may still need help."


@dataclass(frozen=True)
class WeekList:
    table: pd.DataFrame  # every candidate, by `venue` and `status`
    first: date
    last: date
    uncarded: dict[str, int]  # by venue, the alerts on sessions of no known player
    notes: list[str]
    origins: frozenset[str]

    @property
    def venues(self) -> list[str]:
        return sorted({*self.table["venue"], *self.uncarded})

    @property
    def listed(self) -> pd.DataFrame:
        return self.table[self.table["status"] != listing.WAITING]

    def pressing(self, venue: str) -> int:
        """How many of its players need something done."""
        rows = self.table[self.table["venue"] == venue]
        return int(rows["status"].isin([listing.EXCLUDED, listing.APPROACH]).sum())

    def chosen(self, venue: str | None) -> list[str]:
        """That venue, or else all."""
        if venue is not None and venue not in self.venues:
            there = ", ".join(self.venues) or "no venue"
            raise UserError(f"Nobody is listed at {venue}.", f"There are lists for: {there}.")
        return self.venues if venue is None else [venue]

    def sections(self, venue: str) -> dict[str, pd.DataFrame]:
        """A venue's players under each status, as they are shown."""
        rows = self.listed[self.listed["venue"] == venue]
        return {
            str(status): part[list(TITLES)].fillna("").rename(columns=TITLES) for status, part in rows.groupby("status")
        }

    def remarks(self, venue: str) -> list[str]:
        waiting = int(((self.table["venue"] == venue) & (self.table["status"] == listing.WAITING)).sum())
        said = ["Nobody is due for an approach."] * (not self.pressing(venue))
        said += [f"{wording.count(waiting, 'more player')} did not fit on the list."] * bool(waiting)
        uncarded = self.uncarded.get(venue, 0)
        return said + [f"Alerts on sessions with no known player: {uncarded:,}."] * bool(uncarded)

    def html(self, venue: str | None = None) -> str:
        """A page for each venue, or for one."""
        title = f"Whom to approach: play from {self.first} to {self.last}"
        return document.render(
            "approach.html", title=title, origins=self.origins, week=self, venues=self.chosen(venue), caution=CAUTION
        )


def whom_to_approach(workspace: Workspace, *, size: int | None = None, last: Day = None) -> WeekList:
    """From the alerts of the seven days up to `last`, by default the logs' last, and from the latest risk scores."""
    size, sessions, rules = SIZE.check(size), sessions_for(workspace), saved_rules(workspace)
    now = find_alerts(workspace, last=last)
    days, eve = (clock.number(now.first), clock.number(now.last)), now.first - timedelta(1)
    earlier = (
        now.table[:0] if days[0] <= days_of_play(workspace, sessions)[0] else find_alerts(workspace, last=eve).table
    )
    spells = spells_of(workspace, sessions, clock.monday(days[0]) - PAST_DAYS)
    scores, notes = _scores(workspace, now.last)
    flagged = _flagged(workspace, scores, spells, now.last)
    found = listing.candidates(now.table, rules, flagged, earlier)
    table = listing.week_list(found, spells, contacts_by_player(workspace), days, size, workspace.time_zone)
    table["last_visit"] = table["last_visit"].fillna(table["player_id"].map(flagged["last_visit"]).astype("str"))
    uncarded = now.table["venue_id"][now.table["player_id"].isna()].fillna(listing.NO_VENUE).value_counts().to_dict()
    origins = sessions.origins.union(scores.origins if scores and len(flagged) else ())
    return WeekList(table, now.first, now.last, uncarded, now.notes + notes, origins)


def write_week_list(week: WeekList, out: str | Path, venue: str | None = None) -> None:
    """As HTML to print, or as a table in the format of the extension."""
    if Path(out).suffix.lower() in (".html", ".htm"):
        document.save(week.html(venue), out)
    else:
        write_table(download(week, venue), Path(out))


def download(week: WeekList, venue: str | None = None) -> pd.DataFrame:
    rows = week.listed[week.listed["venue"].isin(week.chosen(venue))]
    return rows.assign(week_to=week.last, simulated=SIMULATED in week.origins)


def _scores(workspace: Workspace, last: date) -> tuple[Scores | None, list[str]]:
    """The latest model's scores if they are of about that day, or else why there are none."""
    model = workspace.latest(kinds.RISK_MODEL)
    if model is None or model.params["source"] == "table":
        return None, []
    if (scores := latest_scores(workspace, model)) is None:
        return None, ["The latest risk model has not scored the players yet, so nobody is listed for a flag."]
    if not -7 <= (last - date.fromisoformat(scores.summary["date"])).days <= FRESH_SCORES:
        return None, [f"The risk scores are of {scores.summary['date']}, so they are not used for this week."]
    return scores, []


def _flagged(workspace: Workspace, scores: Scores | None, spells: pd.DataFrame, last: date) -> pd.DataFrame:
    """The flagged players who have played lately: by the scores' own record, or by the logs, which may be newer."""
    if scores is None:
        return pd.DataFrame({"score": 0.0, "reasons": "", "new": False, "last_visit": ""}, [""])[:0]
    players = read_frame(scores, "scores").loc[lambda rows: rows["status"] == FLAGGED]
    players.index = pd.Index(owners(players.index.to_series(), current_links(workspace)))  # some may be linked since
    played, lately = players["last_played"].dt.tz_convert(workspace.time_zone), last - timedelta(listing.LATELY_DAYS)
    seen = spells["player_id"][spells["day"].between(clock.number(lately) + 1, clock.number(last))].unique()
    recent = (played.dt.tz_localize(None).dt.normalize() > pd.Timestamp(lately)) | players.index.isin(seen)
    players = players.assign(new=players["months_flagged"] == 0, last_visit=played.dt.strftime("%a %Y-%m-%d"))[recent]
    return players[~players.index.duplicated()]
