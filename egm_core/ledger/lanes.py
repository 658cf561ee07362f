"""Parquet files ordered by lane, and read back a shard at a time.

A lane is what the session rule follows: one machine or, where sessions belong to players, one player.
Lanes are independent. A shard is a range of lane numbers that is small enough to work on in memory.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil, log2
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core import windows
from egm_core.ledger import ID_BITS

Columns = dict[str, np.ndarray]


class Shard(NamedTuple):
    low: int
    high: int  # not included


EVERYTHING = Shard(0, 1 << ID_BITS)
TIMES = ("timestamp", "start")  # the column that orders a lane's rows has one of these names
PACKED = ".zst"
ALWAYS, NEVER = np.iinfo(np.int64).min, np.iinfo(np.int64).max
SIFTED_ROWS = 250_000  # of which a window's are picked at a time


class Window(NamedTuple):
    """Some lanes, in order, each from a time on."""

    lane: np.ndarray
    since: np.ndarray

    @classmethod
    def earliest(cls, lane: np.ndarray, time: np.ndarray) -> "Window":
        """Each lane that comes here, from the earliest of its times."""
        order = by_lane(lane)
        starts = edges(lane[order])[:-1]
        return cls(lane[order[starts]], np.minimum.reduceat(time[order], starts))

    def of(self, lane: np.ndarray) -> np.ndarray:
        """When each of these lanes begins: NEVER if it is not in the window."""
        return look_up(self.lane, self.since, lane, NEVER)

    def first_in(self, shard: Shard) -> int:
        return self.since[span(self.lane, shard)].min(initial=NEVER)


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, otherwise: int) -> np.ndarray:
    """The value of each wanted key. The keys are in order."""
    if len(keys) == 0:
        return np.full(len(wanted), otherwise)
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[found] == wanted, values[found], otherwise)


def shards(rows: int, rows_each: int, most: int = 1 << 20) -> list[Shard]:
    """Equal ranges that hold up to about `rows_each` rows.

    Their number is a power of two, so that coarse and fine divisions share their edges.
    """
    parts = min(1 << ceil(log2(max(rows / rows_each, 1))), most)
    return [Shard(*edges) for edges in pairwise(range(0, EVERYTHING.high + 1, EVERYTHING.high // parts))]


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    if isinstance(rows, np.ndarray) and rows.dtype == bool:
        rows = np.flatnonzero(rows)  # once, and not for each column
    return {name: values[rows] for name, values in columns.items()}


def pick(columns: Columns, *names: str) -> Any:
    """These columns in this order, as a kernel's arguments."""
    return [columns[name] for name in names]


def concatenate(pieces: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def span(lanes: np.ndarray, shard: Shard) -> slice:
    """Where a shard lies in ordered lanes."""
    return slice(*np.searchsorted(lanes, shard))


class Writer:
    """Writes columns in lane order. Each call is one row group, which a reader can skip by lane and by time."""

    def __init__(self, path: Path, codec: str = "lz4", repetitive: Sequence[str] = ()) -> None:
        """A table of totals names its `repetitive` columns. They get dictionaries, and the others are split by byte."""
        self._path, self._codec, self._repetitive = path, codec, list(repetitive)
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._writer is not None:
            self._writer.close()

    def write(self, columns: Columns | pa.Table) -> None:
        table = as_table(columns)
        if self._writer is None:
            split = set(table.column_names).difference(self._repetitive) if self._repetitive else ()
            # Plain values under a fast codec: dictionaries and statistics cost more time than they save space.
            self._writer = pq.ParquetWriter(
                self._path, table.schema, compression=self._codec, use_dictionary=self._repetitive,
                write_statistics=["lane", *TIMES],
                column_encoding=dict.fromkeys(("timestamp", "line", "credit", "sequence"), "DELTA_BINARY_PACKED")
                | dict.fromkeys(split, "BYTE_STREAM_SPLIT"),
                write_batch_size=1 << 15, store_schema=False,
            )  # fmt: skip
        if len(table):
            self._writer.write_table(table)


def as_table(columns: Columns | pa.Table) -> pa.Table:
    if isinstance(columns, pa.Table):
        return columns
    # Parquet spends time on every value of a column that might hold a null.
    fields = [pa.field(name, pa.from_numpy_dtype(values.dtype), nullable=False) for name, values in columns.items()]
    return pa.table(columns, pa.schema(fields))


def as_columns(table: pa.Table) -> Columns:
    """Copies that a kernel may write to."""
    return {name: np.require(table[name].to_numpy(), requirements="W") for name in table.column_names}


def time_name(names: Iterable[str]) -> str:
    return next(name for name in names if name in TIMES)


def keys(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row's lane, and its time in microseconds."""
    return table["lane"].to_numpy(), table[time_name(table.column_names)].cast(pa.int64()).to_numpy()


def read(
    path: Path, shard: Shard = EVERYTHING, names: Iterable[str] | None = None, window: Window | None = None
) -> pa.Table:
    """A shard's rows of one file, with their lane and time. Names that the file lacks are left out."""
    metadata, lowest, highest, latest = _index(path, path.stat().st_mtime_ns)
    groups = np.flatnonzero((highest >= shard.low) & (lowest < shard.high)).tolist()
    if window is not None:
        groups = [
            group for group in groups if latest[group] >= window.first_in(Shard(lowest[group], highest[group] + 1))
        ]
    wanted, pieces = None if names is None else list(dict.fromkeys(["lane", *TIMES, *names])), []
    turns = 1 if window is None else min(1 + metadata.num_rows // SIFTED_ROWS, max(len(groups), 1))
    with _opened(path) as file:
        for batch in np.array_split(np.array(groups, int), turns):
            table = file.read_row_groups(batch.tolist(), wanted, use_threads=False)
            table = table[span(table["lane"].to_numpy(), shard)]
            if window is not None:
                lane, time = keys(table)
                table = table.filter(time >= window.of(lane))
            pieces.append(table)
    return pa.concat_tables(pieces)


def batches(path: Path) -> list[list[int]]:
    """A file's row groups, in batches that are small enough to read at once."""
    metadata = _index(path, path.stat().st_mtime_ns)[0]
    count = min(1 + metadata.num_rows // SIFTED_ROWS, max(metadata.num_row_groups, 1))
    return [batch.tolist() for batch in np.array_split(np.arange(metadata.num_row_groups), count)]


def read_batch(path: Path, batch: list[int], names: Sequence[str]) -> pa.Table:
    """Just these columns of one of the `batches`."""
    with _opened(path) as file:
        return file.read_row_groups(batch, names, use_threads=False)


def count(path: Path) -> int:
    return int(_index(path, path.stat().st_mtime_ns)[0].num_rows)


def edges(lanes: np.ndarray) -> np.ndarray:
    """Where each run of one lane starts, and lastly where the last one stops."""
    if len(lanes) == 0:
        return np.zeros(1, np.int64)
    return np.concatenate([[0], np.flatnonzero(lanes[1:] != lanes[:-1]) + 1, [len(lanes)]])


def by_lane(lanes: np.ndarray) -> np.ndarray:
    """The stable order by lane. It moves whole runs, so it is quick when rows already come in runs."""
    bounds = edges(lanes)
    runs = np.argsort(lanes[bounds[:-1]], kind="stable")
    return ranges(bounds[runs], bounds[runs + 1])


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The positions of all these ranges, one after another."""
    lengths = stops - starts
    positions = np.repeat(stops - np.cumsum(lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def pack(path: Path) -> None:
    """Compress a small file whole, since most of it is Parquet's own bookkeeping. Its name gains PACKED."""
    with pq.ParquetFile(pa.BufferReader(path.read_bytes())) as file, Writer(path, "none") as plain:
        plain.write(file.read(use_threads=False))  # columns that are compressed one by one cannot share anything
    path.with_name(path.name + PACKED).write_bytes(pa.Codec("zstd", 9).compress(path.read_bytes(), asbytes=True))
    windows.remove(path)


def _opened(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(_unpacked(path), metadata=_index(path, path.stat().st_mtime_ns)[0], pre_buffer=False)


def _unpacked(path: Path) -> Path | pa.BufferReader:
    if path.suffix != PACKED:
        return path
    with pa.input_stream(path) as packed:
        return pa.BufferReader(packed.read())


@lru_cache(maxsize=4096)
def _index(path: Path, modified: int) -> tuple[pq.FileMetaData, np.ndarray, np.ndarray, list[int]]:
    """A file's metadata, and each row group's lowest lane, highest lane and latest time."""
    metadata = pq.read_metadata(_unpacked(path))
    names, groups = metadata.schema.names, [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    lane = [group.column(names.index("lane")).statistics for group in groups]
    time = [group.column(names.index(name)).statistics for name in TIMES if name in names for group in groups]
    latest = [s.max_raw if s and s.has_min_max else NEVER - 1 for s in time]
    return metadata, np.array([s.min for s in lane], np.int64), np.array([s.max for s in lane], np.int64), latest
