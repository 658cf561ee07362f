"""A workspace's ledger: the imports that count at one time, and what was worked out from them.

A ledger rests on the one before it and on its new imports, and its files hold only what those change.
"""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.ledger import NAMES_FILE
from egm_core.ledger.layers import Layers
from egm_core.ledger.summary import ImportParams, ImportSummary, LedgerParams, LedgerSummary
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:  # these load Numba, which a page that only reads results can do without
    from egm_core.ledger.ids import Names
    from egm_core.ledger.ledger import Ledger, Source
    from egm_core.sessions.building import Stretches

Import = Result[ImportParams, ImportSummary]
LedgerResult = Result[LedgerParams, LedgerSummary]
COVERAGE_FILE = "coverage.parquet"
ROW_COUNTS = {
    "rows_read": "Read",
    "rows_accepted": "Accepted",
    "rows_rejected": "Rejected",
    "rows_duplicate": "Duplicate",
    "rows_replaced": "Replaced",
    "rows_ignored": "Other records",
}


def current_ledger(workspace: Workspace) -> LedgerResult:
    ledger = workspace.get(kinds.LEDGER)
    if not ledger.summary["transactions"]:
        raise kinds.LEDGER.missing()
    return ledger


def imports_of(ledger: LedgerResult | None) -> list[Import]:
    """The ledger's imports, in the order in which they came."""
    chain = ledger.chain() if ledger else []
    return list(dict.fromkeys(parent for layer in chain for parent in layer.parents if parent.kind == kinds.IMPORT))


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


def files_of(ledger: LedgerResult, name: str) -> list[Path]:
    """The files of that name in this ledger and in those that it continues, oldest first."""
    return [layer.files[name] for layer in ledger.chain() if name in layer.files]


def layers_of(ledger: LedgerResult, name: str) -> Layers:
    """One of `sessions.cutting.TABLES`."""
    chain = [layer for layer in ledger.chain() if name != "recoveries" or layer.summary["recoveries"] is not None]
    return Layers(name, [layer.files for layer in chain])


def source_of(imported: Import) -> "Source":
    from egm_core.ledger.ledger import Source

    return Source(imported.params["name"], imported.files, imported.summary)


def open_ledger(ledger: LedgerResult) -> "Ledger":
    from egm_core.ledger.ledger import Ledger

    sources = [source_of(imported) for imported in imports_of(ledger)]
    return Ledger(sources, ledger.summary["traits"], recovers=ledger.summary["recoveries"] is not None)


def read_names(file: Path) -> pa.Table:
    with pq.ParquetFile(file) as opened:
        return opened.read(use_threads=False)


def name_table(ledger: LedgerResult) -> pa.Table:
    """The `field`, `id` and `name` of every machine, player, game and venue, by id."""
    return _merged(tuple(files_of(ledger, NAMES_FILE)))


@lru_cache(maxsize=2)
def _merged(files: tuple[Path, ...]) -> pa.Table:
    from egm_core.ledger.ids import merge_names

    return merge_names(map(_layer_names, files))


_layer_names = lru_cache(maxsize=1 << 12)(read_names)  # a layer has only its new names, so they add up to one copy


def names_of(ledger: LedgerResult) -> "Names":
    from egm_core.ledger.ids import Names

    return Names(name_table(ledger))


def stretches_of(ledger: LedgerResult) -> "Stretches":
    from egm_core.sessions.building import Stretches

    return Stretches(open_ledger(ledger), layers_of(ledger, "stretches"), ledger.summary["stretches"])


def lane_field(ledger: LedgerResult) -> str:
    """What the session rule follows in this ledger: `machine_id` or `player_id`."""
    traits = ledger.summary["traits"]
    return "machine_id" if "players" not in traits or {"cash", "machines"} <= set(traits) else "player_id"
