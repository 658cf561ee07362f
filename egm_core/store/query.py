"""SQL over a workspace's Parquet files, in a DuckDB of its own that holds no lock."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pandas as pd


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    """A database in memory that downloads nothing and finds no frame by magic. Times are in UTC."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False, **settings}
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")  # it would print amid --json
    return connection


def query(sql: str, parameters: Sequence[Any] | Mapping[str, Any] = (), **frames: Any) -> "pd.DataFrame":
    """Run one statement. Frames are handed over by name."""
    with connect() as connection:
        for name, frame in frames.items():
            connection.register(name, frame)
        return connection.execute(sql, parameters).df()


def quoted(value: object, mark: str = "'") -> str:
    """Text as an SQL string, or with a double quote for `mark` as a name, where no parameter can stand."""
    return mark + str(value).replace(mark, 2 * mark) + mark
