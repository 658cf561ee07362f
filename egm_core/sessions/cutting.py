"""One pass over a shard's transactions that yields all that later work needs of them.

New files change a lane only from some time on. The rows from there are read twice, without the new files and with
them, and the difference is what the new ledger stores.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.ledger import credit, lanes, layers
from egm_core.ledger.lanes import Columns, Shard, Window, pick
from egm_core.ledger.layer import Change
from egm_core.ledger.layers import Layers
from egm_core.ledger.ledger import Ledger, Reading
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import WIN
from egm_core.sessions import responses, stretches
from egm_core.sessions.extent import Extent
from egm_core.sessions.features import SECOND

TABLES = ("stretches", "mismatches", "recoveries")
LARGEST_OUTLINE = 1_000_000  # the earlier stretches of a shard, a few of whose columns are held in memory
_CREDIT = ("lane", "machine_id", "player_id", "timestamp", "event", "amount", "win", "credit", "expected_credit",
           "line", "source")  # fmt: skip
_OUTLINE = ("end", "first_event", "last_event", "last_credit", "bets", "bonus_games")

# A ledger's totals, each a sum of columns of its stretches.
_TOTALS = {
    "transactions": ("rows",),
    "plays": ("bets", "bonus_games"),
    "wagered_cents": ("stake", "bonus_stake"),
    "won_cents": ("primary_win", "bonus_win"),
    "cash_in_cents": ("cash_in",),
    "cash_out_cents": ("cash_out",),
}


@dataclass(frozen=True)
class Earlier:
    """The ledger that a new one continues. Its sources are the new one's first."""

    ledger: Ledger
    tables: Mapping[str, Layers]


@dataclass(frozen=True)
class ShardCut:
    """What a shard adds to the earlier ledger. Its counts may be negative."""

    changes: dict[str, Change]  # by the names in TABLES
    coverage: pd.DataFrame  # `rows` by `lane`, `machine_id` and local `day`
    totals: Counter[str]
    duplicates: np.ndarray  # for each source
    replaced: np.ndarray
    interleaved: Columns
    extent: Extent  # of the stretches that were cut
    shrinks: bool  # those that they take the place of had a time or an id that they lack


def cut_shard(ledger: Ledger, earlier: Earlier | None, zone: str, shard: Shard) -> ShardCut:
    if earlier is None:
        window, now, before = None, ledger.read(shard), replace(ledger, sources=[]).read(shard)
    else:
        window, now, before = _reread(ledger, earlier, shard)
    wrong, rebuilt = now.rows["credit"] != now.rows["expected_credit"], now.rows["rebuilt"]
    checked = {name: now.rows[name] for name in _CREDIT}
    cut = responses.added(now.rows, stretches.cut(now.rows))
    found = cut, lanes.take(checked, wrong & ~rebuilt), lanes.take(checked, wrong & rebuilt)
    changes, totals, extent, shrinks = {}, Counter[str](), Extent.of(cut), False
    for name, new in zip(TABLES, map(lanes.as_table, found), strict=True):
        old = earlier.tables[name].table(shard, window=window) if earlier and name in earlier.tables else new[:0]
        changes[name] = layers.change(old, new)
        totals.update(_totals(name, new))
        totals.subtract(_totals(name, old))
        shrinks |= name == "stretches" and not extent.covers(Extent.of(old))
    coverage = pd.DataFrame(lanes.concatenate([_coverage(now.rows, zone, 1), _coverage(before.rows, zone, -1)]))
    coverage = coverage.groupby(["lane", "machine_id", "day"], as_index=False).sum()
    padding = (0, len(now.duplicates) - len(before.duplicates))
    return ShardCut(
        changes, coverage[coverage["rows"] != 0], totals, now.duplicates - np.pad(before.duplicates, padding),
        now.replaced - np.pad(before.replaced, padding), now.interleaved, extent, shrinks,
    )  # fmt: skip


def _totals(name: str, table: pa.Table) -> dict[str, int]:
    summed = _TOTALS if name == "stretches" else {}
    return {name: len(table)} | {
        total: sum(int(table[column].to_numpy().sum()) for column in columns) for total, columns in summed.items()
    }


def _reread(ledger: Ledger, earlier: Earlier, shard: Shard) -> tuple[Window, Reading, Reading]:
    """A window that holds all that the new sources change, and its rows with them and without."""
    new = replace(ledger, sources=ledger.sources[len(earlier.ledger.sources) :])
    changed = [pick(new.stored(shard, names=[]), "lane", "timestamp")]
    for spans in filter(None, (source.replaces() for source in new.sources)):
        changed.append(pick(lanes.take(spans, lanes.span(spans["lane"], shard)), "lane", "first"))
    since = Window.earliest(*map(np.concatenate, zip(*changed, strict=True)))
    window, (now, before) = _read_since([ledger, earlier.ledger], earlier.tables["stretches"], shard, since)
    return window, now, before


def rows_from(ledger: Ledger, stored: Layers, shard: Shard, window: Window) -> Columns:
    """A window's rows, with the credit that they have when the lanes are read whole."""
    rows = _read_since([ledger], stored, shard, window)[1][0].rows
    inside = rows["timestamp"] >= window.of(rows["lane"])
    return rows if inside.all() else lanes.take(rows, np.flatnonzero(inside))


def _read_since(ledgers: Sequence[Ledger], stored: Layers, shard: Shard, since: Window) -> tuple[Window, list[Reading]]:
    """The window moved back to where reading can resume, and each ledger's rows in it."""
    rebuilds_credit = ledgers[0].rebuilds_credit

    def opened(window: Window, move: Callable[..., Window]) -> tuple[Window, np.ndarray]:
        window, cut = stored.moved_back(shard, _OUTLINE, window, partial(move, rebuilds_credit=rebuilds_credit))
        return window, np.append(cut["last_credit"], UNKNOWN)[layers.last_before(cut, window)]

    window, opening = opened(since, _resumed)
    while True:
        read = [ledger.read(shard, window, opening) for ledger in ledgers]
        # A win row that is still here may belong to a play before the window.
        stray = np.concatenate([one.rows["lane"][one.rows["event"] == WIN] for one in read])
        if not len(short := np.flatnonzero(np.isin(window.lane, stray))):
            return window, read
        further, held = opened(Window(window.lane[short], window.since[short]), _resumed_at_a_play)
        if not (found := further.since != lanes.ALWAYS).any():
            return window, read
        window.since[short[found]], opening[short[found]] = further.since[found], held[found]


def _resumed_at_a_play(cut: Columns, window: Window, rebuilds_credit: bool) -> Window:
    """From when each lane must be cut again to take in its last play before the window: ALWAYS if there is none."""
    play = layers.last_before(cut, window, cut["bets"] + cut["bonus_games"] > 0)
    further = _resumed(cut, Window(window.lane, np.append(cut["start"], 0)[play] + 1), rebuilds_credit)
    return Window(window.lane, np.where(play >= 0, further.since, lanes.ALWAYS))


def _resumed(cut: Columns, changed: Window, rebuilds_credit: bool) -> Window:
    """From when each lane must be cut again, given its first change."""
    last = layers.last_before(cut, changed)
    start, end = (np.append(cut[name], 0)[last] for name in ("start", "end"))
    if rebuilds_credit:
        # The credit at the end of a visit depends on the whole of the next.
        ends = credit.visit_ends(*pick(cut, "lane", "start", "end", "first_event", "last_event"))
        visit = layers.last_before(cut, Window(changed.lane, start), ends)
        first = np.where(visit >= 0, visit, np.searchsorted(cut["lane"], changed.lane))
        since = np.where(last >= 0, np.append(cut["start"], 0)[first] + 1, changed.since)
        return layers.back_to_a_start(cut, Window(changed.lane, since))
    apart = changed.since - end >= stretches.CUT_SECONDS * SECOND
    return Window(changed.lane, np.where(apart, changed.since, layers.back_to_a_start(cut, changed).since))


def _coverage(rows: Columns, zone: str, sign: int) -> Columns:
    """Rows by lane, machine and local day. A day may come more than once."""
    # Every zone's midnight falls on a quarter of an hour, so only the first row of each quarter needs its date.
    quarter, lane, machine = rows["timestamp"] // (900 * SECOND), rows["lane"], rows["machine_id"]
    changes = (quarter[1:] != quarter[:-1]) | (machine[1:] != machine[:-1]) | (lane[1:] != lane[:-1])
    starts = np.flatnonzero(np.append(True, changes))[: len(quarter)]
    local = pd.to_datetime(rows["timestamp"][starts], unit="us", utc=True).tz_convert(zone).tz_localize(None)
    counts = sign * np.diff(starts, append=len(quarter))
    return {"lane": lane[starts], "machine_id": machine[starts], "day": local.floor("D").to_numpy(), "rows": counts}
