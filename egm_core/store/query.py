"""SQL over a workspace's Parquet files, in a DuckDB of its own that holds no lock."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pandas as pd

_idle: dict[tuple[int, bool], list[duckdb.DuckDBPyConnection]] = {}  # by process, since a fork loses their threads


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    """A database in memory that downloads nothing and finds no frame by magic. Times are in UTC."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False, **settings}
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")  # it would print amid --json
    return connection


@contextmanager
def borrowed(one_thread: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty database as `connect` gives, without the 30 ms that DuckDB takes to start.

    The engine is lent to one borrower at a time, and again only after a block that ends well. Its time zone is put
    back, but no other setting is: to limit or lock an engine, `connect` to your own.
    """
    with _engine(one_thread) as engine:
        with engine.cursor() as connection:
            connection.execute("ATTACH ':memory:' AS lent; USE lent; SET enable_progress_bar = false")
            yield connection
        engine.execute("DETACH lent; SET GLOBAL TimeZone = 'UTC'")


@contextmanager
def _engine(one_thread: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    idle = _idle.setdefault((os.getpid(), one_thread), [])
    try:
        engine = idle.pop()
    except IndexError:
        engine = connect(enable_external_file_cache=False, **{"threads": 1} if one_thread else {})
    try:
        yield engine
    except BaseException:
        engine.close()
        raise
    idle.append(engine)


def query(sql: str, parameters: Sequence[Any] | Mapping[str, Any] = (), **frames: Any) -> "pd.DataFrame":
    """Run one statement that only reads. Frames are handed over by name."""
    with _engine(False) as engine, engine.cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        return query_in(connection, sql, parameters, frames)


def query_in(
    connection: duckdb.DuckDBPyConnection, sql: str, parameters: Sequence[Any] | Mapping[str, Any],
    frames: Mapping[str, Any],
) -> "pd.DataFrame":  # fmt: skip
    """`query`, in an engine of the caller's own."""
    for name, frame in frames.items():
        connection.register(name, frame)
    return connection.execute(sql, parameters).df()


def quoted(value: object, mark: str = "'") -> str:
    """Text as an SQL string, or with a double quote for `mark` as a name, where no parameter can stand."""
    return mark + str(value).replace(mark, 2 * mark) + mark
