"""One layer of a table: its rows, the keys that it drops, and its reach. See `layers`.

The reach lists the layer's lanes, each with its latest time and its number of rows. A night's work goes by it to
leave older layers unopened.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from egm_core.checksums import Files
from egm_core.ledger import lanes
from egm_core.ledger.lanes import Shard, Window

GROUP_ROWS = 2_048  # a later layer is small and is read a shard at a time, so its row groups are small too
SMALL_BYTES, PIECE_ROWS = 100_000, 1_000_000
_ROWS, _DROPPED, _REACH = "{}.parquet", "{}-dropped.parquet", "{}-reach.npy"


class Change(NamedTuple):
    rows: pa.Table
    dropped: pa.Table  # keys


@dataclass(frozen=True)
class Layer:
    files: Files
    name: str

    @cached_property
    def rows(self) -> str | None:
        return self._file(_ROWS)

    @cached_property
    def dropped(self) -> str | None:
        return self._file(_DROPPED)

    def __bool__(self) -> bool:
        return bool(self.rows or self.dropped)

    def pieces(self, names: Sequence[str]) -> Iterator[pa.Table]:
        """Its own rows, a shard at a time."""
        return _pieces(self.files[self.rows], names) if self.rows else iter(())

    @cached_property
    def latest(self) -> int:
        return _latest(self._reaching)

    def reach(self) -> np.ndarray:
        """Three rows: its lanes in order, the latest time of each, and how many rows and dropped keys each has."""
        return _reach(self._reaching)

    def size(self, shard: Shard, window: Window) -> int:
        """At most how many rows and dropped keys it has in the window. It is 0 only if there are none."""
        if self.latest < window.first_in(shard):
            return 0
        reach = self.reach()
        lane, latest, count = reach[:, lanes.span(reach[0], shard)]
        return int(count[latest >= window.of(lane)].sum())

    @cached_property
    def _reaching(self) -> tuple[Path, ...]:
        """The files that tell its reach, which is not always stored."""
        stored = _REACH.format(self.name)
        return tuple(self.files[n] for n in ([stored] if stored in self.files else [self.rows, self.dropped]) if n)

    def _file(self, form: str) -> str | None:
        names = form.format(self.name), form.format(self.name) + lanes.PACKED
        return next((name for name in names if name in self.files), None)


def _pieces(path: Path, names: Sequence[str]) -> Iterator[pa.Table]:
    return (lanes.read(path, shard, names) for shard in lanes.shards(lanes.count(path), PIECE_ROWS))


@lru_cache(maxsize=1 << 14)
def _latest(files: tuple[Path, ...]) -> int:
    return int(_reach(files)[1].max(initial=lanes.ALWAYS))


@lru_cache(maxsize=256)
def _reach(files: tuple[Path, ...]) -> np.ndarray:
    if files[0].suffix == ".npy":
        return np.load(files[0])
    return _summed([_reach_of(piece) for file in files for piece in _pieces(file, [])])


def _reach_of(table: pa.Table) -> np.ndarray:
    lane, time = lanes.keys(table)
    edges = lanes.edges(lane)
    return np.array([lane[edges[:-1]], np.maximum.reduceat(time, edges[:-1]), np.diff(edges)], np.int64)


def _summed(reaches: list[np.ndarray]) -> np.ndarray:
    joined = np.hstack([np.zeros((3, 0), np.int64), *reaches])
    lane, latest, count = joined[:, np.argsort(joined[0], kind="stable")]
    starts = lanes.edges(lane)[:-1]
    return np.array([lane[starts], np.maximum.reduceat(latest, starts), np.add.reduceat(count, starts)])


class LayerWriter:
    """Writes one layer from the changes of its shards, in order."""

    def __init__(
        self, folder: Path, name: str, first: bool, repetitive: Sequence[str] = (), packs: bool = False,
        in_runs: bool = False, group: int = 0,
    ) -> None:  # fmt: skip
        """A later layer is packed if it is small, and with `packs` so is a first one.

        Where layers are stored `in_runs`, a small one has no reach of its own, since its run's will do.
        A later layer's row groups have `group` rows, if that is more than usual.
        """
        codec = "lz4" if first else "zstd"  # a later layer is small enough for the slower, tighter one
        *self._paths, self._reach_path = (folder / form.format(name) for form in (_ROWS, _DROPPED, _REACH))
        self._rows = lanes.Writer(self._paths[0], codec, repetitive if first else ())
        self._dropped = lanes.Writer(self._paths[1], codec)
        self._first, self._packs, self._in_runs, self._group = first, packs, in_runs, max(group, GROUP_ROWS)
        self._reaches: list[np.ndarray] = []

    def __enter__(self) -> "LayerWriter":
        return self

    def __exit__(self, *error: object) -> None:
        self._rows.__exit__()
        self._dropped.__exit__()
        if any(error):
            return
        written = [path for path in self._paths if path.exists()]
        small = [path for path in written if (self._packs or not self._first) and path.stat().st_size < SMALL_BYTES]
        if self._reaches and not (self._in_runs and small == written):
            np.save(self._reach_path, _summed(self._reaches))
        for path in small:
            lanes.pack(path)

    def write(self, change: Change) -> None:
        if self._first:
            self._rows.write(change.rows)
        for start in range(0, 0 if self._first else len(change.rows), self._group):
            self._rows.write(change.rows[start : start + self._group])
        if len(change.dropped):
            self._dropped.write(change.dropped)
        self._reaches += [_reach_of(table) for table in change if len(table)]
