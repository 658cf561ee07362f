"""A stored set of sessions, and the transactions in it. A set rests on its ledger and on the set that it continues."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.ledger import lanes
from egm_core.ledger.lanes import Columns, Shard, Window
from egm_core.ledger.layers import Layers
from egm_core.logs.schema import EVENTS, ID_COLUMNS, TIME
from egm_core.results.ledger import LedgerResult, imports_of, names_of, open_ledger, stretches_of
from egm_core.sessions.features import FEATURES
from egm_core.sessions.gathering import gathered
from egm_core.sessions.summary import SessionParams, SessionSummary
from egm_core.store import kinds
from egm_core.store.records import Result

Sessions = Result[SessionParams, SessionSummary]
DESCRIBING = ("session_id", *ID_COLUMNS, "start", "end", "weak_reason")
PIECE_CELLS, FEWEST_COLUMNS = 12_000_000, 12  # narrower pieces grow no longer, since putting layers in order takes room
COLUMNS_AT_ONCE = 3


def session_layers(sessions: Sessions) -> Layers:
    return Layers("sessions", [layer.files for layer in sessions.chain()])


def read_sessions(sessions: Sessions, columns: Iterable[str] | None = None, *, weak: bool = False) -> pa.Table:
    """`session_id` and these columns of the kept sessions, or with `weak` of all, by machine (or player) and start."""
    return pa.concat_tables(session_pieces(sessions, columns, weak=weak))


def session_pieces(
    sessions: Sessions, columns: Iterable[str] | None = None, *, weak: bool = False, ids: np.ndarray | None = None,
    shards: Sequence[Shard] | None = None, window: Window | None = None,
) -> Iterator[pa.Table]:  # fmt: skip
    """As `read_sessions`, a shard of lanes at a time, of only the sessions with these `ids` or in this `window`."""
    names, layers = _checked(sessions, columns), session_layers(sessions)
    chosen = None if ids is None else by_id(ids)

    def read(shard: Shard) -> pa.Table:
        table = layers.table(shard, [*names, "weak_reason"], window)
        wanted = pc.is_null(table["weak_reason"]).to_numpy() | weak
        if chosen is not None:
            wanted &= chosen(table["session_id"])
        return table.select(names) if wanted.all() else table.select(names).filter(wanted)

    return parallel.each(read, shards or session_shards(sessions, len(names)), ahead=1)


def session_shards(sessions: Sessions, columns: int) -> list[Shard]:
    """Shards of which so many columns are a small part of memory."""
    return lanes.shards(sessions.summary["sessions"] * max(columns, FEWEST_COLUMNS), PIECE_CELLS)


def session_frame(sessions: Sessions, columns: Iterable[str], ids: np.ndarray | None = None) -> pd.DataFrame:
    """A few columns of the kept sessions, or of those with these `ids`, with text as sorted categories."""
    names, ids = _checked(sessions, columns)[1:], kept_ids(sessions, ids)
    return pd.DataFrame({"session_id": ids, **gathered(session_layers(sessions), names, ids)}, copy=False)


def session_columns(
    sessions: Sessions, names: Sequence[str], ids: np.ndarray | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    """Each of these features, with its values in the kept sessions, or in these `ids` as they come.

    Few are held at once. Each id must be that of a session in the set, and come once.
    """
    _checked(sessions, names)
    layers, ids = session_layers(sessions), kept_ids(sessions) if ids is None else ids
    step = max(COLUMNS_AT_ONCE, PIECE_CELLS // max(len(ids), 1))
    for first in range(0, len(names), step):
        found = gathered(layers, names[first : first + step], ids)
        for name in list(found):
            yield name, found.pop(name).to_numpy(float)


def kept_ids(sessions: Sessions, among: np.ndarray | None = None) -> np.ndarray:
    """The ids of the kept sessions, or of those `among` these, by lane and start."""
    return np.concatenate([piece["session_id"].to_numpy() for piece in session_pieces(sessions, [], ids=among)])


def by_id(ids: Any, values: Any = True, otherwise: Any = False) -> Callable[[Any], np.ndarray]:
    """A look-up from session ids to their values: by default, whether each is among `ids`.

    Ids are counted from 1, so a plain array serves, in a fraction of the room and time of a join.
    """
    ids, values = np.asarray(ids, np.int64), np.asarray(values)
    table = np.full(ids.max(initial=0) + 2, otherwise, values.dtype)
    table[ids] = values
    return lambda wanted: table.take(np.asarray(wanted, np.int64), mode="clip")


def _checked(sessions: Sessions, columns: Iterable[str] | None) -> list[str]:
    stored = [*DESCRIBING, *sessions.summary["features"]]
    names = list(dict.fromkeys(["session_id", *(stored if columns is None else columns)]))
    for name in names:
        if name not in stored and name in FEATURES:
            raise UserError(
                f"These sessions were saved before the feature {FEATURES[name].label} was added.",
                "Save the sessions again, and then repeat this step on the new ones.",
                command="egm sessionize", page="sessions",
            )  # fmt: skip
        if name not in stored:
            raise UserError(f"Sessions have no column {name}. They have: {', '.join(stored)}.")
    return names


def same_sessions(first: Sessions, second: Sessions) -> bool:
    """Whether two sets were cut from one ledger by one rule."""
    return first.params == second.params and first.source(kinds.LEDGER) == second.source(kinds.LEDGER)


def located(sessions: Sessions) -> Columns:
    from egm_core.sessions import rows

    layers, shards = session_layers(sessions), session_shards(sessions, len(rows.LOCATING))
    return lanes.concatenate([rows.locate(layers.table(shard, rows.LOCATING)) for shard in shards])


def card_play(sessions: Sessions, partial_features: bool = False) -> Iterator[pa.Table]:
    """Each card's own part of each session, and its runs of orphans, measured as sessions are. A shard at a time."""
    from egm_core.sessions import building
    from egm_core.sessions.rule import SessionRule

    ledger, rules = sessions.source(kinds.LEDGER), SessionRule(**sessions.params)
    source, ids = stretches_of(ledger), np.asarray(read_sessions(sessions, [], weak=True)["session_id"])
    source = source.for_features() if partial_features else source
    work = partial(building.card_play, source, rules, names_of(ledger), partial_features)
    for table, count in parallel.each_shard(work, source.shards(rules)):
        yield table.set_column(0, "session_id", pa.array(ids[:count]).take(table["session"])).drop_columns("lane")
        ids = ids[count:]


def transactions(ledger: LedgerResult, sessions: Sessions | None, time_zone: str) -> Iterator[pa.Table]:
    """Every transaction once, a shard at a time, by machine and time, with money in currency units.

    `session_id` is missing for an orphan, and throughout if the sessions are of another ledger.
    """
    from egm_core.sessions import rows as session_rows
    from egm_core.sessions.rule import SessionRule

    opened, names, traits = open_ledger(ledger), names_of(ledger), ledger.summary["traits"]
    files = pa.array([imported.params["name"] for imported in imports_of(ledger)], pa.string())
    money = {"amount": True, "win": "wins" in traits, "credit": "credit" in traits}
    places = located(sessions) if sessions and ledger in sessions.parents else None
    for shard in opened.shards():
        rows = opened.read(shard).rows
        numbers = np.zeros_like(rows["lane"])
        if sessions and places:
            numbers = session_rows.session_ids(rows, SessionRule(**sessions.params), places, shard)
        yield pa.table(
            {
                "timestamp": pa.array(rows["timestamp"], TIME).cast(pa.timestamp("us", time_zone)),
                "event": pa.array(EVENTS).take(rows["event"]),
                **{name: rows[name] / 100 for name, given in money.items() if given},
                **{name: names.of(rows[name]) for name in ID_COLUMNS},
                "session_id": pa.array(numbers, mask=numbers == 0),
                "source_file": files.take(rows["source"]),
                "source_line": rows["line"],
            }
        )
