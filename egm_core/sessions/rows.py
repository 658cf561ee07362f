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


def locate(path: Path) -> Columns:
    """Each session's `lane`, `first_row` within it and number of `transactions`, and whether it is `kept`."""
    names = ["session_id", "lane", "first_row", "transactions"]
    with pq.ParquetFile(path) as file:
        table = file.read([*names, "weak_reason"])
    return {name: table[name].to_numpy() for name in names} | {"kept": table["weak_reason"].is_null().to_numpy()}


def choose(located: Columns, session_ids: Sequence[int] | None, first: int | None) -> Columns:
    """These sessions, or else the kept ones, cut to their `first` rows."""
    count = len(located["lane"])
    positions = (
        np.flatnonzero(located["kept"]) if session_ids is None else np.unique(np.asarray(session_ids, np.int64)) - 1
    )
    if len(strange := positions[(positions < 0) | (positions >= count)]):
        raise UserError(f"There is no session {strange[0] + 1}. They are numbered from 1 to {count:,}.")
    wanted = lanes.take(located, positions)
    return wanted if first is None else wanted | {"transactions": np.minimum(wanted["transactions"], first)}


def positions_in(rows: Columns, wanted: Columns) -> np.ndarray:
    """Where the wanted sessions' rows stand among a shard's."""
    starts = np.searchsorted(rows["lane"], wanted["lane"]) + wanted["first_row"]
    return lanes.ranges(starts, starts + wanted["transactions"])


def session_ids(rows: Columns, located: Columns, shard: Shard) -> np.ndarray:
    """The session of each of a shard's rows, or 0 for an orphan."""
    inside = lanes.take(located, lanes.span(located["lane"], shard))
    numbers = np.zeros(len(rows["lane"]), np.int64)
    numbers[positions_in(rows, inside)] = np.repeat(inside["session_id"], inside["transactions"])
    return numbers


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
    positions = positions_in(rows, wanted)
    columns = {
        "session_id": np.repeat(wanted["session_id"], counts),
        "position": lanes.ranges(np.zeros_like(counts), counts),
        "timestamp": pa.array(rows["timestamp"][positions], TIME),
        **{name: rows[name][positions] for name in ("event", "amount", "win", "hand_paid", "credit")},
        "game_id": names.of(rows["game_id"][positions]),
    }
    del rows
    return function(pa.table(columns).to_pandas())
