"""One pass over a shard's transactions that yields all that later work needs of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.ledger import lanes
from egm_core.ledger.lanes import Columns, Shard
from egm_core.ledger.ledger import Ledger, carried
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import WIN
from egm_core.sessions import stretches

MISMATCH = (
    "lane",
    "machine_id",
    "player_id",
    "timestamp",
    "event",
    "amount",
    "win",
    "credit",
    "expected_credit",
    "line",
)
FILES = ("stretches", "coverage", "mismatches")


@dataclass(frozen=True)
class ShardCut:
    tables: dict[str, Columns]  # by the names in FILES
    tails: Columns  # each lane's last time and credit
    duplicates: np.ndarray  # for each source
    follows: bool  # whether every row comes after the given tails


def digest(ledger: Ledger, tails: Columns | None, zone: str, earlier_sources: int, shard: Shard) -> ShardCut:
    """Digest a shard. With `tails`, the ledger holds only new files, which follow `earlier_sources` others."""
    rows, duplicates = ledger.read(shard, tails)
    edges = lanes.edges(rows["lane"])
    firsts, lasts = edges[:-1], edges[1:] - 1
    ended = carried(tails, "timestamp", rows["lane"][firsts])
    # A win row that is still here may belong to a play in an earlier file.
    stray_wins = carried(tails, "timestamp", rows["lane"][rows["event"] == WIN]) != UNKNOWN
    wrong = np.flatnonzero(rows["credit"] != rows["expected_credit"])
    mismatches = {name: rows[name][wrong] for name in MISMATCH} | {"source": rows["source"][wrong] + earlier_sources}
    return ShardCut(
        {"stretches": stretches.cut(rows), "coverage": _coverage(rows, zone), "mismatches": mismatches},
        {name: rows[name][lasts] for name in ("lane", "timestamp", "credit")},
        duplicates,
        bool((rows["timestamp"][firsts] > ended).all() and not stray_wins.any()),
    )


def _coverage(rows: Columns, zone: str) -> Columns:
    """Rows by machine and local day. A pair may come more than once."""
    # Every zone's midnight falls on a quarter of an hour, so only the first row of each quarter needs its date.
    quarter, machine = rows["timestamp"] // (900 * 1_000_000), rows["machine_id"]
    changes = (quarter[1:] != quarter[:-1]) | (machine[1:] != machine[:-1])
    starts = np.flatnonzero(np.append(True, changes))[: len(quarter)]
    local = pd.to_datetime(rows["timestamp"][starts], unit="us", utc=True).tz_convert(zone).tz_localize(None)
    days, machine = local.to_numpy().astype("datetime64[D]"), machine[starts]
    new = np.flatnonzero(np.append(True, (days[1:] != days[:-1]) | (machine[1:] != machine[:-1])))[: len(starts)]
    return {
        "lane": rows["lane"][starts[new]],
        "machine_id": machine[new],
        "day": days[new],
        "rows": np.diff(np.append(starts[new], len(quarter))),
    }
