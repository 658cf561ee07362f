"""A workspace's log: the imports that count at one time, and what was worked out from them.

A "log" result rests on its imports. When new files only continue an earlier log, it rests on that log
too and its files hold just the new rows' share, so that one more day costs one day's work.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq

from egm_core.ledger import NAMES_FILE
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:  # the ledger loads Numba, which a page that only reads results can do without
    from egm_core.ledger.ids import Names
    from egm_core.ledger.ledger import Ledger
    from egm_core.sessions.building import Stretches


def current_ledger(workspace: Workspace) -> AnyResult:
    log = workspace.get(kinds.LEDGER, None)
    if not log.summary["transactions"]:
        raise kinds.LEDGER.missing()
    return log


def imports_of(log: AnyResult | None) -> list[AnyResult]:
    """The log's imports, in the order in which they came."""
    return [] if log is None else [parent for parent in log.parents if parent.kind == kinds.IMPORT]


def files_of(log: AnyResult, name: str) -> list[Path]:
    """One kind of file, such as `stretches`, from this log and those that it continues, oldest first."""
    return [result.files[f"{name}.parquet"] for result in log.chain()]


def open_ledger(log: AnyResult) -> "Ledger":
    from egm_core.ledger.ledger import Ledger, Source

    sources = [Source(result.params["name"], result.files.path, result.summary) for result in imports_of(log)]
    return Ledger(sources, log.summary["traits"])


def names_of(log: AnyResult) -> "Names":
    from egm_core.ledger.ids import Names

    with pq.ParquetFile(log.folder / NAMES_FILE) as file:
        return Names(file.read())


def stretches_of(log: AnyResult) -> "Stretches":
    from egm_core.sessions.building import Stretches

    return Stretches(open_ledger(log), files_of(log, "stretches"), log.summary["stretches"])


def lane_field(log: AnyResult) -> str:
    """What the session rule follows in this log: `machine_id` or `player_id`."""
    traits = log.summary["traits"]
    return "machine_id" if "players" not in traits or {"cash", "machines"} <= set(traits) else "player_id"
