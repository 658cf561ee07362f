"""Where every imported row went: counts for each import, the ledger's totals, and the rows set aside."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from egm_core.ledger import REJECTS_FILE
from egm_core.logs.schema import REJECTS
from egm_core.results.ledger import LedgerResult, imports_of
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

ROW_COUNTS = {
    "rows_read": "Read",
    "rows_accepted": "Accepted",
    "rows_rejected": "Rejected",
    "rows_duplicate": "Duplicate",
    "rows_replaced": "Replaced",
    "rows_ignored": "Other records",
}


def import_counts(ledger: LedgerResult, time_zone: str) -> list[dict[str, Any]]:
    """Each import's row counts, and the time that it covers.

    Rows read are accepted, rejected, duplicates of an earlier import's, or replaced by a later one. Records that are no
    transactions are counted apart, as ignored.
    """
    left_out = zip(imports_of(ledger), ledger.summary["duplicates"], ledger.summary["replaced"], strict=True)
    return [
        {
            "name": one.params["name"],
            "rows_read": one.summary["rows"] + one.summary["rejected"] + one.summary["replayed"],
            "rows_accepted": one.summary["rows"] - duplicates - replaced,
            "rows_rejected": one.summary["rejected"],
            "rows_duplicate": one.summary["replayed"] + duplicates,
            "rows_replaced": replaced,
            "rows_ignored": one.summary["ignored"],
            "first": pd.Timestamp(one.summary["first"], unit="us", tz=time_zone),
            "last": pd.Timestamp(one.summary["last"], unit="us", tz=time_zone),
        }
        for one, duplicates, replaced in left_out
    ]


def list_imports(workspace: Workspace) -> list[dict[str, Any]]:
    """The imports that count now, each with its `id` and its `import_counts`."""
    ledger = workspace.latest(kinds.LEDGER)
    counts = import_counts(ledger, workspace.time_zone) if ledger else []
    return [{"id": imported.id, **count} for imported, count in zip(imports_of(ledger), counts, strict=True)]


def totals(ledger: LedgerResult) -> dict[str, Any]:
    """A ledger's totals, with money in currency units. What its logs cannot give is None."""
    summary, traits = ledger.summary, ledger.summary["traits"]
    return {
        "transactions": summary["transactions"],
        "plays": summary["plays"],
        "players": summary["players"],
        "machines": summary["machines"],
        "simulated": ledger.simulated,
        "wagered": summary["wagered_cents"] / 100,
        "won": summary["won_cents"] / 100 if "wins" in traits else None,
        "cash_in": summary["cash_in_cents"] / 100 if "cash" in traits else None,
        "cash_out": summary["cash_out_cents"] / 100 if "cash" in traits else None,
    }


def rejects(workspace: Workspace, imports: Collection[int] | None = None) -> Iterator[pd.DataFrame]:
    """The rows of these imports, or of all, that could not be read: `file`, `line`, `reason` and `text`."""
    columns = ["file", *REJECTS.names]
    found = False
    for result in imports_of(workspace.latest(kinds.LEDGER)):
        if not result.summary["rejected"] or (imports is not None and result.id not in imports):
            continue
        with pq.ParquetFile(result.files[REJECTS_FILE]) as file:
            for batch in file.iter_batches():
                found = True
                yield batch.to_pandas().assign(file=result.params["name"])[columns]
    if not found:
        yield REJECTS.empty_table().to_pandas().assign(file="")[columns]
