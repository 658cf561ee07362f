"""A stored set's sessions by venue and day."""

import pandas as pd

from egm_core.ledger import lanes
from egm_core.ledger.layer import PIECE_ROWS
from egm_core.results.sessions import Sessions, session_layers
from egm_core.sessions import daily


def daily_counts(sessions: Sessions, zone: str) -> pd.DataFrame:
    """As `daily.counted` gives them. Small sets, and those of earlier releases, do not store them."""
    if daily.DAYS_FILE in sessions.files:
        return daily.read(sessions.files[daily.DAYS_FILE])
    stored, shards = session_layers(sessions), lanes.shards(sessions.summary["sessions"], PIECE_ROWS)
    return daily.summed(daily.counted(stored.table(shard, daily.NEEDED), zone) for shard in shards)
