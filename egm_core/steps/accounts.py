"""Where every imported row went: counts for each import, the log's totals, and the rows set aside."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from egm_core.ledger import REJECTS_FILE
from egm_core.logs.schema import REJECTS
from egm_core.results.ledger import imports_of
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

ROW_COUNTS = {
    "rows_read": "Read",
    "rows_accepted": "Accepted",
    "rows_rejected": "Rejected",
    "rows_duplicate": "Duplicate",
    "rows_ignored": "Other records",
}


def row_counts(name: str, summary: dict[str, Any], duplicates: int) -> dict[str, Any]:
    """One import's counts, where `duplicates` rows are in an earlier import too.

    Rows read are accepted, rejected or duplicate. Records that are no transactions are counted apart, as ignored.
    """
    return {
        "name": name,
        "rows_read": summary["rows"] + summary["rejected"] + summary["replayed"],
        "rows_accepted": summary["rows"] - duplicates,
        "rows_rejected": summary["rejected"],
        "rows_duplicate": summary["replayed"] + duplicates,
        "rows_ignored": summary["ignored"],
    }


def list_imports(workspace: Workspace) -> list[dict[str, Any]]:
    """The imports that count now, with their row counts and the time that they cover."""
    log = workspace.latest(kinds.LEDGER)
    duplicates = log.summary["duplicates"] if log else []
    return [
        {
            "id": result.id,
            **row_counts(result.params["name"], result.summary, count),
            **{
                edge: pd.Timestamp(result.summary[edge], unit="us", tz=workspace.time_zone)
                for edge in ("first", "last")
            },
        }
        for result, count in zip(imports_of(log), duplicates, strict=True)
    ]


def totals(log: AnyResult) -> dict[str, Any]:
    """A log's totals, with money in currency units. What the log cannot give is None."""
    summary = log.summary
    needs = {"wagered": None, "won": "wins", "cash_in": "cash", "cash_out": "cash"}
    return {name: summary[name] for name in ("transactions", "plays", "players", "machines", "simulated")} | {
        name: summary[f"{name}_cents"] / 100 if need in (None, *summary["traits"]) else None
        for name, need in needs.items()
    }


def rejects(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """The rows that could not be read, as frames of `file`, `line`, `reason` and `text`."""
    columns = ["file", *REJECTS.names]
    found = False
    for result in imports_of(workspace.latest(kinds.LEDGER)):
        with pq.ParquetFile(result.folder / REJECTS_FILE) as file:
            for batch in file.iter_batches():
                found = True
                yield batch.to_pandas().assign(file=result.params["name"])[columns]
    if not found:
        yield REJECTS.empty_table().to_pandas().assign(file="")[columns]
