"""Parquet files ordered by lane, and read back a shard at a time.

A lane is what the session rule follows: one machine or, where sessions belong to players, one player.
Lanes are independent. A shard is a range of lane numbers that is small enough to work on in memory.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil, log2
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numba import njit

from egm_core.ledger.ids import ID_BITS

Columns = dict[str, np.ndarray]


class Shard(NamedTuple):
    low: int
    high: int  # not included


EVERYTHING = Shard(0, 1 << ID_BITS)


def shards(rows: int, rows_each: int, most: int = 1 << 20) -> list[Shard]:
    """Equal ranges that hold up to about `rows_each` rows.

    Their number is a power of two, so that coarse and fine divisions share their edges.
    """
    count = min(1 << ceil(log2(max(rows / rows_each, 1))), most)
    return [Shard(*edges) for edges in pairwise(range(0, EVERYTHING.high + 1, EVERYTHING.high // count))]


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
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
    """Writes columns in lane order. Each call is one row group, which a reader can skip."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *error: object) -> None:
        if self._writer is not None:
            self._writer.close()

    def write(self, columns: Columns | pa.Table) -> None:
        table = columns if isinstance(columns, pa.Table) else _without_nulls(columns)
        if self._writer is None:
            # Plain values under a fast codec: dictionaries and statistics cost more time than they save space.
            self._writer = pq.ParquetWriter(
                self._path, table.schema, compression="lz4", use_dictionary=False, write_statistics=["lane"],
                column_encoding=dict.fromkeys(("timestamp", "line", "credit", "sequence"), "DELTA_BINARY_PACKED"),
                write_batch_size=1 << 15,
            )  # fmt: skip
        if len(table):
            self._writer.write_table(table)


def _without_nulls(columns: Columns) -> pa.Table:
    # Parquet spends time on every value of a column that might hold a null.
    fields = [pa.field(name, pa.from_numpy_dtype(values.dtype), nullable=False) for name, values in columns.items()]
    return pa.table(columns, pa.schema(fields))


def read(path: Path, shard: Shard = EVERYTHING, names: Iterable[str] | None = None) -> Columns:
    """A shard's rows of one file. Names that the file lacks are left out."""
    metadata, lowest, highest = _index(path, path.stat().st_mtime_ns)
    groups = np.flatnonzero((highest >= shard.low) & (lowest < shard.high))
    with pq.ParquetFile(path, metadata=metadata, pre_buffer=False) as file:
        wanted = None if names is None else list(dict.fromkeys(["lane", *names]))
        table = file.read_row_groups(groups, wanted, use_threads=False)
    columns = {name: table[name].to_numpy() for name in table.column_names}
    return take(columns, span(columns["lane"], shard))


def gather(paths: Sequence[Path], shard: Shard = EVERYTHING, names: Sequence[str] | None = None) -> Columns:
    """A shard's rows of several files alike, by lane; within a lane, in the order of the files."""
    columns = concatenate([read(path, shard, names) for path in paths])
    return columns if len(paths) == 1 else take(columns, by_lane(columns["lane"]))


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


@njit(cache=True, nogil=True)
def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The positions of all these ranges, one after another."""
    total = 0
    for run in range(len(starts)):
        total += stops[run] - starts[run]
    positions = np.empty(total, np.int64)
    filled = 0
    for run in range(len(starts)):
        for position in range(starts[run], stops[run]):
            positions[filled] = position
            filled += 1
    return positions


@lru_cache(maxsize=512)
def _index(path: Path, modified: int) -> tuple[pq.FileMetaData, np.ndarray, np.ndarray]:
    metadata = pq.read_metadata(path)
    lane = metadata.schema.names.index("lane")
    statistics = [metadata.row_group(group).column(lane).statistics for group in range(metadata.num_row_groups)]
    return metadata, np.array([s.min for s in statistics], np.int64), np.array([s.max for s in statistics], np.int64)
