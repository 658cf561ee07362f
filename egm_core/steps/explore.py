"""Filter a set of sessions for a look at their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from egm_core.results.sessions import read_sessions
from egm_core.sessions import features
from egm_core.store.query import query
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Filter:
    """Days are local, and both ends count. An empty list means all."""

    first_day: date | None = None
    last_day: date | None = None
    venues: Sequence[str] = ()
    machines: Sequence[str] = ()
    kept: bool = True
    weak: bool = False


@dataclass(frozen=True)
class Choices:
    first_day: date
    last_day: date
    venues: list[str]
    machines: list[str]


def choices(workspace: Workspace, sessions: AnyResult) -> Choices:
    """What a filter of these sessions can choose from. There must be at least one session."""
    found = query(
        """
        SELECT min(start) AS first, max(start) AS last,
               coalesce(list(DISTINCT venue_id) FILTER (venue_id IS NOT NULL), []) AS venues,
               coalesce(list(DISTINCT machine_id) FILTER (machine_id IS NOT NULL), []) AS machines
        FROM (SELECT min(start) AS start, venue_id, machine_id FROM sessions GROUP BY ALL
              UNION ALL SELECT max(start), NULL, NULL FROM sessions)
        """,
        sessions=read_sessions(sessions, ["start", "venue_id", "machine_id"], weak=True),
    ).iloc[0]
    first, last = (found[edge].tz_convert(workspace.time_zone).date() for edge in ("first", "last"))
    return Choices(first, last, sorted(found["venues"]), sorted(found["machines"]))


def select(workspace: Workspace, sessions: AnyResult, names: Sequence[str], chosen: Filter) -> pd.DataFrame:
    """These features of the sessions that pass the filter, with a column `weak`."""
    features.require(names, sessions.summary["traits"])
    conditions: dict[str, Any] = {
        "start >= timezone(?, ?::TIMESTAMP)": chosen.first_day and [workspace.time_zone, chosen.first_day],
        "start < timezone(?, ?::TIMESTAMP + INTERVAL 1 DAY)": chosen.last_day
        and [workspace.time_zone, chosen.last_day],
        "venue_id IN (SELECT unnest(?))": [list(chosen.venues)] if chosen.venues else None,
        "machine_id IN (SELECT unnest(?))": [list(chosen.machines)] if chosen.machines else None,
        "CASE WHEN weak THEN ? ELSE ? END": [chosen.weak, chosen.kept],
    }
    used = {condition: values for condition, values in conditions.items() if values}
    return query(
        f"SELECT {', '.join(dict.fromkeys(names))}, weak_reason IS NOT NULL AS weak"
        f" FROM sessions WHERE {' AND '.join(used)}",
        [value for values in used.values() for value in values],
        sessions=read_sessions(sessions, [*names, "start", "venue_id", "machine_id", "weak_reason"], weak=True),
    )
