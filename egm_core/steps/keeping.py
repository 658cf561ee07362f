"""Keep a log's extra columns, such as a denomination or a card's tier, as columns of its sessions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.logs.files.cells import as_text, column_text
from egm_core.logs.names import simplify
from egm_core.logs.reader import TableLog
from egm_core.logs.schema import LogReader
from egm_core.logs.values.ids import parse_ids
from egm_core.results.attached import FILE, KEPT_TOPIC, LOGS, kept_headers, kept_runs
from egm_core.results.ledger import current_ledger, imports_of, lane_field
from egm_core.steps.attach import names_for
from egm_core.steps.features import OWN_LOCK
from egm_core.store import kinds
from egm_core.store.query import connect, quoted
from egm_core.store.workspace import Workspace
from egm_core.tables.summary import KeptParams

# A run is a span of one machine's (or player's) rows that have the same value. Sessions take theirs from the runs, so
# the values outlive new thresholds.
_RUNS = """
    WITH marked AS (
        SELECT *, value IS DISTINCT FROM lag(value) OVER (PARTITION BY name, lane ORDER BY time, line) AS changes
        FROM cells
    ), numbered AS (
        SELECT *, sum(changes::INT) OVER (PARTITION BY name, lane ORDER BY time, line) AS run FROM marked
    )
    SELECT name, lane, value, min(time) AS first, max(time) AS last FROM numbered
    WHERE value IS NOT NULL AND lane IS NOT NULL GROUP BY name, lane, value, run ORDER BY name, lane, run
    """


def headers_among(readers: Sequence[LogReader], wanted: str | Sequence[str]) -> list[str]:
    """The columns of these logs that `wanted` names."""
    headers = {simplify(name): name for one in readers if isinstance(one, TableLog) for name in one.table.header}
    names = [wanted] if isinstance(wanted, str) else wanted
    parts = [part for name in names for part in ([name] if simplify(name) in headers else name.split(","))]
    for part in parts:
        if simplify(part) not in headers:
            raise UserError(f"The log has no column {part} to keep.", f"It has: {', '.join(headers.values())}.")
    return list(dict.fromkeys(headers[simplify(part)] for part in parts))


def keep_columns(workspace: Workspace, readers: Sequence[LogReader], headers: Sequence[str] = ()) -> list[str]:
    """From these imported logs, keep `headers` and every column that has been kept before. Returns notes."""
    notes: list[str] = []
    with workspace.exclusive(OWN_LOCK):
        known = set(map(simplify, kept_headers(workspace).values()))
        for header, name in names_for(workspace, LOGS, [h for h in headers if simplify(h) not in known], notes).items():
            workspace.save(KEPT_TOPIC, name, header)
        ledger, wanted = current_ledger(workspace), kept_headers(workspace)
        imports = {one.params["details"].get("fingerprint"): one for one in imports_of(ledger)}
        done = {(one.parents[0], name) for one in kept_runs(workspace) for name in one.params["columns"]}
        for reader in readers:
            imported = imports.get(reader.details["fingerprint"])
            if imported is None or not isinstance(reader, TableLog):
                continue
            given = {simplify(header): header for header in reader.table.header}
            columns = {name: given[simplify(header)] for name, header in wanted.items() if simplify(header) in given}
            notes += [f"{reader.name} has no column {wanted[name]} to keep." for name in wanted if name not in columns]
            if columns := {name: header for name, header in columns.items() if (imported, name) not in done}:
                params = KeptParams(lane=lane_field(ledger), columns=columns)
                with workspace.draft(kinds.LOG_COLUMNS, [imported], params) as draft, workspace.scratch() as scratch:
                    draft.summary = {"runs": _write_runs(_cells(reader, **params), draft.folder / FILE, scratch)}
                    workspace.commit(draft)
                notes.append(f"Kept from {reader.name}, as columns of sessions: {', '.join(columns)}.")
    return notes


def _cells(reader: TableLog, lane: str, columns: dict[str, str]) -> Iterator[pa.Table]:
    """The accepted rows' cells of these columns, one under another."""
    for batch, piece in zip(reader.batches(), reader.table.pieces(), strict=True):
        rows, cells = batch.rows, piece.read(as_text(list(columns.values())))
        places = np.searchsorted(cells.lines, rows["line"].to_numpy())
        for name, header in columns.items():
            values, _ = parse_ids(column_text(cells.columns[header]), cells.lines)
            yield pa.table(
                {
                    "name": pa.repeat(name, len(rows)),
                    "lane": rows[lane].cast(pa.string())
                    if lane in rows.column_names
                    else pa.nulls(len(rows), pa.string()),
                    "time": rows["timestamp"].cast(pa.int64()),
                    "line": rows["line"],
                    "value": values.take(places).cast(pa.string()),
                }
            )


def _write_runs(pieces: Iterator[pa.Table], file: Path, scratch: Path) -> int:
    for number, piece in enumerate(pieces):
        pq.write_table(piece, scratch / f"{number}.parquet")
    with connect(memory_limit="1GB", temp_directory=str(scratch / "spill")) as connection:
        connection.from_parquet(list(map(str, scratch.glob("*.parquet"))), hive_partitioning=False).create_view("cells")
        return connection.execute(f"COPY ({_RUNS}) TO {quoted(file)} (COMPRESSION zstd)").fetchall()[0][0]
