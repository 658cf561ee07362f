"""Players' pooled features."""

import pandas as pd

from egm_core.results.sessions import Sessions, session_frame
from egm_core.sessions.players import COLUMNS, pool


def player_features(sessions: Sessions) -> pd.DataFrame:
    """By `player_id`. A player with too little play has none."""
    pooled = pool(session_frame(sessions, COLUMNS))
    return pooled.set_axis(pooled.index.astype("str"))
