"""The user's own columns: from attached tables, and kept from logs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.results.ledger import imports_of, read_names
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace
from egm_core.tables.summary import AttachParams, AttachSummary, KeptParams, KeptSummary

KEYS = {things: f"{things[:-1]}_id" for things in ("venues", "machines", "games", "players", "sessions")}
LOGS = "logs"
FILE = "columns.parquet"
KEPT_TOPIC, SHARED_TOPIC = "kept columns", "shared columns"

Attachment = Result[AttachParams, AttachSummary]


@dataclass(frozen=True)
class OwnColumn:
    name: str
    type: str
    of: str  # one of KEYS, or LOGS

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns of a session that tell its value."""
        return ("machine_id", "player_id", "start", "end") if self.of == LOGS else (KEYS[self.of],)


def attachment(workspace: Workspace, of: str) -> Attachment | None:
    """The latest, which holds all that is attached to those things."""
    return next((one for one in reversed(workspace.results(kinds.ATTACHMENT)) if one.params["of"] == of), None)


def attached(workspace: Workspace, of: str) -> pa.Table | None:
    """The key, such as `venue_id`, and then the user's columns. No key stands twice."""
    found = attachment(workspace, of)
    return read_names(found.files[FILE]) if found and found.summary["columns"] else None


def shared_with_partners(workspace: Workspace) -> pd.DataFrame | None:
    """`venue_id`, and the venues' columns that a researcher has chosen for partners to see."""
    table, shared = attached(workspace, "venues"), workspace.saved(SHARED_TOPIC)
    return None if table is None else table.to_pandas().filter(["venue_id", *shared])


def kept_headers(workspace: Workspace) -> dict[str, str]:
    """The columns to keep from logs: the name in `sessions`, and the header."""
    return workspace.saved(KEPT_TOPIC)


def own_columns(workspace: Workspace) -> dict[str, OwnColumn]:
    tables = filter(None, (attachment(workspace, of) for of in KEYS))
    found = [OwnColumn(*pair, one.params["of"]) for one in tables for pair in one.summary["columns"].items()]
    found += [OwnColumn(name, "VARCHAR", LOGS) for name in kept_headers(workspace)]
    return {column.name: column for column in found}


def with_own(workspace: Workspace, rows: pa.Table, columns: list[OwnColumn]) -> pa.Table:
    """These rows with the user's columns beside them. The rows have what each column `needs`."""
    for of in dict.fromkeys(column.of for column in columns):
        names = [column.name for column in columns if column.of == of]
        if of == LOGS:
            found = _from_logs(workspace, rows, names)
        else:
            table, keys = attached(workspace, of), rows[KEYS[of]]
            assert table is not None
            found = table.select(names).take(pc.index_in(keys.cast(pa.string()), table[0].combine_chunks()))
        for name in names:
            rows = rows.append_column(name, found[name])
    return rows


def kept_runs(workspace: Workspace) -> list[Result[KeptParams, KeptSummary]]:
    """What was kept from the imports that count, in the order of those."""
    order = {imported: place for place, imported in enumerate(imports_of(workspace.latest(kinds.LEDGER)))}
    kept = [one for one in workspace.results(kinds.LOG_COLUMNS) if one.parents[0] in order]
    return sorted(kept, key=lambda one: order[one.parents[0]])


def _from_logs(workspace: Workspace, rows: pa.Table, names: list[str]) -> pa.Table:
    """Each session's first value that is not empty. Where files overlap, the later import says."""
    sessions = pd.DataFrame({name: rows[name].cast(pa.int64()).to_numpy() for name in ("start", "end")})
    ids = {name: rows[name].cast(pa.string()).to_pandas() for name in ("machine_id", "player_id")}
    sessions = sessions.assign(**ids, row=sessions.index).sort_values("start")
    values = {name: np.full(len(rows), None, object) for name in names}
    for kept in reversed(kept_runs(workspace)):
        lane, stored = kept.params["lane"], pd.read_parquet(kept.files[FILE])
        for name, runs in stored[stored["name"].isin(names)].groupby("name"):
            near = sessions[(sessions["start"] <= runs["last"].max()) & (sessions["end"] >= runs["first"].min())]
            found = pd.merge_asof(
                near.dropna(subset=lane), runs.sort_values("last", kind="stable"), left_on="start", right_on="last",
                left_by=lane, right_by="lane", direction="forward",
            ).query("first <= end")  # fmt: skip
            found = found[pd.isna(values[str(name)][found["row"]])]
            values[str(name)][found["row"]] = found["value"]
    return pa.table({name: pa.array(cells, pa.string()) for name, cells in values.items()})
