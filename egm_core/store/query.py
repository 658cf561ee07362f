"""SQL over a workspace's Parquet files, in a DuckDB of its own that holds no lock."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import pandas as pd

from egm_core.store.catalogue import OFFLINE


def query(sql: str, parameters: Sequence[Any] | Mapping[str, Any] = (), **frames: Any) -> pd.DataFrame:
    """Run one statement. Frames are handed over by name, and times are in UTC."""
    with duckdb.connect(config={**OFFLINE, "python_enable_replacements": False}) as connection:
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")  # it would print amid --json
        for name, frame in frames.items():
            connection.register(name, frame)
        return connection.execute(sql, parameters).df()
