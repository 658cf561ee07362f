"""A table that grows in layers, so that a night stores only what it changes.

Rows are keyed by lane and time. A layer's rows take the place of all earlier rows of their keys, and a second file
lists the keys that it drops. The first layer always has its file of rows; a later one has a file only if it needs it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.checksums import Files
from egm_core.ledger import lanes
from egm_core.ledger.lanes import EVERYTHING, Columns, Shard, Window

GROUP_ROWS = 2_048  # a later layer is small and is read a shard at a time, so its row groups are small too
SMALL_BYTES = 100_000


@dataclass(frozen=True)
class Layers:
    name: str
    folders: Sequence[Files]  # oldest first

    def table(
        self, shard: Shard = EVERYTHING, names: Sequence[str] | None = None, window: Window | None = None
    ) -> pa.Table:
        """A shard's rows by lane and time."""
        rows = {depth: lanes.read(path, shard, names, window) for depth, path in self._files(_ROWS)}
        if len(self.folders) == 1:
            return rows[0]
        dropped = {depth: lanes.read(path, shard, [], window) for depth, path in self._files(_DROPPED)}
        pieces = [*rows.items(), *dropped.items()]
        lane, time = (np.concatenate(key) for key in zip(*(lanes.keys(piece) for _, piece in pieces), strict=True))
        depth = np.repeat([depth for depth, _ in pieces], [len(piece) for _, piece in pieces])
        order = np.lexsort((time, lane))
        starts = key_starts(lane[order], time[order])
        newest = np.repeat(np.maximum.reduceat(depth[order], starts), np.diff(starts, append=len(order)))
        table = pa.concat_tables(rows.values(), promote_options="default")
        return table.take(order[(depth[order] == newest) & (order < len(table))])

    def columns(
        self, shard: Shard = EVERYTHING, names: Sequence[str] | None = None, window: Window | None = None
    ) -> Columns:
        return lanes.as_columns(self.table(shard, names, window))

    def touched(self, shard: Shard) -> Window:
        """The lanes that these layers change, each from its first change."""
        found = [lanes.keys(lanes.read(path, shard, [])) for form in (_ROWS, _DROPPED) for _, path in self._files(form)]
        nothing = np.zeros(0, np.int64)
        return Window.earliest(*(np.concatenate(key) for key in zip((nothing, nothing), *found, strict=True)))

    def _files(self, form: str) -> Iterator[tuple[int, Path]]:
        names = form.format(self.name), form.format(self.name) + lanes.PACKED
        return ((depth, files[name]) for depth, files in enumerate(self.folders) for name in names if name in files)


_ROWS, _DROPPED = "{}.parquet", "{}-dropped.parquet"


class Change(NamedTuple):
    rows: pa.Table
    dropped: pa.Table  # keys


def change(old: pa.Table | None, new: pa.Table) -> Change:
    """What turns the old rows into the new. Both are ordered by lane and time; only the new one's columns count."""
    key_names = ["lane", lanes.time_name(new.column_names)]
    if old is None or len(old) == 0:
        return Change(new, new.select(key_names)[:0])
    lane, time = (np.concatenate(key) for key in zip(lanes.keys(old), lanes.keys(new), strict=True))
    order = np.lexsort((time, lane))
    key = np.empty(len(order), np.int64)
    starts = key_starts(lane[order], time[order])
    key[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
    old_key, new_key = key[: len(old)], key[len(old) :]
    old_rows, new_rows = (np.bincount(keys, minlength=len(starts)) for keys in (old_key, new_key))
    differs = old_rows != new_rows
    before, after = old.filter(~differs[old_key]), new.filter(~differs[new_key])
    paired = new_key[~differs[new_key]]
    for name in new.column_names:
        first, second = before[name].to_numpy(), after[name].to_numpy()
        differs[paired[(first != second) & ~(pd.isna(first) & pd.isna(second))]] = True
    return Change(new.filter(differs[new_key]), old.filter(new_rows[old_key] == 0).select(key_names))


def key_starts(lane: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Where each key begins among ordered rows."""
    return np.flatnonzero(np.append(True, (lane[1:] != lane[:-1]) | (time[1:] != time[:-1]))[: len(lane)])


class LayerWriter:
    """Writes one layer from the changes of its shards, in order."""

    def __init__(self, folder: Path, name: str, first: bool, repetitive: Sequence[str] = ()) -> None:
        codec = "lz4" if first else "zstd"  # a later layer is small enough for the slower, tighter one
        self._paths = [folder / form.format(name) for form in (_ROWS, _DROPPED)]
        self._rows = lanes.Writer(self._paths[0], codec, repetitive if first else ())
        self._dropped = lanes.Writer(self._paths[1], codec)
        self._first = first

    def __enter__(self) -> "LayerWriter":
        return self

    def __exit__(self, *error: object) -> None:
        self._rows.__exit__()
        self._dropped.__exit__()
        for path in self._paths:
            if not self._first and not any(error) and path.exists() and path.stat().st_size < SMALL_BYTES:
                lanes.pack(path)

    def write(self, change: Change) -> None:
        if self._first:
            self._rows.write(change.rows)
        for start in range(0, 0 if self._first else len(change.rows), GROUP_ROWS):
            self._rows.write(change.rows[start : start + GROUP_ROWS])
        if len(change.dropped):
            self._dropped.write(change.dropped)


def last_before(rows: Columns, window: Window, fit: np.ndarray | bool = True) -> np.ndarray:
    """For each lane of the window, the position of its last fit row that starts before it, or -1."""
    earlier = np.flatnonzero(fit & (rows["start"] < window.of(rows["lane"])))
    lasts = earlier[lanes.edges(rows["lane"][earlier])[1:] - 1]
    return lanes.look_up(rows["lane"][lasts], lasts, window.lane, -1)


def back_to_a_start(rows: Columns, window: Window) -> Window:
    """The window moved back to where an earlier stretch or session starts, clear in time of the one before."""
    apart = np.append(True, (rows["lane"][1:] != rows["lane"][:-1]) | (rows["start"][1:] > rows["end"][:-1]))
    found = last_before(rows, window, apart[: len(rows["lane"])])
    return Window(window.lane, np.where(found >= 0, np.append(rows["start"], 0)[found], window.since))
