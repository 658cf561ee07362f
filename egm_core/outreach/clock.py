"""Days of play and nights, by the local clock. A day of play runs from 06:00, as in the risk markers."""

from datetime import date, timedelta
from functools import lru_cache
from typing import TypeVar

import numpy as np
import pandas as pd

from egm_core.risk.play import DAY, NIGHT

EPOCH = date(1970, 1, 1)
Days = TypeVar("Days", int, np.ndarray, pd.Series)


def number(day: date) -> int:
    return (day - EPOCH).days


def dated(day: int) -> date:
    return EPOCH + timedelta(int(day))


def monday(day: Days) -> Days:
    return day - (day + 3) % 7


def local(seconds: np.ndarray, zone: str) -> np.ndarray:
    """Seconds since 1970 as the local clock shows them."""
    times = pd.to_datetime(seconds.astype(np.int64), unit="s", utc=True).tz_convert(zone).tz_localize(None)
    return times.as_unit("s").asi8


def day_of_play(seconds: np.ndarray, zone: str) -> np.ndarray:
    return (local(seconds, zone) - NIGHT) // DAY


def night_seconds(start: np.ndarray | float, end: np.ndarray | float, zone: str) -> np.ndarray:
    """How much of each span lies between midnight and 06:00. A change of the clocks alters a night's length."""
    edges, passed = _nights(zone)
    return np.interp(end, edges, passed) - np.interp(start, edges, passed)


@lru_cache(maxsize=4)
def _nights(zone: str) -> tuple[np.ndarray, np.ndarray]:
    """The start and the end of every night, and the seconds of night that have passed by each."""
    days = np.arange(number(date(1972, 1, 1)), number(date(2100, 1, 2)))
    clocks = pd.to_datetime((days[:, None] * DAY + [0, NIGHT]).ravel(), unit="s")
    times = clocks.tz_localize(zone, ambiguous=np.ones(len(clocks), bool), nonexistent="NaT")
    edges = times.as_unit("s").asi8.copy()
    for place in np.flatnonzero(times.isna()):  # the clocks skipped it, at that very moment
        edges[place] = edges[place - 2] + DAY
    steps = np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2)
    return edges.astype(float), np.cumsum(steps).astype(float)
