"""The sizes past which a file is refused. Each is well above any real export."""

from egm_core.errors import UserError

COLUMNS = 2_000
LINE_BYTES = 1_000_000
FILES = 10_000  # in one folder or zip
UNPACKED_BYTES = 200 * 10**9  # one gzip or zip
PACKING_RATIO = 500  # logs pack about 10 to 1, and SAS events about 30 to 1
WHOLE_BYTES = 2 * 10**9  # a file that is unpacked into memory: a workbook, or Parquet inside an archive
SHEET_CELLS = 50_000_000


def check_columns(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise UserError(f"{name} has {columns:,} columns. The limit is {COLUMNS:,}.")


def check_unpacked(name: str, packed: int, unpacked: int, limit: int = UNPACKED_BYTES) -> None:
    if unpacked > limit:
        raise UserError(f"{name} unpacks to more than {limit / 1e9:,.0f} GB, which is the limit. Split it up.")
    if unpacked > max(packed * PACKING_RATIO, 50_000_000):
        raise UserError(
            f"{name} unpacks to over {PACKING_RATIO} times its size, which is the limit. "
            "If it is really a log, unpack it first."
        )
