"""A table that grows in layers, so that a night stores only what it changes.

Rows are keyed by lane and time. A layer's rows take the place of all earlier rows of their keys, and a second file
lists the keys that it drops. The first layer always has its file of rows; a later one has a file only if it needs it.
Opening a night's layer takes longer than reading it, so a run of them is stored once more as one, beside its last.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.checksums import Files
from egm_core.ledger import lanes
from egm_core.ledger.lanes import ALWAYS, EVERYTHING, Columns, Shard, Window
from egm_core.ledger.layer import Change, Layer, LayerWriter

RUN, RUN_ROWS = 32, 4_000_000  # the layers of a run, and the most rows that they may have between them
RUN_GROUPS, RUN_SHARD_ROWS = 64, 250_000
_DAY = 86_400_000_000
_LOOKS_BACK = (2 * _DAY, 16 * _DAY, 128 * _DAY, None)


@dataclass(frozen=True)
class Layers:
    name: str
    folders: Sequence[Files]  # oldest first

    def table(
        self, shard: Shard = EVERYTHING, names: Sequence[str] | None = None, window: Window | None = None
    ) -> pa.Table:
        """A shard's rows by lane and time."""
        found = self.holding(shard, window)
        if len(found) == 1 and found[0].rows:
            return lanes.read(found[0].files[found[0].rows], shard, names, window)
        if not any(layer.rows for layer in found):
            newest = next(layer for layer in reversed(self.each) if layer.rows)
            return lanes.read(newest.files[newest.rows or ""], Shard(0, 0), names)
        return _overlaid(found, shard, names, window).rows

    def columns(
        self, shard: Shard = EVERYTHING, names: Sequence[str] | None = None, window: Window | None = None
    ) -> Columns:
        return lanes.as_columns(self.table(shard, names, window))

    def stacked(self, names: Sequence[str]) -> list[Callable[[], pa.Table]]:
        """Ways to read every stored row once, oldest first, with those that later layers replace or drop."""
        paths = [layer.files[layer.rows] for layer in self.holding() if layer.rows]
        return [partial(lanes.read_batch, path, batch, names) for path in paths for batch in lanes.batches(path)]

    @cached_property
    def each(self) -> list[Layer]:
        return [Layer(files, self.name) for files in self.folders]

    def holding(self, shard: Shard = EVERYTHING, window: Window | None = None) -> list[Layer]:
        """The layers or runs that must be read for a window, oldest first."""
        since = ALWAYS if window is None else int(window.first_in(shard))

        def needed(layer: Layer) -> bool:
            return bool(layer) and (window is None or (layer.latest >= since and layer.size(shard, window) > 0))

        found, stop = list[Layer](), len(self.each) if shard.low < shard.high else 0
        while stop:
            run = self._runs.get(stop)
            start = stop - (RUN if run else 1)
            own = [] if run and not needed(run) else list(filter(needed, self.each[start:stop]))
            found, stop = ([run] if run and len(own) > RUN // 4 else own) + found, start
        return found

    def size(self, window: Window) -> int:
        """At most how many rows the window has."""
        return sum(layer.size(EVERYTHING, window) for layer in self.holding(window=window))

    def since(self, time: int) -> Window:
        """The lanes that may have rows from this time on."""
        reaches = (layer.reach() for layer in self.holding() if layer.latest >= time)
        lane = np.unique(np.concatenate([np.zeros(0, np.int64), *(one[0, one[1] >= time] for one in reaches)]))
        return Window(lane, np.full(len(lane), time))

    def touched(self, shard: Shard) -> Window:
        """The lanes that these layers change, each from its first change."""
        window = Window(*np.zeros((2, 0), np.int64))
        for layer in self.holding(shard):
            for name in filter(None, (layer.rows, layer.dropped)):
                keys = lanes.keys(lanes.read(layer.files[name], shard, []))
                window = Window.earliest(*map(np.concatenate, zip(window, keys, strict=True)))
        return window

    def moved_back(
        self, shard: Shard, names: Sequence[str], window: Window, move: Callable[[Columns, Window], Window]
    ) -> tuple[Window, Columns]:
        """`move(rows, window)` as if it had the lanes' whole past, and the rows that it was given.

        Each lane is read only until there is a row before the place that it is moved to, so that place must not depend
        on anything earlier. Times are in microseconds.
        """
        short, rows = (window.lane >= shard.low) & (window.lane < shard.high), None
        for length in _LOOKS_BACK:
            lane = window.lane[short]
            further = Window(lane, window.since[short] - length if length else np.full(len(lane), ALWAYS))
            more = {name: _plain(values) for name, values in self.columns(shard, names, further).items()}
            if rows is not None:
                more = lanes.concatenate([lanes.take(rows, ~np.isin(rows["lane"], lane)), more])
            rows = lanes.take(more, lanes.by_lane(more["lane"]))
            moved = move(rows, window)
            if not (short := short & (last_before(rows, moved) < 0)).any():
                break
        assert rows is not None
        return moved, rows

    def store_run(self) -> None:
        """If the last layer, which is a draft's, ends a run of up to RUN_ROWS, store the run as one beside it."""
        if len(self.folders) > 1 and len(self.folders) % RUN == 1:
            run = replace(self, folders=self.folders[-RUN:]).holding()
            rows = int(sum(layer.reach()[2].sum() for layer in run))
            if any(layer.rows for layer in run) and rows <= RUN_ROWS:
                with LayerWriter(self.folders[-1].path, self._run_name, False, group=rows // RUN_GROUPS) as writer:
                    for shard in lanes.shards(rows, RUN_SHARD_ROWS):
                        writer.write(_overlaid(run, shard, None, None))

    @property
    def _run_name(self) -> str:
        return f"{self.name}-last-{RUN}"

    @cached_property
    def _runs(self) -> dict[int, Layer]:
        """By the number of layers up to the end of each."""
        return {stop: Layer(files, self._run_name) for stop, files in enumerate(self.folders, 1) if stop >= RUN}


def _plain(values: np.ndarray) -> np.ndarray:
    return values.view(np.int64) if values.dtype.kind == "M" else values


def _overlaid(found: Sequence[Layer], shard: Shard, names: Sequence[str] | None, window: Window | None) -> Change:
    """What these layers come to together."""
    rows = [(n, lanes.read(one.files[one.rows], shard, names, window)) for n, one in enumerate(found) if one.rows]
    dropped = [(n, lanes.read(one.files[one.dropped], shard, [], window)) for n, one in enumerate(found) if one.dropped]
    table, pieces = pa.concat_tables((piece for _, piece in rows), promote_options="default"), rows + dropped
    lane, time = (np.concatenate(key) for key in zip(*(lanes.keys(piece) for _, piece in pieces), strict=True))
    order = _by_key(lane, time)
    depth = np.repeat(np.array([n for n, _ in pieces], np.int32), [len(piece) for _, piece in pieces])[order]
    starts = key_starts(lane[order], time[order])
    standing = order[depth == np.repeat(np.maximum.reduceat(depth, starts), np.diff(starts, append=len(order)))]
    gone, keys = standing[standing >= len(table)], table.select(["lane", lanes.time_name(table.column_names)])
    return Change(table.take(standing[standing < len(table)]), pa.table([lane[gone], time[gone]], keys.schema))


def _by_key(lane: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The stable order by lane and time. Nights follow one another, so few rows move once the lanes are together."""
    order = lanes.by_lane(lane)
    edges, time = lanes.edges(lane[order]), time[order]
    span = int(time.max(initial=0)) - int(first := time.min(initial=time.max(initial=0))) + 1
    rank = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    if span * len(edges) >= lanes.NEVER:  # too long for one number
        return order[np.lexsort((time, rank))]
    return order[np.argsort(rank * span + (time - first), kind="stable")]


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
