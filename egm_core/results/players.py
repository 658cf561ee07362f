"""Players' pooled features, for each of their sessions."""

import pandas as pd

from egm_core.results.sessions import Sessions, read_sessions
from egm_core.sessions.players import COLUMNS, pool


def player_features(sessions: Sessions) -> pd.DataFrame:
    """By `session_id`. A session with no card, or whose player has too little play, has none."""
    play = read_sessions(sessions, COLUMNS).to_pandas()
    return pool(play).reindex(play["player_id"]).set_axis(play["session_id"])
