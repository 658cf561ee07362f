"""A workspace's log: the imports that count at one time, and what was worked out from them.

A "log" result rests on its imports. When new files only continue an earlier log, it rests on that log
too and its files hold just the new rows' share, so that one more day costs one day's work.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.ledger import NAMES_FILE
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:  # the ledger loads Numba, which a page that only reads results can do without
    from egm_core.ledger.ids import Names
    from egm_core.ledger.ledger import Ledger
    from egm_core.sessions.building import Stretches

NO_LOG = "This workspace has no transactions yet. Upload a log, or run: egm ingest FILE"


def current_log(workspace: Workspace) -> Result:
    log = workspace.get("log", None, NO_LOG)
    if not log.summary["transactions"]:
        raise UserError(NO_LOG)
    return log


def imports_of(workspace: Workspace, log: Result | None) -> list[Result]:
    """The log's imports, in the order in which they came."""
    return [] if log is None else [result for result in workspace.results("import") if result.id in log.inputs]


def files_of(workspace: Workspace, log: Result, name: str) -> list[Path]:
    """One kind of file, such as `stretches`, from this log and those that it continues, oldest first."""
    chain = [log, *(result for result in workspace.ancestors(log) if result.kind == "log")]
    return [result.folder / f"{name}.parquet" for result in reversed(chain)]


def ledger_of(workspace: Workspace, log: Result) -> "Ledger":
    from egm_core.ledger.ledger import Ledger, Source

    sources = [Source(result.params["name"], result.folder, result.summary) for result in imports_of(workspace, log)]
    return Ledger(sources, log.summary["traits"])


def names_of(log: Result) -> "Names":
    from egm_core.ledger.ids import Names

    with pq.ParquetFile(log.folder / NAMES_FILE) as file:
        return Names(file.read())


def stretches_of(workspace: Workspace, log: Result) -> "Stretches":
    from egm_core.sessions.building import Stretches

    return Stretches(ledger_of(workspace, log), files_of(workspace, log, "stretches"), log.summary["stretches"])


def lane_field(log: Result) -> str:
    """What the session rule follows in this log: `machine_id` or `player_id`."""
    traits = log.summary["traits"]
    return "machine_id" if "players" not in traits or {"cash", "machines"} <= set(traits) else "player_id"
