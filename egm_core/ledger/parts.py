"""Store one file's transactions as parts: a few million rows each, grouped by lane, in file order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numba import njit

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.ledger import NAMES_FILE, REJECTS_FILE, ids, lanes
from egm_core.ledger.summary import ImportSummary, Part
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT, EVENTS, ID, ID_COLUMNS, REJECTS, LogReader
from egm_core.progress import Progress, silent

PART_ROWS = 3_000_000
GROUP_ROWS, MOST_GROUPS = 8_192, 128
UNKNOWN = np.iinfo(np.int64).min  # a credit or sequence that the file does not give


def blank(name: str) -> int:
    """What stands for a value that a row does not have."""
    return UNKNOWN if name in ("credit", "sequence") else 0


def lane_of(machine: np.ndarray, player: np.ndarray, by: str) -> np.ndarray:
    """Each row's lane: its id of the kind `by`, or its other id where that one is missing."""
    first, second = (machine, player) if by == "machine_id" else (player, machine)
    return np.where(first != ids.NOBODY, first, second)


@dataclass(frozen=True)
class _Written:
    part: Part
    names: pa.Table
    events: np.ndarray
    fields: set[str]
    staked: int
    won: int
    first: int
    last: int
    rises: int  # steps forward in time within a lane
    falls: int


def store_file(reader: LogReader, folder: Path, has_cash: bool, progress: Progress = silent) -> ImportSummary:
    """Write a file's parts, names and rejected rows into `folder`, and return the import's summary.

    `has_cash` says that the log so far has cash rows, so that its lanes are machines.
    """
    counts: Counter[str] = Counter()

    def chunks() -> Iterator[list[pa.Table]]:
        waiting: list[pa.Table] = []
        with pq.ParquetWriter(folder / REJECTS_FILE, REJECTS, compression="zstd", store_schema=False) as rejects:
            for batch in reader.batches(progress):
                counts.update(
                    rows=len(batch.rows), rejected=len(batch.rejects), replayed=batch.duplicates, ignored=batch.ignored
                )
                if len(batch.rejects):
                    rejects.write_table(batch.rejects.cast(REJECTS))
                if len(batch.rows):
                    waiting.append(batch.rows)
                if sum(map(len, waiting)) >= PART_ROWS:
                    yield waiting
                    waiting = []
        if waiting:
            yield waiting

    def write(numbered: tuple[int, list[pa.Table]]) -> _Written:
        return _write_part(numbered[1], folder / f"part-{numbered[0]:05}.parquet", has_cash)

    written = list(parallel.each(write, enumerate(chunks()), ahead=1))
    if not written:
        raise UserError(_nothing_read(reader.name, folder))
    ids.write_names(ids.merge_names(part.names for part in written), folder / NAMES_FILE)
    return {
        "rows": counts["rows"],
        "rejected": counts["rejected"],
        "replayed": counts["replayed"],
        "ignored": counts["ignored"],
        "events": dict(zip(EVENTS, sum(part.events for part in written).tolist(), strict=True)),  # type: ignore[union-attr]
        "fields": sorted(set().union(*(part.fields for part in written))),
        "staked": sum(part.staked for part in written),
        "won": sum(part.won for part in written),
        "first": min(part.first for part in written),
        "last": max(part.last for part in written),
        "newest_first": not any(part.rises for part in written) and sum(part.falls for part in written) > 1,
        "parts": [part.part for part in written],
    }


def _nothing_read(name: str, folder: Path) -> str:
    with pq.ParquetFile(folder / REJECTS_FILE) as rejects:
        if rejects.metadata.num_rows == 0:
            return f"{name} holds no transactions. Nothing was imported."
        first = next(rejects.iter_batches(1)).to_pylist()[0]
    return f"No row of {name} could be read, so nothing was imported. Line {first['line']}: {first['reason']}"


def _write_part(tables: list[pa.Table], path: Path, has_cash: bool) -> _Written:
    chunks = [chunk for table in tables for chunk in table.to_batches() if len(chunk)]
    tables.clear()  # the caller's list would keep these rows in memory for as long as the next part's
    events = np.sum([np.bincount(_values(chunk, "event"), minlength=len(EVENTS)) for chunk in chunks], axis=0)
    fields = {name for chunk in chunks for name in chunk.schema.names if chunk[name].null_count < len(chunk)}
    coded = {name: _Coded(name, chunks) for name in ID_COLUMNS if name in fields}
    by = "machine_id" if has_cash or events[CASH_IN] or events[CASH_OUT] else "player_id"
    keys = [coded[name] for name in sorted(ID_COLUMNS[:2], key=lambda name: name != by) if name in fields]

    ordered_lanes, places = _places(keys)
    columns = {"lane": ordered_lanes}
    for name in sorted(fields):
        pieces = coded[name].codes if name in coded else [_values(chunk, name) for chunk in chunks]
        if name != "hand_paid" or any(piece.any() for piece in pieces):
            columns[name] = np.empty(len(ordered_lanes), _narrowest(name, pieces))
            for place, piece in zip(places, pieces, strict=True):
                columns[name][place] = piece.astype(columns[name].dtype, copy=False)

    with lanes.Writer(path) as writer:
        for shard in lanes.shards(len(ordered_lanes), GROUP_ROWS, MOST_GROUPS):
            group = lanes.take(columns, lanes.span(ordered_lanes, shard))
            writer.write(group | {name: column.numbers.take(group[name]) for name, column in coded.items()})
    times, plays = columns["timestamp"], (columns["event"] == BET) | (columns["event"] == BONUS)
    same_lane = ordered_lanes[1:] == ordered_lanes[:-1]
    return _Written(
        {"file": path.name, "by": by if len(keys) == 2 else None},
        ids.merge_names(column.names(columns[name]) for name, column in coded.items()),
        events,
        fields,
        int(columns["amount"].sum(dtype=np.int64, where=plays)),
        int(np.sum(columns.get("win", 0), dtype=np.int64)),
        int(times.min()),
        int(times.max()),
        int(np.count_nonzero(same_lane & (times[1:] > times[:-1]))),
        int(np.count_nonzero(same_lane & (times[1:] < times[:-1]))),
    )


def _values(chunk: pa.RecordBatch, name: str) -> np.ndarray:
    if name not in chunk.schema.names:
        return np.full(len(chunk), blank(name))
    values = chunk[name].view(pa.int64()) if name == "timestamp" else chunk[name]
    return (values.fill_null(blank(name)) if values.null_count else values).to_numpy()


def _narrowest(name: str, pieces: list[np.ndarray]) -> np.dtype:
    """Sorting and writing cost by the byte. The ledger widens numbers again as it reads them."""
    if name == "timestamp" or pieces[0].dtype != np.int64:
        return pieces[0].dtype
    fits = all(piece.min() >= -(2**31) and piece.max() < 2**31 for piece in pieces)
    return np.dtype(np.int32 if fits else np.int64)


class _Coded:
    """An id column as each chunk's codes into one list of numbers. The last number stands for a missing id."""

    def __init__(self, field: str, chunks: list[pa.RecordBatch]) -> None:
        given = [chunk[field] if field in chunk.schema.names else pa.nulls(len(chunk), ID) for chunk in chunks]
        unified = pa.chunked_array(given, ID).unify_dictionaries().chunks
        self.field, self.dictionary = field, unified[0].dictionary
        self.numbers = np.append(ids.numbers(field, self.dictionary), ids.NOBODY)
        missing, kind = len(self.dictionary), np.min_scalar_type(len(self.dictionary))
        self.codes = [column.indices.fill_null(missing).to_numpy().astype(kind) for column in unified]

    def names(self, codes: np.ndarray) -> pa.Table:
        """Those that these codes use."""
        kept = np.flatnonzero(np.bincount(codes[lanes.edges(codes)[:-1]])[: len(self.dictionary)])
        kept = kept[self.numbers[kept] != ids.NOBODY]
        columns = [pa.repeat(self.field, len(kept)), self.numbers[kept], self.dictionary.take(kept)]
        return pa.table(columns, schema=ids.NAMES)


def _places(keys: list[_Coded]) -> tuple[np.ndarray, list[np.ndarray]]:
    """A counting sort by lane: the lanes in order, and the place of each chunk's rows among them."""
    distinct = np.unique(np.concatenate([key.numbers for key in keys]))
    first, *second = (np.searchsorted(distinct, key.numbers) for key in keys)
    ranks = [first.take(codes) for codes in keys[0].codes]
    for chunk, rank in enumerate(ranks):
        if second and not rank.all():  # rank 0 is NOBODY
            ranks[chunk] = np.where(rank, rank, second[0].take(keys[1].codes[chunk]))
    sizes = np.sum([np.bincount(rank, minlength=len(distinct)) for rank in ranks], axis=0)
    next_free = np.cumsum(sizes) - sizes
    return np.repeat(distinct, sizes), [_claim(rank, next_free) for rank in ranks]


@njit(cache=True, nogil=True)
def _claim(ranks: np.ndarray, next_free: np.ndarray) -> np.ndarray:
    for row in range(len(ranks)):
        rank = ranks[row]
        ranks[row] = next_free[rank]
        next_free[rank] += 1
    return ranks
