"""Any user's table as a frame."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd


def read_table(path: str | Path, text_columns: Collection[str] = ()) -> pd.DataFrame:
    if Path(path).suffix == ".parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype=dict.fromkeys(text_columns, "str"))
