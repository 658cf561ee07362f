"""A stored set of sessions, and the transactions in it. A set rests on its ledger and on the set that it continues."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.ledger.layers import Layers
from egm_core.logs.schema import EVENTS, ID_COLUMNS, TIME
from egm_core.results.ledger import LedgerResult, imports_of, names_of, open_ledger, stretches_of
from egm_core.sessions.features import FEATURES
from egm_core.sessions.summary import SessionParams, SessionSummary
from egm_core.store import kinds
from egm_core.store.records import Result

if TYPE_CHECKING:  # this loads Numba, which a page that only reads sessions can do without
    from egm_core.ledger.lanes import Columns

Sessions = Result[SessionParams, SessionSummary]
DESCRIBING = ("session_id", *ID_COLUMNS, "start", "end", "weak_reason")


def session_layers(sessions: Sessions) -> Layers:
    return Layers("sessions", [layer.files for layer in sessions.chain()])


def read_sessions(sessions: Sessions, columns: Iterable[str] | None = None, *, weak: bool = False) -> pa.Table:
    """`session_id` and these columns of the kept sessions, or with `weak` of all, by machine (or player) and start."""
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
    table = session_layers(sessions).table(names=[*names, "weak_reason"])
    return (table if weak else table.filter(pc.is_null(table["weak_reason"]))).select(names)


def same_sessions(first: Sessions, second: Sessions) -> bool:
    """Whether two sets were cut from one ledger by one rule."""
    return first.params == second.params and first.source(kinds.LEDGER) == second.source(kinds.LEDGER)


def located(sessions: Sessions) -> "Columns":
    from egm_core.sessions import rows

    return rows.locate(session_layers(sessions).table(names=rows.LOCATING))


def card_play(sessions: Sessions, partial_features: bool = False) -> Iterator[pa.Table]:
    """Each card's own part of each session, and its runs of orphans, measured as sessions are. A shard at a time."""
    from egm_core.sessions import building
    from egm_core.sessions.rule import SessionRule

    ledger, rules = sessions.source(kinds.LEDGER), SessionRule(**sessions.params)
    source, ids = stretches_of(ledger), np.asarray(read_sessions(sessions, [], weak=True)["session_id"])
    source = source.for_features() if partial_features else source
    work = partial(building.card_play, source, rules, names_of(ledger), partial_features)
    for table, count in parallel.each(work, source.shards(rules)):
        yield table.set_column(0, "session_id", pa.array(ids[:count]).take(table["session"]))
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
