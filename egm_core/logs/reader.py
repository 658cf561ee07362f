"""A table of transactions as batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.logs import schema
from egm_core.progress import Progress


@dataclass(frozen=True)
class TableLog:
    path: Path
    columns: dict[str, str]
    time_zone: str

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def details(self) -> dict[str, Any]:
        return {"columns": self.columns}

    def batches(self, progress: Progress) -> Iterator[schema.Batch]:
        raw = pd.read_parquet(self.path) if self.path.suffix == ".parquet" else pd.read_csv(self.path, dtype="str")
        columns = {name: name for name in raw} | self.columns

        def cents(field: str) -> pd.Series:
            return (raw[columns[field]].astype(float) * 100).round()

        first, *rest = columns["timestamp"].split("+")
        times = pd.to_datetime(raw[first] + " " + raw[rest[0]] if rest else raw[first], format="ISO8601", utc=True)
        codes = {name: code for code, name in enumerate(schema.EVENTS)}
        rows = {name: raw[columns[name]].astype("str") for name in schema.ID_COLUMNS if name in columns}
        rows |= {
            "timestamp": times,
            "event": raw[columns["event"]].astype("str").map(codes) if "event" in columns else np.ones(len(raw)),
            "amount": cents("amount").abs(),
            "win": cents("win").fillna(0) if "win" in columns else np.zeros(len(raw)),
            "hand_paid": np.zeros(len(raw)),
        }
        if "credit" in columns:
            rows["credit"] = cents("credit")
        rows["line"] = np.arange(len(raw)) + 2
        fields = pa.schema([schema.TRANSACTIONS.field(name) for name in rows])
        table = pa.table({name: pa.array(values) for name, values in rows.items()}).cast(fields)
        yield schema.Batch(table, schema.REJECTS.empty_table())
