"""Filter a set of sessions for a look at their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from egm_core.results.sessions import Sessions
from egm_core.sessions import features
from egm_core.sql.model import Model
from egm_core.sql.rows import Rows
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


def choices(workspace: Workspace, sessions: Sessions) -> Choices:
    """What a filter of these sessions can choose from. There must be at least one session."""
    found = Model(Rows(workspace, sessions), ["venue_id", "machine_id"]).table(
        """
        SELECT min(start)::DATE AS first_day, max(start)::DATE AS last_day,
               list_sort(list_distinct(list(DISTINCT venue_id))) AS venues,
               list_sort(list_distinct(list(DISTINCT machine_id))) AS machines
        FROM sessions
        """
    )
    return Choices(**found.to_pylist()[0])


def select(workspace: Workspace, sessions: Sessions, names: Sequence[str], chosen: Filter) -> pd.DataFrame:
    """These features of the sessions that pass the filter, with a column `weak`."""
    features.require(names, sessions.summary["traits"])
    conditions = {  # on `start`, since working out a million local days is slow
        "start >= ?::DATE::TIMESTAMPTZ": chosen.first_day,
        "start < (?::DATE + 1)::TIMESTAMPTZ": chosen.last_day,
        "venue_id IN (SELECT unnest(?))": list(chosen.venues),
        "machine_id IN (SELECT unnest(?))": list(chosen.machines),
    }
    used = {condition: value for condition, value in conditions.items() if value}
    ids = [name for name, some in (("venue_id", chosen.venues), ("machine_id", chosen.machines)) if some]
    found = Model(Rows(workspace, sessions), [*names, *ids, "weak_reason"]).table(
        f"SELECT {', '.join(dict.fromkeys(names))}, weak_reason IS NOT NULL AS weak"
        f" FROM sessions WHERE {' AND '.join(['if(weak_reason IS NULL, ?, ?)', *used])}",
        [chosen.kept, chosen.weak, *used.values()],
    )
    return found.to_pandas()
