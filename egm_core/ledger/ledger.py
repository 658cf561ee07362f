"""All imports read as one log: a shard of lanes at a time, by time, each transaction once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from egm_core.errors import UserError
from egm_core.ledger import lanes, settling
from egm_core.ledger.lanes import Columns, Shard, pick
from egm_core.ledger.parts import MOST_GROUPS, UNKNOWN, blank, lane_of
from egm_core.logs.schema import TRANSACTIONS, WIN

# Small shards stay in the processor's cache, but one finer than the parts' row groups reads rows that it drops.
SHARD_ROWS, LARGEST_SHARD_ROWS = 250_000, 2_500_000
LOSING_STREAK = 50  # a file with so many plays and no word of a win does not record wins


@dataclass(frozen=True)
class Source:
    """One imported file: its folder, and the summary that `store_file` gave."""

    name: str
    folder: Path
    summary: dict[str, Any]

    @property
    def has_cash(self) -> bool:
        return bool(self.summary["events"]["cash_in"] or self.summary["events"]["cash_out"])

    @property
    def plays(self) -> int:
        return self.summary["events"]["bet"] + self.summary["events"]["bonus"]

    @property
    def wins(self) -> str | None:
        """How the file writes prizes, or None where it has too few plays to tell."""
        if self.summary["events"]["win"]:
            return "as rows of their own"
        if self.summary["won"]:
            return "on the plays"
        return "not at all" if self.plays >= LOSING_STREAK else None

    def overlaps(self, other: "Source") -> bool:
        return self.summary["first"] <= other.summary["last"] and other.summary["first"] <= self.summary["last"]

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


@dataclass(frozen=True)
class Ledger:
    sources: Sequence[Source]  # in the order of import
    traits: Sequence[str]

    def shards(self) -> list[Shard]:
        rows = sum(source.summary["rows"] for source in self.sources)
        return max(lanes.shards(rows, SHARD_ROWS, MOST_GROUPS), lanes.shards(rows, LARGEST_SHARD_ROWS), key=len)

    def read(self, shard: Shard, tails: Columns | None = None) -> tuple[Columns, np.ndarray]:
        """A shard's transactions by lane and time, and how many rows of each source were duplicates.

        Beside the fields of a log, the columns are `lane`, `source` (a position in `sources`) and
        `expected_credit`. `tails` gives the `credit` that each `lane` held before these sources.
        """
        rows = self._stored(shard)
        order = _by_time(rows)
        for name in ("lane", "source", *TRANSACTIONS.names):
            rows[name] = rows[name].take(order) if name in rows else np.full(len(order), blank(name))
        duplicates = np.zeros(len(self.sources), np.int64)
        if len(self.sources) > 1:
            identity = ("event", "amount", "win", "credit", "machine_id", "player_id", "game_id")
            columns = pick(rows, "lane", "timestamp", "source", *identity)
            rows = _without(rows, settling.find_duplicates(duplicates, *columns))
            if any(source.gives("sequence") for source in self.sources):
                rows = _by_sequence_across_files(rows)
        if (rows["event"] == WIN).any():
            folded = settling.fold_wins(*pick(rows, "lane", "event", "win", "hand_paid", "credit"))
            rows = _without(rows, folded)
        if "credit" in self.traits:
            edges = lanes.edges(rows["lane"])
            opening = carried(tails, "credit", rows["lane"][edges[:-1]])
            money = pick(rows, "event", "amount", "win", "hand_paid", "credit")
            rows["expected_credit"] = settling.follow_credit(edges, opening, *money)
        else:
            rows["credit"] = rows["expected_credit"] = np.zeros(len(rows["lane"]), np.int64)
        return rows, duplicates

    def _stored(self, shard: Shard) -> Columns:
        """The shard's rows as stored, file by file, from the file that starts earliest."""
        by = "machine_id" if "cash" in self.traits else "player_id"
        pieces = []
        for number, source in sorted(enumerate(self.sources), key=lambda pair: pair[1].summary["first"]):
            step = -1 if source.summary["newest_first"] else 1
            for part in source.summary["parts"][::step]:
                path = source.folder / part["file"]
                piece = lanes.read(path, shard) if part["by"] in (None, by) else _relaned(path, shard, by)
                piece["source"] = np.full(len(piece["lane"]), number, np.int32)
                pieces.append(lanes.take(piece, slice(None, None, step)))
        return {
            name: np.concatenate([p[name] if name in p else np.full(len(p["lane"]), blank(name)) for p in pieces])
            for name in set().union(*pieces)
        }


def carried(tails: Columns | None, name: str, wanted: np.ndarray) -> np.ndarray:
    """A column of the lanes' last rows, for the wanted lanes; UNKNOWN for a new lane."""
    if tails is None or len(tails["lane"]) == 0:
        return np.full(len(wanted), UNKNOWN)
    found = np.searchsorted(tails["lane"], wanted).clip(max=len(tails["lane"]) - 1)
    return np.where(tails["lane"][found] == wanted, tails[name][found], UNKNOWN)


def _relaned(path: Path, shard: Shard, by: str) -> Columns:
    # Stored before it was known whether the log has cash rows, so any row group may hold this shard.
    rows = lanes.read(path)
    rows["lane"] = lane_of(rows["machine_id"], rows["player_id"], by)
    inside = np.flatnonzero((rows["lane"] >= shard.low) & (rows["lane"] < shard.high))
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
