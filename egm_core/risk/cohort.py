"""Players as a model takes them, whether from their play or from a ready table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

STOPPED_DAYS = 90


@dataclass(frozen=True)
class Cohort:
    facts: pd.DataFrame  # by player: sessions, spend, last_played and shared. A table may leave any of them missing.
    markers: pd.DataFrame  # by player
    venues: pd.Series  # by player, once for each venue that they played at
    spend_title: str | None

    def enough(self, min_sessions: int) -> pd.Series:
        sessions = self.facts["sessions"]
        return ((sessions >= min_sessions) | sessions.isna().all()) & self.markers.notna().any(axis=1)

    def usable(self, settings: Mapping[str, Any]) -> pd.Series:
        """Who can be trained or tested on."""
        return self.enough(settings["min_sessions"]) & ~(self.facts["shared"] & settings["exclude_shared"])

    def stopped(self, date: pd.Timestamp) -> pd.Series:
        return self.facts["last_played"] < date - pd.Timedelta(days=STOPPED_DAYS)
