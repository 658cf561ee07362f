"""The time that stretches cover, and the ids that they have."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.ledger.lanes import ALWAYS, NEVER, Columns
from egm_core.logs.schema import ID_COLUMNS

NEEDED = ("end", *ID_COLUMNS)


class Extent(NamedTuple):
    first: int = NEVER
    last: int = ALWAYS
    ids: np.ndarray = np.zeros(0, np.int64)  # of machines, players, games and venues alike

    @classmethod
    def of(cls, cut: Columns | pa.Table) -> "Extent":
        start, end, *ids = (np.asarray(cut[name]) for name in ("start", *NEEDED))
        found = np.concatenate([pd.unique(column) for column in ids])
        return cls(int(start.min(initial=NEVER)), int(end.max(initial=ALWAYS)), found[found != 0])

    @classmethod
    def joined(cls, extents: Iterable["Extent"]) -> "Extent":
        whole = cls()
        for first, last, ids in extents:
            whole = cls(min(whole.first, first), max(whole.last, last), pd.unique(np.append(whole.ids, ids)))
        return whole

    def covers(self, other: "Extent") -> bool:
        return self.first <= other.first and self.last >= other.last and bool(np.isin(other.ids, self.ids).all())
