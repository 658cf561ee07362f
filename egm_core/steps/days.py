"""The workspace's days: which are missing, and which the user has accepted as closed or lost."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache

import pandas as pd

from egm_core.errors import UserError
from egm_core.periods.days import CLOSED, LOST, Calendar, calendar, spelled
from egm_core.results.days import daily_counts
from egm_core.results.ledger import imports_of
from egm_core.results.official import official_sessions
from egm_core.results.sessions import Sessions
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "days"
LIVE_DAYS = 3  # logs that came within so many days of their play are expected to go on coming
EARLY = pd.Timedelta(hours=4)  # by which one night's job may run sooner than the last


def calendar_of(
    workspace: Workspace, now: pd.Timestamp | None = None, sessions: Sessions | None = None
) -> Calendar | None:
    """The days of these or the official sessions, if there are any. Given the time `now`, also those overdue."""
    sessions = sessions or official_sessions(workspace)
    if sessions is None or not sessions.summary["sessions"]:
        return None
    accepted = tuple((text, entry.action) for entry in workspace.journal(TOPIC) for text in entry.payload["days"])
    found = _calendar(sessions, workspace.time_zone, accepted, None)
    due = now and _due(workspace, found.begun.index[-1], now)
    return _calendar(sessions, workspace.time_zone, accepted, due) if due else found


def accept_days(
    workspace: Workspace, *, closed: Iterable[str] = (), lost: Iterable[str] = (), expected: Iterable[str] = ()
) -> None:
    """Record that days without play were `closed`, or that their logs are `lost`. `expected` takes either back.

    Each is `2025-12-25`, `2025-12-24..2025-12-26`, `2025-12-24..` (until play resumes) or `sunday`, with `VENUE=` in
    front for one venue. Comparisons count a closed day as no play, and leave a lost one out.
    """
    given = {
        reason: [days] if isinstance(days, str) else list(days)
        for reason, days in {CLOSED: closed, LOST: lost, "expected": expected}.items()
    }
    for venue in {spelled(text)[0] for texts in given.values() for text in texts} - {None}:
        if (found := calendar_of(workspace)) is None or venue not in found.begun:
            raise UserError(f"No session is at a venue “{venue}”.", "Write its id as the logs do.")
    for reason, texts in given.items():
        standing = {text: entry.action for entry in workspace.journal(TOPIC) for text in entry.payload["days"]}
        if new := [text for text in texts if standing.get(text) != reason]:
            workspace.record(TOPIC, reason, {"days": new})


@lru_cache(maxsize=4)
def _calendar(sessions: Sessions, zone: str, accepted: tuple[tuple[str, str], ...], due: date | None) -> Calendar:
    return calendar(daily_counts(sessions, zone).reset_index(), accepted, due)


def _due(workspace: Workspace, last: pd.Timestamp, now: pd.Timestamp) -> date | None:
    """A further day for each that has passed since the last one came, unless old logs are being studied."""

    def day(time: pd.Timestamp) -> pd.Timestamp:
        return time.tz_convert(workspace.time_zone).tz_localize(None).normalize()

    imports = imports_of(workspace.get(kinds.LEDGER))
    reaching = [one for one in imports if day(pd.Timestamp(one.summary["last"], unit="us", tz="UTC")) >= last]
    came = max((pd.Timestamp(one.created) for one in reaching), default=None)
    if came is None or (day(came) - last).days > LIVE_DAYS:
        return None
    return min(last + (now - came + EARLY).floor("D"), day(now) - pd.Timedelta(days=1)).date()
