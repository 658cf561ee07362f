"""Session ids. A session is known by its lane and its start, and keeps its id for good."""

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.ledger import lanes, layers
from egm_core.ledger.lanes import Shard, Window
from egm_core.ledger.layer import Change, LayerWriter
from egm_core.ledger.layers import Layers

IDS = "ids"
_KEY = ["lane", "start", "tie"]  # `tie` counts the lane's earlier sessions of that start, which coarse times can give


def identities(sessions: pa.Table) -> pd.DataFrame:
    """What each of these sessions is known by. They are ordered by lane and start."""
    lane, start = lanes.keys(sessions)
    firsts = layers.key_starts(lane, start)
    tie = np.arange(len(lane)) - np.repeat(firsts, np.diff(firsts, append=len(lane)))
    return pd.DataFrame({"lane": lane, "start": start, "tie": tie})


def given_ids(given: Layers, sessions: pa.Table, shard: Shard) -> np.ndarray:
    """The id that each session has been given, or 0. In `given`, no layer takes the place of another."""
    window = Window.earliest(*lanes.keys(sessions))
    files = [layer.files[layer.rows] for layer in given.holding(shard, window) if layer.rows]
    if not files:
        return np.zeros(len(sessions), np.int64)
    known = pa.concat_tables(lanes.read(file, shard, window=window) for file in files).to_pandas()
    return identities(sessions).merge(known, how="left", on=_KEY)["session_id"].fillna(0).to_numpy(np.int64)


class Numbering:
    """Gives new sessions the next ids, and writes these down. Sessions must come in lane order."""

    def __init__(self, writer: LayerWriter, last: int) -> None:
        self._writer, self.last = writer, last

    def complete(self, sessions: pa.Table, ids: np.ndarray) -> pa.Table:
        """The sessions with the column `session_id`, where `ids` has 0 for a new one."""
        new, ids = ids == 0, ids.copy()
        ids[new] = self.last + 1 + np.arange(new.sum())
        self.last += int(new.sum())
        keys = identities(sessions)[new]
        rows = lanes.as_table({name: keys[name].to_numpy() for name in _KEY} | {"session_id": ids[new]})
        self._writer.write(Change(rows, rows[:0]))
        return sessions.add_column(0, "session_id", pa.array(ids))
