"""Session ids. A session is known by its lane and its start, and keeps its id for good."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.checksums import Files
from egm_core.ledger import lanes, layers
from egm_core.ledger.lanes import Shard, Window

IDS_FILE = "ids.parquet"
_KEY = ["lane", "start", "tie"]  # `tie` counts the lane's earlier sessions of that start, which coarse times can give


def identities(sessions: pa.Table) -> pd.DataFrame:
    """What each of these sessions is known by. They are ordered by lane and start."""
    lane, start = lanes.keys(sessions)
    firsts = layers.key_starts(lane, start)
    tie = np.arange(len(lane)) - np.repeat(firsts, np.diff(firsts, append=len(lane)))
    return pd.DataFrame({"lane": lane, "start": start, "tie": tie})


def given_ids(given: Sequence[Files], sessions: pa.Table, shard: Shard) -> np.ndarray:
    """The id that each session has been given, or 0."""
    if not given or len(sessions) == 0:
        return np.zeros(len(sessions), np.int64)
    window = Window.earliest(*lanes.keys(sessions))
    known = pa.concat_tables(lanes.read(files[IDS_FILE], shard, window=window) for files in given).to_pandas()
    return identities(sessions).merge(known, how="left", on=_KEY)["session_id"].fillna(0).to_numpy(np.int64)


class Numbering:
    """Gives new sessions the next ids, and writes these down. Sessions must come in lane order."""

    def __init__(self, writer: lanes.Writer, last: int) -> None:
        self._writer, self.last = writer, last

    def complete(self, sessions: pa.Table, ids: np.ndarray) -> pa.Table:
        """The sessions with the column `session_id`, where `ids` has 0 for a new one."""
        new, ids = ids == 0, ids.copy()
        ids[new] = self.last + 1 + np.arange(new.sum())
        self.last += int(new.sum())
        keys = identities(sessions)[new]
        self._writer.write({name: keys[name].to_numpy() for name in _KEY} | {"session_id": ids[new]})
        return sessions.add_column(0, "session_id", pa.array(ids))
