"""Find the earlier rows that a new file leaves out from among its copies, as an export does once they are voided."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from egm_core.ledger import REJECTS_FILE, REPLACES_FILE
from egm_core.ledger.duplicates import COVERED
from egm_core.ledger.lanes import Window
from egm_core.ledger.ledger import Ledger, Source
from egm_core.store.query import query

_COMPARED = ("lane", "machine_id", "timestamp", "event", "amount", "win")

# A row is left out if the file has rows of its machine on both sides of it, and copies others of the same earlier file.
# So one that starts later, ends sooner, has fewer machines or holds a separate stream of events leaves nothing out.
_LEFT_OUT = f"""
WITH counts AS (
    SELECT {", ".join(_COMPARED)}, min(source) AS source, count(source) AS earlier, count(*) - count(source) AS own
    FROM (FROM earlier UNION ALL BY NAME FROM own) GROUP BY ALL
)
SELECT lacking.lane, lacking.timestamp, lacking.source, lacking.earlier - lacking.own AS rows,
    least(before.line, later.line) AS low, greatest(before.line, later.line) AS high
FROM (FROM counts SEMI JOIN (FROM counts WHERE own > 0) USING (lane, source) WHERE earlier > own) lacking
ASOF JOIN own before ON before.lane = lacking.lane AND before.machine_id = lacking.machine_id
    AND before.timestamp < lacking.timestamp
ASOF JOIN own later ON later.lane = lacking.lane AND later.machine_id = lacking.machine_id
    AND later.timestamp > lacking.timestamp
WHERE later.timestamp - before.timestamp <= {COVERED}
"""


def left_out(sources: Sequence[Source], traits: Sequence[str]) -> pd.DataFrame:
    """What the last of these sources leaves out: `lane`, `timestamp`, how many `rows`, and their file's `name`."""
    *before, new = sources
    first, last = new.summary["first"], new.summary["last"]
    before = [one for one in before if one.summary["first"] <= last or REPLACES_FILE in one.files]
    # Win rows stay apart, since a file may end between a play and its win.
    alone, earlier = (Ledger(side, [one for one in traits if one != "credit"], folds=False) for side in ([new], before))
    found = []
    for shard in max(alone.shards(), earlier.shards(first), key=len):
        own = pd.DataFrame(alone.read(shard).rows, columns=[*_COMPARED, "line"])
        if len(own):
            window = Window.earliest(own["lane"].to_numpy(), own["timestamp"].to_numpy())
            rows = pd.DataFrame(earlier.read(shard, window).rows, columns=[*_COMPARED, "source"])
            found.append(query(_LEFT_OUT, own=own, earlier=rows[rows["timestamp"] < last]))
    table = pd.concat(found).sort_values(["timestamp", "lane"])
    # A rejected line in its place may be that very row, spoilt and not voided.
    rejected = np.sort(pq.read_table(new.files[REJECTS_FILE], columns=["line"], partitioning=None)["line"].to_numpy())
    table = table[rejected.searchsorted(table.pop("low")) == rejected.searchsorted(table.pop("high"))]
    return table.assign(name=[before[source].name for source in table.pop("source")])
