"""Find the transactions of stored sessions again, by applying their rule to their lanes' rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.ledger import lanes
from egm_core.ledger.ids import Names
from egm_core.ledger.lanes import Columns, Shard
from egm_core.ledger.ledger import Ledger
from egm_core.logs.schema import TIME
from egm_core.sessions import stretches
from egm_core.sessions.outline import outline
from egm_core.sessions.rule import SessionRule

Outcome = TypeVar("Outcome")
LOCATING = ("session_id", "transactions", "weak_reason")
MONEY = ("amount", "win", "hand_paid", "credit")


def locate(sessions: pa.Table) -> Columns:
    """Each session's id, `lane`, `place` among the lane's sessions and `transactions`, and whether it is `kept`."""
    located = {name: sessions[name].to_numpy() for name in ("session_id", "lane", "transactions")}
    place = np.arange(len(sessions)) - np.searchsorted(located["lane"], located["lane"])
    return located | {"place": place, "kept": sessions["weak_reason"].is_null().to_numpy()}


def choose(located: Columns, session_ids: Sequence[int] | None, first: int | None) -> Columns:
    """These sessions, or else the kept ones, cut to their `first` rows."""
    chosen = located["kept"]
    if session_ids is not None:
        numbers = np.asarray(session_ids, np.int64)
        if len(strange := numbers[~np.isin(numbers, located["session_id"])]):
            raise UserError(f"There is no session {strange[0]} among these sessions.")
        chosen = np.isin(located["session_id"], numbers)
    wanted = lanes.take(located, chosen)
    return wanted if first is None else wanted | {"transactions": np.minimum(wanted["transactions"], first)}


def positions_in(rows: Columns, rules: SessionRule, wanted: Columns) -> np.ndarray:
    """Where the wanted sessions' rows stand among those of their whole lanes."""
    starts = starts_in(rows, rules, wanted)
    return lanes.ranges(starts, starts + wanted["transactions"])


def starts_in(rows: Columns, rules: SessionRule, wanted: Columns) -> np.ndarray:
    """Where each wanted session begins, given its `place` among the sessions of these rows of its lane."""
    cut = stretches.cut(rows, min(stretches.CUT_SECONDS, rules.shortest_gap))
    found = outline(cut, rules)
    return found["first_row"][np.searchsorted(cut["lane"][found["first"]], wanted["lane"]) + wanted["place"]]


def session_ids(rows: Columns, rules: SessionRule, located: Columns, shard: Shard) -> np.ndarray:
    """The session of each of a shard's rows, or 0 for an orphan."""
    inside = lanes.take(located, lanes.span(located["lane"], shard))
    numbers = np.zeros(len(rows["lane"]), np.int64)
    numbers[positions_in(rows, rules, inside)] = np.repeat(inside["session_id"], inside["transactions"])
    return numbers


def by_shard(wanted: Columns, ledger: Ledger) -> Iterator[Columns]:
    """The wanted sessions in pieces that can each be read alone. There is always one piece."""
    if len(wanted["lane"]) == 0:
        yield wanted
    for shard in ledger.shards():
        piece = lanes.take(wanted, lanes.span(wanted["lane"], shard))
        if len(piece["lane"]):
            yield piece


def apply(
    function: Callable[[pd.DataFrame], Outcome], ledger: Ledger, rules: SessionRule, names: Names, cents: bool,
    wanted: Columns,
) -> Outcome:  # fmt: skip
    lane, counts = wanted["lane"], wanted["transactions"]
    rows = ledger.read(Shard(lane[0], lane[-1] + 1) if len(lane) else Shard(0, 0)).rows
    positions = positions_in(rows, rules, wanted)
    columns = {
        "session_id": np.repeat(wanted["session_id"], counts),
        "position": lanes.ranges(np.zeros_like(counts), counts),
        "timestamp": pa.array(rows["timestamp"][positions], TIME),
        "event": rows["event"][positions],
        **{name: rows[name][positions] if cents else rows[name][positions] / 100 for name in MONEY},
        "game_id": names.of(rows["game_id"][positions]),
    }
    del rows
    return function(pa.table(columns).to_pandas())
