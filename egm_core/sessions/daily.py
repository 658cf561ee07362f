"""Sessions counted by venue and local day. A set stores these counts, from which missing days are found."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

DAYS_FILE, NEEDED = "days.parquet", ("venue_id", "start")
FEW = 2_000  # so many sessions are counted as quickly as their counts are read, so those are not stored
_KEY = ["venue", "day"]


def counted(sessions: pa.Table, zone: str) -> pd.DataFrame:
    """`sessions`, and those `after_noon`, by `venue` and `day`. Weak ones count."""
    clock = sessions["start"].to_pandas().dt.tz_convert(zone).dt.tz_localize(None)
    venue = pc.fill_null(sessions["venue_id"].cast(pa.string()), "").to_pandas()
    frame = pd.DataFrame({"venue": venue, "day": clock.dt.normalize()})
    return frame.assign(sessions=1, after_noon=clock.dt.hour >= 12).groupby(_KEY).sum().astype("int64")


def summed(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    total = pd.concat(pieces).groupby(level=_KEY).sum()
    return total[total.any(axis=1)]


def write(counts: pd.DataFrame, file: Path) -> None:
    table = pa.Table.from_pandas(counts.reset_index(), preserve_index=False).replace_schema_metadata()
    pq.write_table(table, file, compression="zstd", use_dictionary=False, write_statistics=False, store_schema=False)


def read(file: Path) -> pd.DataFrame:
    with pq.ParquetFile(file) as opened:
        return opened.read().to_pandas().set_index(_KEY)
