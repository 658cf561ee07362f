"""Write what a workspace holds as CSV, Parquet or xlsx. Money is in currency units and times are local."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs.schema import EVENTS, ID_COLUMNS, TIME
from egm_core.results.ledger import current_ledger, imports_of, names_of, open_ledger
from egm_core.spreadsheets import check_fits, write_table
from egm_core.steps.accounts import rejects
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_profiles import personae_table
from egm_core.steps.sessions import SESSIONS_FILE, current_sessions, load_sessions, outdated
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def sessions_table(workspace: Workspace) -> pd.DataFrame:
    """Every session, weak ones too, with its features, cluster and persona."""
    result = current_sessions(workspace)
    sessions = load_sessions(result, weak=True)
    labels = session_personae(workspace, result).labels.set_index("session_id").reindex(sessions["session_id"])
    for offset, name in enumerate(("cluster", "persona"), 1):
        sessions.insert(sessions.columns.get_loc("weak_reason") + offset, name, labels[name].array)
    return sessions.assign(
        **{edge: sessions[edge].dt.tz_convert(workspace.time_zone) for edge in ("start", "end")},
        simulated=result.summary["simulated"],
    )


def caveats(workspace: Workspace) -> list[str]:
    """What a reader of `sessions_table` should know."""
    result = current_sessions(workspace)
    behind = "The logs have changed since these sessions were made. To follow them, run: egm sessionize"
    note = session_personae(workspace, result).note if workspace.latest(kinds.CLUSTERING) else None
    return [text for text in (outdated(workspace, result) and behind, note) if text]


def transactions(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """Every transaction once, by machine and time, as a log that can be imported again.

    `session_id` is empty for an orphan, and throughout if the log is newer than the sessions.
    """
    from egm_core.sessions import rows as session_rows

    log, sessions = current_ledger(workspace), workspace.latest(kinds.SESSIONS)
    ledger, names, traits = open_ledger(log), names_of(log), log.summary["traits"]
    files = pa.array([result.params["name"] for result in imports_of(log)])
    located = session_rows.locate(sessions.folder / SESSIONS_FILE) if sessions and log.id in sessions.inputs else None
    for shard in ledger.shards():
        rows, _ = ledger.read(shard)
        money = {"amount": True, "win": "wins" in traits, "credit": "credit" in traits}
        numbers = session_rows.session_ids(rows, located, shard) if located else np.zeros_like(rows["lane"])
        columns = {
            "timestamp": pa.array(rows["timestamp"], TIME).cast(pa.timestamp("us", workspace.time_zone)),
            "event": pa.array(EVENTS).take(rows["event"]),
            **{name: rows[name] / 100 for name, given in money.items() if given},
            **{name: names.of(rows[name]) for name in ID_COLUMNS},
            "session_id": pa.array(numbers, mask=numbers == 0),
            "source_file": files.take(rows["source"]),
            "source_line": rows["line"],
        }
        yield pa.table(columns).to_pandas().astype({"session_id": "Int64"})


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
