"""The first page of the monthly pack: what changed, under the protection of the partner's page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from egm_core.periods.changes import Change
from egm_core.periods.days import Calendar
from egm_core.periods.months import PERSONA, Months, compare
from egm_core.personae import privacy
from egm_core.personae.narrowing import Narrowing
from egm_core.personae.partner_page import PartnerPage
from egm_core.sql.cube import cube_of
from egm_core.sql.measures import Measure
from egm_core.steps.months import daily_sums, labels_of, watched_measures
from egm_core.steps.partners import counted_sessions, load_partner_page, partner_choices, weak_sessions
from egm_core.store.query import query
from egm_core.store.workspace import Workspace

# One win can be most of a month's loss, and a night's play that of a few people, so neither is shown.
SHOWN = ("sessions", "wagered", "mean:mean_stake", "mean:duration")
MOST_MOVERS = 5
LEFT_OUT = "Stakes and lengths leave out a venue's play where it is a few sessions, or mostly one person's."

# The weak sessions whose stakes count. Each is over, comes out with released play of its venue, and is by someone who
# staked at most half of that day's money there. So neither a month nor the step between two nights shows one person's.
# Stakes that are left out cover nobody, so each person is held against the kept play and those who staked no more.
COVERED = f"""
WITH kept AS (
    SELECT coalesce(venue_id::VARCHAR, '') AS venue, player_id::VARCHAR AS person, day, start, wagered
    FROM counted WHERE released
), ended AS (
    SELECT venue, coalesce(player_id::VARCHAR, chr(9) || session_id) AS person, day, wagered
    FROM weak JOIN (SELECT venue, max(start) AS last FROM kept GROUP BY ALL) ON venue = coalesce(venue_id::VARCHAR, '')
    WHERE weak.end <= last AND weak_reason::VARCHAR <> 'unfinished'
), play AS (
    SELECT venue, day, person, sum(wagered) AS own, sum(if(is_weak, wagered, 0)) AS weakly
    FROM (FROM (FROM kept SEMI JOIN ended USING (venue, day)) UNION ALL BY NAME SELECT *, true AS is_weak FROM ended)
    GROUP BY ALL
), held AS (
    SELECT *, sum(own - weakly) OVER (PARTITION BY venue, day) + sum(weakly) OVER (PARTITION BY venue, day ORDER BY own)
        AS cover
    FROM play
), modest AS (
    FROM held QUALIFY own <= max(if(own <= {privacy.LARGEST_SHARE} * cover, own, 0)) OVER (PARTITION BY venue, day)
)
SELECT venue AS venue_id, day, person, wagered FROM ended SEMI JOIN modest USING (venue, day, person)
"""


@dataclass(frozen=True)
class Rounded(Change):
    """Its figures are too rough to give the change, which is kept beside them."""

    step: str = ""

    @property
    def by(self) -> str:
        return self.step

    @property
    def sentence(self) -> str:
        return (
            f"{self.subject} {'rose' if self.by.startswith('+') else 'fell'} to about {self.amounts()[1]} ({self.by})."
        )


@dataclass(frozen=True)
class Pack:
    """Only protected figures."""

    names: tuple[str, str]  # of the month before, and of this one
    headline: list[Change]
    shares: list[Change]  # of the personae; NaN where hidden
    movers: list[Change]
    why_no_movers: str
    notes: list[str]


def monthly_pack(workspace: Workspace, page: PartnerPage, calendar: Calendar) -> Pack:
    """For a partner's page that is narrowed to a month."""
    narrowing, month, choices = page.narrowing, str(page.narrowing.month), partner_choices(workspace)
    watched = watched_measures(cube_of(workspace), [persona.name for persona in page.personae])
    watched = {name: one for name, one in watched.items() if name in SHOWN or name.startswith(PERSONA)}
    periods = pd.Period(month) - 1, pd.Period(month)
    daily, both, covered, whole = _counted(workspace, narrowing, watched, periods)
    months = compare(daily, labels_of(watched), calendar, month, narrowing.venues, choices.venues)

    @cache
    def sides(venue: str | None) -> list[tuple[PartnerPage, pd.DataFrame]]:
        """The protected page of each month, with its sessions and whether each is `compared`."""
        place = venue or narrowing.place
        where = {"group" if venue is None and place in choices.groups else "venue": place}
        found = []
        for period, own in zip(periods, both, strict=True):
            own = own[own["venue_id"] == venue] if venue else own
            own = own.assign(compared=own["venue_id"].astype("str").fillna("").isin(months.venues))
            found.append((load_partner_page(workspace, month=str(period), exact=False, **where), own))
        return found

    def one_persons(side: int, venue: str | None) -> bool:
        """Whether the month's money is mostly one person's once the weak sessions are added."""
        kept, weak = sides(venue)[side][1], covered[covered["day"].dt.to_period("M") == periods[side]]
        kept = kept[kept["compared"]]
        weak = weak[weak["venue_id"].isin([venue] if venue else months.venues)]
        person = privacy.people(pd.concat([kept["player_id"].astype("str"), weak["person"]]))
        return privacy.dominated(pd.concat([kept["wagered"], weak["wagered"]]), pd.Series(person))

    def protected(change: Change) -> Change:
        before, now = (
            np.nan
            if change.name == "wagered" and one_persons(side, change.venue)
            else _protected(change.name, value, months.days[side], *sides(change.venue)[side])
            for side, value in enumerate((change.before, change.now))
        )
        shown = replace(change, before=before, now=now)
        # The change in a count must follow from rounded counts, and rounding may leave nothing of it.
        source = shown if change.name == "sessions" or change.unit == "share" or np.isnan(before + now) else change
        real = change.real and (source.now - source.before) * (change.now - change.before) > 0
        return Rounded(change.name, change.label, change.unit, change.venue, before, now, bool(real), source.by)

    overall = [protected(change) for change in months.overall.values()]
    named = (change for change in months.movers if change.venue is None or change.venue in choices.venues)
    movers = list(islice((change for change in map(protected, named) if change.real), MOST_MOVERS))
    return Pack(
        months.names,
        [one for one in overall if one.name in SHOWN and not np.isnan(one.now)],
        [one for one in overall if one.name not in SHOWN],
        movers,
        _why_no_movers(months, all(side.personae for side, _ in sides(None))),
        months.notes + [LEFT_OUT] * (not whole),
    )


def _counted(
    workspace: Workspace, narrowing: Narrowing, watched: Mapping[str, Measure], periods: Sequence[pd.Period]
) -> tuple[pd.DataFrame, list[pd.DataFrame], pd.DataFrame, bool]:
    """The `daily_sums` to show, the page's sessions by period, the weak ones `COVERED`, and whether that is all."""
    sessions, weak = counted_sessions(workspace), weak_sessions(workspace)
    weak = weak[weak["day"].between(periods[0].start_time, periods[-1].end_time)]
    if narrowing.place:
        sessions = sessions[sessions["released"] & sessions["venue_id"].isin(narrowing.venues)]
        weak = weak[weak["venue_id"].isin(narrowing.venues)]
    # Rounding does not cover one person's money, which all venues less each venue would leave.
    sessions = sessions.assign(**sessions[["wagered", "mean_stake", "duration"]].where(sessions["released"], axis=0))
    as_text = "venue_id::VARCHAR AS venue_id, persona::VARCHAR AS persona"
    view = f"WITH sessions AS (SELECT * REPLACE ({as_text}), NULL AS weak_reason FROM counted"
    view += " UNION ALL BY NAME SELECT venue_id::VARCHAR AS venue_id, day, wagered, 'weak' AS weak_reason FROM covered)"
    covered = query(COVERED, counted=sessions, weak=weak)
    daily = daily_sums(lambda sql: query(f"{view} {sql}", counted=sessions, covered=covered), watched)
    both = [sessions[sessions["day"].between(period.start_time, period.end_time)] for period in periods]
    return daily, both, covered, len(covered) == len(weak) and all(own["released"].all() for own in both)


def _protected(name: str, value: float, days: int, page: PartnerPage, sessions: pd.DataFrame) -> float:
    """A figure is shown only where the partner's page has something to show, and no more exactly than there."""
    if not page.personae or np.isnan(value):
        return np.nan
    if name.startswith(PERSONA):
        shares = {page.groups[card.group].name: card.session_share for card in page.overview.cards}
        return shares.get(name.removeprefix(PERSONA), np.nan)
    if name == "sessions":
        # The page leaves some sessions out of its total where their number must not be had by subtraction.
        if len(sessions) - page.overview.sessions > privacy.SMALLEST * (len(page.overview.cards) + 2) / 2:
            return np.nan
        # Its total, less this figure, would leave the venues that are not compared.
        if privacy.exposed(sessions["compared"].to_numpy(int), sessions["person"].to_numpy(), 2).any():
            return np.nan
        return privacy.roughly(float(privacy.rounded(np.array(round(value * days)))) / days, 3)
    own = sessions[sessions["compared"]]
    return np.nan if privacy.dominated(own[name.removeprefix("mean:")], own["person"]) else privacy.roughly(value)


def _why_no_movers(months: Months, shown: bool) -> str:
    if months.days[0] and not shown:
        return "There is too little play in one of the months to compare them."
    return "No change that can be shown is larger than chance would explain." if months.movers else months.why_no_movers
