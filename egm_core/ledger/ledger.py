"""All imports read as one ledger: a shard of lanes at a time, by time, each transaction once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.checksums import Files
from egm_core.errors import UserError
from egm_core.ledger import REPLACES_FILE, credit, duplicates, lanes
from egm_core.ledger.lanes import Columns, Shard, Window, pick
from egm_core.ledger.parts import MOST_GROUPS, UNKNOWN, blank, lane_of
from egm_core.ledger.summary import ImportSummary
from egm_core.logs.schema import TRANSACTIONS, WIN

# Small shards stay in the processor's cache, but one finer than the parts' row groups reads rows that it drops.
SHARD_ROWS, LARGEST_SHARD_ROWS = 250_000, 2_500_000
LOSING_STREAK = 50  # a file with so many plays and no word of a win does not record wins


@dataclass(frozen=True)
class Source:
    """One imported file: its folder, and the summary that `store_file` gave."""

    name: str
    files: Files
    summary: ImportSummary

    @property
    def has_cash(self) -> bool:
        return bool(self.summary["events"]["cash_in"] or self.summary["events"]["cash_out"])

    @property
    def plays(self) -> int:
        return self.summary["events"]["bet"] + self.summary["events"]["bonus"]

    def replaces(self) -> Columns | None:
        """The spans in which it takes the place of earlier imports, in order. See `duplicates.SPAN`."""
        if REPLACES_FILE not in self.files:
            return None
        return lanes.as_columns(pq.read_table(self.files[REPLACES_FILE], partitioning=None))

    def gives(self, field: str) -> bool:
        return field in self.summary["fields"]


def traits_of(sources: Sequence[Source]) -> list[str]:
    """What these files, taken together, can tell."""
    cash = any(source.has_cash for source in sources)
    on_machines = next((s for s in sources if s.has_cash and s.gives("machine_id")), None)
    on_players = next((s for s in sources if not s.has_cash and not s.gives("machine_id")), None)
    if on_machines and on_players:
        raise UserError(
            f"{on_machines.name} is a log of machines with cash rows, while {on_players.name} has only players' "
            "bets. Their sessions follow different rules, so load them into separate workspaces."
        )
    played = [source for source in sources if source.plays]
    found = {
        "cash": cash,
        "credit": cash or (played and all(source.gives("credit") for source in played)),
        "bonus": any(source.summary["events"]["bonus"] for source in sources),
        "games": played and all(source.gives("game_id") for source in played),
        "wins": any(source.gives("win") for source in sources)
        and all(source.gives("win") or source.plays < LOSING_STREAK for source in played),
        **{f"{kind}s": any(s.gives(f"{kind}_id") for s in sources) for kind in ("machine", "player", "venue")},
    }
    return [trait for trait, present in found.items() if present]


class Reading(NamedTuple):
    rows: Columns  # the fields of a log, and `lane`, `source` (a position in the sources), `expected_credit`, `rebuilt`
    duplicates: np.ndarray  # how many rows of each source were copies
    replaced: np.ndarray  # and how many a later source has replaced
    interleaved: Columns  # `lane`, `timestamp` and `source` of rows that only one file has, with the `covering` file


@dataclass(frozen=True)
class Ledger:
    sources: Sequence[Source]  # in the order of import
    traits: Sequence[str]
    recovers: bool = True  # whether rebuilt credit recovers from lost rows, which ledgers of format 1 did not
    folds: bool = True  # whether win rows are added to their plays

    @property
    def rebuilds_credit(self) -> bool:
        return "cash" in self.traits and not all(source.gives("credit") for source in self.sources)

    def shards(self, since: int = UNKNOWN) -> list[Shard]:
        """Shards that suit all rows, or those from a time on."""
        rows = sum(source.summary["rows"] for source in self.sources if source.summary["last"] >= since)
        return max(lanes.shards(rows, SHARD_ROWS, MOST_GROUPS), lanes.shards(rows, LARGEST_SHARD_ROWS), key=len)

    def read(self, shard: Shard, window: Window | None = None, opening: np.ndarray | None = None) -> Reading:
        """A shard's transactions by lane and time. With a `window`, `opening` is each lane's credit before it."""
        rows = self.stored(shard, window)
        order = _by_time(rows)
        for name in ("lane", "source", *TRANSACTIONS.names):
            rows[name] = rows[name].take(order) if name in rows else np.full(len(order), blank(name))
        # What a file has left of the earlier rows is other play than its own, however alike. Spans with no ranks are
        # from before that was certain.
        spans = [source.replaces() for source in self.sources]
        apart = np.array(["first_rank" in (one or ()) for one in spans], bool)
        rows, replaced = _unreplaced(rows, spans, apart)
        rows, copies, interleaved = self._once(rows, apart)
        if self.folds and (rows["event"] == WIN).any():
            rows = _without(rows, credit.fold_wins(*pick(rows, "lane", "event", "win", "hand_paid", "credit")))
        count, edges = len(rows["lane"]), lanes.edges(rows["lane"])
        if "credit" in self.traits:
            present, ends = rows["lane"][edges[:-1]], np.zeros(count, bool)
            held = np.full(len(present), UNKNOWN)
            if window is not None and opening is not None:
                held = lanes.look_up(window.lane, opening, present, UNKNOWN)
            if self.recovers and self.rebuilds_credit:
                ends = credit.visit_ends(*pick(rows, "lane", "timestamp", "timestamp", "event", "event"))
            money = rows["event"], rows["amount"], rows["win"] - rows["hand_paid"], rows["credit"]
            rows["expected_credit"], rows["rebuilt"] = credit.follow_credit(edges, held, ends, *money)
        else:
            rows["credit"] = rows["expected_credit"] = np.zeros(count, np.int64)
            rows["rebuilt"] = np.zeros(count, bool)
        return Reading(rows, copies, replaced, interleaved)

    def stored(self, shard: Shard, window: Window | None = None, names: Sequence[str] | None = None) -> Columns:
        """The shard's rows as stored, file by file, from the file that starts earliest."""
        by = "machine_id" if "cash" in self.traits else "player_id"
        since = UNKNOWN if window is None else window.first_in(shard)
        pieces = [_NO_ROWS]
        for number, source in sorted(enumerate(self.sources), key=lambda pair: pair[1].summary["first"]):
            step = -1 if source.summary["newest_first"] else 1
            for part in source.summary["parts"][::step] if source.summary["last"] >= since else ():
                path = source.files[part["file"]]
                if part["by"] in (None, by):
                    table = lanes.read(path, shard, names, window)
                    piece = {name: table[name].to_numpy() for name in table.column_names}
                else:
                    piece = _relaned(lanes.read(path), shard, window, by)
                piece["source"] = np.full(len(piece["lane"]), number, np.int32)
                pieces.append(lanes.take(piece, slice(None, None, step)))
        return {  # `_NO_ROWS` makes narrow numbers 64 bits wide again
            name: np.concatenate([p[name] if name in p else np.full(len(p["lane"]), blank(name)) for p in pieces])
            for name in (set().union(*pieces) if names is None else {"lane", "timestamp", "source", *names})
        }

    def _once(self, rows: Columns, apart: np.ndarray) -> tuple[Columns, np.ndarray, Columns]:
        """The rows without copies, how many of those each source had, and the interleaved rows."""
        copies, (lane, time, source) = np.zeros(len(self.sources), np.int64), pick(rows, "lane", "timestamp", "source")
        covering, copy = np.full(len(lane) * (len(copies) > 1), -1), np.zeros(len(lane), bool)
        if len(copies) > 1:
            alone = ~copy
            tied, original, completed = _originals(rows, copies, apart)
            for name, values in zip(duplicates.SAME_IF_GIVEN, completed.T, strict=True):
                rows[name][tied] = values
            copy[tied[original >= 0]] = True
            alone[copy] = alone[tied[original[original >= 0]]] = False
            first, last = np.array([(s.summary["first"], s.summary["last"]) for s in self.sources]).T.copy()
            covering = duplicates.find_interleaved(lane, time, source, alone, first, last)
        marked = np.flatnonzero(covering >= 0)
        interleaved = lanes.take({"lane": lane, "timestamp": time, "source": source, "covering": covering}, marked)
        rows = _without(rows, copy)
        if len(copies) > 1 and any(source.gives("sequence") for source in self.sources):
            rows = _by_sequence_across_files(rows)
        return rows, copies, interleaved


_NO_ROWS: Columns = {
    "source": np.zeros(0, np.int32),
    "event": np.zeros(0, np.int8),
    **dict.fromkeys(("lane", "timestamp"), np.zeros(0, np.int64)),
}


def _unreplaced(rows: Columns, spans: list[Columns | None], apart: np.ndarray) -> tuple[Columns, np.ndarray]:
    """The rows that lie in no later source's spans, and how many of the others each source had."""
    gone = np.zeros(len(rows["lane"]), bool)
    for number, own in enumerate(spans):
        if own is not None:
            own = {"first_rank": 0 * own["lane"], "last_rank": np.full_like(own["lane"], lanes.NEVER)} | own
            earlier = lanes.take(rows, at := np.flatnonzero((rows["source"] < number) & ~gone))
            tied, original, _ = _originals(earlier, np.zeros(number, np.int64), apart)
            copies, counted = tied[original >= 0], earlier["event"] != WIN
            counted[copies] = False
            lane, time = pick(earlier, "lane", "timestamp")
            rank = duplicates.tie_ranks(lane, time, counted)
            rank[copies] = rank[tied[original[original >= 0]]]  # a copy goes or stays with its original
            arguments = [*pick(own, *duplicates.SPAN), lane, time, rank]
            gone[at] = duplicates.within(*arguments)
    return _without(rows, gone), np.bincount(rows["source"][gone], minlength=len(spans))


def _originals(rows: Columns, copies: np.ndarray, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that could be copies, `duplicates.find_originals` of those, and their completed SAME_IF_GIVEN."""
    tied = _tied_across_files(*pick(rows, "lane", "timestamp", "source"))
    same, optional = (
        np.column_stack([rows[name][tied] for name in names]) for names in (duplicates.SAME, duplicates.SAME_IF_GIVEN)
    )
    lane, time, source = (rows[name][tied] for name in ("lane", "timestamp", "source"))
    original = duplicates.find_originals(copies, lane, time, source, same, optional, apart) if len(tied) else tied
    return tied, original, optional


def _tied_across_files(lane: np.ndarray, time: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The rows of those times at which a lane has rows of several files."""
    tied = (lane[1:] == lane[:-1]) & (time[1:] == time[:-1])
    if len(crossings := np.flatnonzero(tied & (source[1:] != source[:-1]))) == 0:
        return crossings
    tie = np.append(0, np.cumsum(~tied))
    return np.flatnonzero(np.bincount(tie[crossings], minlength=tie[-1] + 1)[tie])


def _relaned(table: pa.Table, shard: Shard, window: Window | None, by: str) -> Columns:
    # Stored before it was known whether the log has cash rows, so any row group may hold this shard.
    rows = lanes.as_columns(table)
    lane = rows["lane"] = lane_of(rows["machine_id"], rows["player_id"], by)
    late_enough = window is None or rows["timestamp"] >= window.of(lane)
    inside = np.flatnonzero((lane >= shard.low) & (lane < shard.high) & late_enough)
    return lanes.take(rows, inside[np.argsort(rows["line"][inside], kind="stable")])


def _without(rows: Columns, dropped: np.ndarray) -> Columns:
    return lanes.take(rows, ~dropped) if dropped.any() else rows


def _by_time(rows: Columns) -> np.ndarray:
    """The order by lane, time, file, sequence and place in the file."""
    order = lanes.by_lane(rows["lane"])
    lane, time = rows["lane"].take(order), rows["timestamp"].take(order)
    backwards, keys = time[1:] < time[:-1], [time, lane]
    if "sequence" in rows:
        sequence = rows["sequence"].take(order)
        backwards |= (time[1:] == time[:-1]) & (sequence[1:] < sequence[:-1])
        keys = [sequence, np.cumsum(np.diff(rows["source"], prepend=-1) != 0).take(order), *keys]
    # Most logs are in time order already.
    return order[np.lexsort(keys)] if (backwards & (lane[1:] == lane[:-1])).any() else order


def _by_sequence_across_files(rows: Columns) -> Columns:
    lane, time, sequence = rows["lane"], rows["timestamp"], rows["sequence"]
    tied = (lane[1:] == lane[:-1]) & (time[1:] == time[:-1])
    if not (tied & (sequence[1:] < sequence[:-1])).any():
        return rows
    tie = np.append(0, np.cumsum(~tied))
    numbered = np.bincount(tie, sequence == UNKNOWN)[tie] == 0
    return lanes.take(rows, np.lexsort((np.where(numbered, sequence, 0), tie)))
