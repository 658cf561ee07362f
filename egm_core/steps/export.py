"""Write what a workspace holds as CSV, Parquet or xlsx. Money is in currency units and times are local."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from egm_core.errors import UserError
from egm_core.results import sessions as stored
from egm_core.results.freshness import notice
from egm_core.results.ledger import current_ledger
from egm_core.results.official import official_sessions
from egm_core.spreadsheets import check_fits, write_table
from egm_core.steps.accounts import rejects
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_profiles import personae_table
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def sessions_table(workspace: Workspace) -> pd.DataFrame:
    """Every session, weak ones too, with its features, cluster and persona."""
    result = _official(workspace)
    sessions = load_sessions(result, weak=True)
    labels = session_personae(workspace, result).labels.set_index("session_id").reindex(sessions["session_id"])
    for offset, name in enumerate(("cluster", "persona"), 1):
        sessions.insert(sessions.columns.get_loc("weak_reason") + offset, name, labels[name].array)
    return sessions.assign(
        **{edge: sessions[edge].dt.tz_convert(workspace.time_zone) for edge in ("start", "end")},
        simulated=result.simulated,
    )


def caveats(workspace: Workspace) -> list[str]:
    """What a reader of `sessions_table` should know."""
    result = _official(workspace)
    behind = notice(workspace, result)
    note = session_personae(workspace, result).note if workspace.latest(kinds.CLUSTERING) else None
    return [text for text in (behind and behind.text, note) if text]


def transactions(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """Every transaction once, by machine and time, as a log that can be imported again.

    `session_id` is empty for an orphan, and throughout if the log is newer than the sessions.
    """
    for table in stored.transactions(current_ledger(workspace), official_sessions(workspace), workspace.time_zone):
        yield table.to_pandas().astype({"session_id": "Int64"})


def _official(workspace: Workspace) -> stored.Sessions:
    if (sessions := official_sessions(workspace)) is None:
        raise kinds.SESSIONS.missing()
    return sessions


TABLES: dict[str, Callable[[Workspace], pd.DataFrame | Iterator[pd.DataFrame]]] = {
    "sessions": sessions_table,
    "transactions": transactions,
    "rejects": rejects,
    "personae": personae_table,
}


def export(workspace: Workspace, what: str, out: str | Path) -> int:
    """Write one of TABLES in the format of the extension. Returns the number of rows."""
    if what not in TABLES:
        raise UserError(f"Cannot export {what}. Choose from: {', '.join(TABLES)}.")
    if what == "transactions":
        check_fits(out, current_ledger(workspace).summary["transactions"])
    return write_table(TABLES[what](workspace), out)
