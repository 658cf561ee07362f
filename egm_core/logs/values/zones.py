"""From a clock's time to real time, across both daylight-saving changes."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs.values.times import SECOND

QUARTER = 900 * SECOND  # clocks change on a quarter of an hour


def zone_named(name: str) -> str:
    known = _zones().get(name.strip().lower())
    if known is None:
        raise UserError(f"There is no time zone {name}. Give a name such as America/Halifax or UTC.")
    return known


def offsets(wall: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Each time's offset from UTC the first time that a clock shows it, and the second.

    They differ in two hours a year. The first is the greater in the repeated hour, and the lesser in the skipped one.
    """
    quarters = pa.array(wall // QUARTER).dictionary_encode()
    table = np.array([_offsets(quarter, zone) for quarter in quarters.dictionary.to_pylist()], np.int64).reshape(-1, 2)
    codes = quarters.indices.to_numpy()
    return table[:, 0][codes], table[:, 1][codes]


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
