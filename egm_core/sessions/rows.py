"""Find the transactions of stored sessions again."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.ledger import lanes
from egm_core.ledger.ids import Names
from egm_core.ledger.lanes import Columns, Shard
from egm_core.ledger.ledger import Ledger
from egm_core.logs.schema import TIME

Outcome = TypeVar("Outcome")


def locate(path: Path, session_ids: Sequence[int] | None, first: int | None) -> Columns:
    """Where the wanted sessions' rows lie: `lane`, `first_row` within it, and how many `transactions`."""
    names = ["session_id", "lane", "first_row", "transactions"]
    with pq.ParquetFile(path) as file:
        table = file.read(names if session_ids is not None else [*names, "weak_reason"])
    if session_ids is None:
        positions = np.flatnonzero(table["weak_reason"].is_null().to_numpy())
    else:
        positions = np.unique(np.asarray(session_ids, np.int64)) - 1
        if len(strange := positions[(positions < 0) | (positions >= len(table))]):
            raise UserError(f"There is no session {strange[0] + 1}. They are numbered from 1 to {len(table):,}.")
    wanted = {name: table[name].to_numpy()[positions] for name in names}
    return wanted | {"transactions": wanted["transactions"].clip(max=first)}


def by_shard(wanted: Columns, ledger: Ledger) -> Iterator[Columns]:
    """The wanted sessions in pieces that can each be read alone. There is always one piece."""
    if len(wanted["lane"]) == 0:
        yield wanted
    for shard in ledger.shards():
        piece = lanes.take(wanted, lanes.span(wanted["lane"], shard))
        if len(piece["lane"]):
            yield piece


def apply(function: Callable[[pd.DataFrame], Outcome], ledger: Ledger, names: Names, wanted: Columns) -> Outcome:
    lane, counts = wanted["lane"], wanted["transactions"]
    rows, _ = ledger.read(Shard(lane[0], lane[-1] + 1) if len(lane) else Shard(0, 0))
    starts = np.searchsorted(rows["lane"], lane) + wanted["first_row"]
    positions = lanes.ranges(starts, starts + counts)
    columns = {
        "session_id": np.repeat(wanted["session_id"], counts),
        "position": positions - np.repeat(starts, counts),
        "timestamp": pa.array(rows["timestamp"][positions], TIME),
        **{name: rows[name][positions] for name in ("event", "amount", "win", "hand_paid", "credit")},
        "game_id": names.of(rows["game_id"][positions]),
    }
    del rows
    return function(pa.table(columns).to_pandas())
