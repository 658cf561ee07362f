"""The model's `sessions`, worked out once for each column, so that one question after another is quick."""

import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.results.personae import current_personae
from egm_core.results.sessions import Sessions, by_id
from egm_core.sql import running
from egm_core.sql.guard import words_of
from egm_core.sql.model import Model
from egm_core.sql.rows import Rows
from egm_core.sql.shelf import Shelf
from egm_core.store import kinds
from egm_core.store.query import connect, query, query_in, quoted
from egm_core.store.workspace import Workspace

T = TypeVar("T")
HELD = 2  # cubes
MEMORY = "1.5GB"  # for one query, past which DuckDB works on disk
FEW_SESSIONS = 500_000  # cannot need that much, so their queries do not wait for an engine with the limit to start
_SOURCES = (kinds.LEDGER, kinds.CLUSTERING, kinds.PERSONAE, kinds.ASSIGNMENT, kinds.ATTACHMENT, kinds.LOG_COLUMNS)


class Cube:
    """Get one from `cube_of`."""

    def __init__(self, rows: Rows, sessions: Sessions) -> None:
        self.rows, self.sessions = rows, sessions
        self.columns = {column.name: column for column in Model(rows).columns["sessions"]}
        self._shelf = Shelf()
        self._known: dict[object, Any] = {}
        self._lock = threading.RLock()

    def query(self, sql: str, **frames: pd.DataFrame) -> pd.DataFrame:
        """The answer to a query of our own over `sessions` and these frames."""
        table = self._table({"session_id", *words_of(sql)})
        if len(table) < FEW_SESSIONS:
            return query(sql, sessions=table, **frames)
        with (
            tempfile.TemporaryDirectory() as folder,
            connect(memory_limit=MEMORY, temp_directory=folder, threads=parallel.THREADS) as connection,
        ):
            return query_in(connection, sql, (), {"sessions": table, **frames})

    def _table(self, words: set[str]) -> pa.Table:
        with self._lock:
            if new := [name for name in self.columns if name.lower() in words and name not in self._shelf.names()]:
                self._shelf.put(Model(self.rows, new).batches(f"SELECT {', '.join(map(named, new))} FROM sessions"))
            return self._shelf.table(name for name in self._shelf.names() if name.lower() in words)

    def once(self, key: object, work: Callable[[], T]) -> T:
        """What `work` gives, which is remembered for as long as the sessions stay as they are."""
        with self._lock:
            if key not in self._known:
                self._known[key] = work()
            return self._known[key]

    def passes(self, condition: str) -> str:
        """SQL, for `query`, that says whether a session passes a user's condition."""

        def hold() -> str:
            passed = by_id(passing(self.rows.workspace, self.sessions, condition)["session_id"])
            ids, name = self._table({"session_id"})["session_id"], f"passes\t{len(self._shelf.names())}"
            self._shelf.put([pa.table({name: passed(ids)})])
            return named(name)

        return self.once(("passes", condition), hold)


def cube_of(workspace: Workspace, sessions: Sessions | int | None = None) -> Cube:
    """Of the official sessions, or of a trial set."""
    rows = Rows(workspace, sessions)
    if rows.sessions is None:
        raise kinds.SESSIONS.missing()
    sources = tuple(result for result in workspace.results() if result.kind in _SOURCES)
    key = rows.sessions, sources, repr((current_personae(workspace), rows.own, rows.formulas, rows.time_zone))
    return _place(key).setdefault("cube", Cube(rows, rows.sessions))


@lru_cache(maxsize=HELD)
def _place(key: object) -> dict[str, Cube]:
    return {}


def named(column: str) -> str:
    return quoted(column, '"')


def enclosed(condition: str) -> str:
    """A user's condition in brackets, which no comment of theirs can swallow."""
    return f"({condition.strip().rstrip(';')}{chr(10) * ('--' in condition)})"


def passing(workspace: Workspace, sessions: Sessions, condition: str) -> pa.Table:
    """The `session_id` of those that pass a user's condition, and whether each is `kept`."""
    example = "Name a saved filter, or write a condition such as: venue_id = 'V1' AND hour < 6"
    if not condition.strip():
        raise UserError("The condition is empty.", example)
    sql = f"SELECT session_id, weak_reason IS NULL AS kept FROM sessions WHERE {enclosed(condition)}"
    usual, count = running.IN_MEMORY, sessions.summary["sessions"]
    try:
        with running.run(workspace, sql, sessions=sessions.id, size=replace(usual, rows=usual.rows + count)) as answer:
            return answer.table()
    except UserError as error:
        cause = error.cause.partition("\n\nLINE")[0]
        raise UserError(f"The condition cannot be used. {cause}", error.remedy or example) from None
