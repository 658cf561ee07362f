"""From a clock's time to real time, across both daylight-saving changes."""

from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa

from egm_core.errors import UserError

SECOND, DAY = 10**6, 86_400 * 10**6
QUARTER = 900 * SECOND  # clocks change on a quarter of an hour
_WELL_KNOWN = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/London")


def zone_named(name: str) -> str:
    known = _zones().get(name.strip().lower())
    if known is None:
        raise UserError(f"There is no time zone {name}.", "Give a name such as America/Halifax or UTC.")
    return known


def places(words: list[str]) -> dict[str, str]:
    """As choices, the zones that are named after one of these words or two, such as `pacific` or `new york`."""
    named = {*words, *map("_".join, pairwise(words))}
    return {zone: zone for key, zone in sorted(_zones().items()) if "/" in key and key.rpartition("/")[2] in named}


def offsets(wall: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Each time's offset from UTC the first time that a clock shows it, and the second.

    They differ in two hours a year. The first is the greater in the repeated hour, and the lesser in the skipped one.
    """
    quarters = pa.array(wall // QUARTER).dictionary_encode()
    table = np.array([_offsets(quarter, zone) for quarter in quarters.dictionary.to_pylist()], np.int64).reshape(-1, 2)
    codes = quarters.indices.to_numpy()
    return table[:, 0][codes], table[:, 1][codes]


@lru_cache(1 << 10)
def abbreviations(zone: str) -> dict[str, str]:
    """What a zone calls its winter and its summer time, each with its offset: `{"AST": "-0400", "ADT": "-0300"}`."""
    seasons = [datetime(2020, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7)]
    return {f"{season:%Z}": f"{season:%z}" for season in seasons}


def meanings(abbreviation: str) -> dict[str, str]:
    """Each offset that a name such as CST stands for somewhere, in words."""
    places: dict[str, list[str]] = {}
    for zone in sorted(_zones().values(), key=lambda zone: (zone not in _WELL_KNOWN, "/" not in zone, zone)):
        if offset := abbreviations(zone).get(abbreviation):
            places.setdefault(offset, []).append(zone)
    return {offset: f"UTC{offset[:3]}:{offset[3:]}, as in {found[0]}" for offset, found in places.items()}


@lru_cache(1)
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


@lru_cache(1 << 17)
def _offsets(quarter: int, zone: str) -> list[int]:
    try:
        time = datetime(1970, 1, 1, tzinfo=ZoneInfo(zone)) + timedelta(microseconds=quarter * QUARTER)
    except OverflowError:  # not a time
        return [0, 0]
    return [(time.replace(fold=fold).utcoffset() or timedelta()) // timedelta(microseconds=1) for fold in (0, 1)]
