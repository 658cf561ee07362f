"""Write what a workspace holds to files. Money is in currency units and times are local."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from egm_core import windows
from egm_core.currency import shown_as
from egm_core.errors import UserError
from egm_core.progress import Progress, silent
from egm_core.results.currency import currency_of
from egm_core.results.ledger import current_ledger
from egm_core.results.sessions import Sessions
from egm_core.spreadsheets import check_fits, write_table
from egm_core.sql import running
from egm_core.sql.dictionary import CALENDAR, tables
from egm_core.sql.model import Model
from egm_core.sql.output import to_cells
from egm_core.sql.rows import Rows
from egm_core.steps.accounts import rejects
from egm_core.steps.destinations import destination
from egm_core.steps.personae_profiles import personae_table
from egm_core.store import kinds, staging
from egm_core.store.query import quoted
from egm_core.store.workspace import Workspace

EXPORTS = ("sessions", "transactions", "rejects", "personae", "database")
BYTES_A_TRANSACTION = 500  # what a query's file may hold beyond any other answer: its row joined to a few more columns


@dataclass(frozen=True)
class Written(running.Opening):
    rows: int


def sessions_table(workspace: Workspace, sessions: Sessions | int | None = None) -> pd.DataFrame:
    """Every official session, or every one of a trial set, weak ones too, with its features, cluster and persona."""
    return pa.concat_tables(_session_pieces(Rows(workspace, sessions))).to_pandas().astype({"cluster": "Int64"})


def _session_pieces(rows: Rows) -> Iterator[pa.Table]:
    if rows.sessions is None:
        raise kinds.SESSIONS.missing()
    return Model(rows).batches(f"SELECT * EXCLUDE ({', '.join(CALENDAR)}) FROM sessions")


def _write_sessions(rows: Rows, out: Path, progress: Progress) -> int:
    pieces, count = _session_pieces(rows), rows.sessions.summary["sessions"] if rows.sessions else 0
    check_fits(out, count)
    # A column must have one type in every piece, whether or not that piece has a gap in it.
    whole = {"cluster": "Int64"} | {name: "Int64" for name, own in rows.own.items() if own.type == "BIGINT"}

    def frames() -> Iterator[pd.DataFrame]:
        done = 0
        for piece in pieces:
            progress(done / max(count, 1), "Writing sessions")
            done += len(piece)
            yield piece.to_pandas().astype(whole)

    return write_table(frames(), out)


def transactions(workspace: Workspace, sessions: Sessions | int | None = None) -> Iterator[pd.DataFrame]:
    """Every transaction once, by machine and time, as a log that can be imported again.

    `session_id` is empty for an orphan, and throughout if the log is newer than the sessions.
    """
    rows = Rows(workspace, sessions)
    traits = (rows.ledger if sessions and rows.ledger else current_ledger(workspace)).summary["traits"]
    unknown = [name for name, trait in (("win", "wins"), ("credit", "credit")) if trait not in traits]
    left_out = ", ".join(["day", "hour", "simulated", *unknown])
    for piece in Model(rows).batches(f"SELECT * EXCLUDE ({left_out}) FROM transactions"):
        yield piece.to_pandas().astype({"session_id": "Int64"})


def export(
    workspace: Workspace,
    what: str,
    out: str | Path,
    sessions: Sessions | int | None = None,
    *,
    progress: Progress = silent,
) -> int:
    """Write one of EXPORTS: a table in the format of the extension, or the SQL model as a DuckDB file.

    `sessions` names a trial set to take the place of the official one. Returns the number of rows.
    """
    if what not in EXPORTS:
        raise UserError(f"Cannot export {what}.", f"Choose from: {', '.join(EXPORTS)}.")
    with destination(workspace, out) as file:
        return _write(workspace, what, file, sessions, progress)


def _write(workspace: Workspace, what: str, out: Path, sessions: Sessions | int | None, progress: Progress) -> int:
    if what in ("rejects", "personae"):
        if sessions is not None:
            raise UserError(f"The {what} do not depend on a set of sessions.", "Export them without naming one.")
        with shown_as(currency_of(workspace).sign):
            return write_table(rejects(workspace) if what == "rejects" else personae_table(workspace), out)
    if what == "database":
        return _write_database(Model(Rows(workspace, sessions)), out, progress)
    if what == "sessions":
        return _write_sessions(Rows(workspace, sessions), out, progress)
    ledger = Rows(workspace, sessions).ledger
    check_fits(out, ledger.summary["transactions"] if ledger else 0)
    return write_table(transactions(workspace, sessions), out)


def export_query(
    workspace: Workspace, query: str, out: str | Path, parameters: running.Parameters = (), **limits: Any
) -> Written:
    """Write the answer to a query as CSV, Parquet or xlsx, a piece at a time. `limits` are those of `Workspace.sql`."""
    stored, usual = running.count_transactions(workspace), running.IN_MEMORY
    size = running.Size(
        usual.rows + stored, usual.bytes + BYTES_A_TRANSACTION * stored, "Look for a join that lacks its condition.", ""
    )
    with destination(workspace, out) as file, running.run(workspace, query, parameters, size=size, **limits) as answer:
        pieces = chain([answer.schema.empty_table()], answer.pieces)
        rows = write_table((to_cells(piece, dates=file.suffix.lower() == ".parquet") for piece in pieces), file)
    return Written(answer.schema, answer.origins, answer.notes, rows)


def _write_database(model: Model, out: Path, progress: Progress) -> int:
    if out.suffix.lower() not in (".duckdb", ".db", ".ddb"):
        raise UserError(f"{out.name} is not the name of a DuckDB file.", "End the name in .duckdb.")
    if not out.parent.is_dir():
        raise UserError(f"The folder {out.parent} does not exist.")
    if out.with_name(f"{out.name}.wal").exists():
        raise UserError(f"Another program is changing {out}.", "Close it there, or name another file.")
    rows = 0
    with staging.staged_beside(out.resolve()) as folder:
        try:
            with model.connect(memory_limit="1GB", temp_directory=str(folder)) as connection:
                # The oldest format, since R, DBeaver and Power BI each bring a DuckDB of their own.
                connection.execute(
                    f"ATTACH {quoted(folder / 'partial')} AS file (TYPE duckdb, STORAGE_VERSION 'v1.0.0')"
                )
                for done, (name, table) in enumerate(tables().items()):
                    progress(done / len(model.columns), f"Writing {name}")
                    rows += connection.execute(f"CREATE TABLE file.{name} AS FROM memory.{name}").fetchall()[0][0]
                    connection.execute(f"COMMENT ON TABLE file.{name} IS {quoted(table.meaning)}")
                    for column in model.columns[name]:
                        header = quoted(column.name, '"')
                        connection.execute(f"COMMENT ON COLUMN file.{name}.{header} IS {quoted(column.meaning)}")
                connection.execute("CHECKPOINT file; DETACH file")
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise UserError(f"Cannot write {out}. {error}") from None
        windows.move(folder / "partial", out)
    return rows
