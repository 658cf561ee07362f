"""Write a table as CSV, Parquet or xlsx, so that text stays text when a spreadsheet opens it."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core import windows
from egm_core.errors import UserError

XLSX_ROWS = 1_048_575
# A spreadsheet runs a CSV cell that starts so. Plain signed numbers are harmless and stay as they are.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[+\-]?\d*\.?\d+([eE][+\-]?\d+)?"


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | Path) -> int:
    """Write one frame, or a stream of them, in the format of the extension. Returns the row count.

    The file appears whole or not at all.
    """
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise UserError(f"Cannot tell a format from {path.name}. End the name in .csv, .parquet or .xlsx.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            rows = writer(iter([frames] if isinstance(frames, pd.DataFrame) else frames), file)
        windows.move(partial, path)
    finally:
        windows.remove(partial)
    return rows


def check_fits(path: str | Path, rows: int) -> None:
    if Path(path).suffix.lower() == ".xlsx" and rows > XLSX_ROWS:
        raise UserError(f"An xlsx sheet holds {XLSX_ROWS:,} rows at most. Use .csv or .parquet.")


def table_bytes(frames: pd.DataFrame | Iterable[pd.DataFrame], suffix: str = ".csv") -> bytes:
    """What `write_table` would write, for a download."""
    file = io.BytesIO()
    _WRITERS[suffix](iter([frames] if isinstance(frames, pd.DataFrame) else frames), file)
    return file.getvalue()


def _inert(values: pd.Series) -> pd.Series:
    if not (pd.api.types.is_string_dtype(values.dtype) or isinstance(values.dtype, pd.CategoricalDtype)):
        return values
    text = values.astype("string")
    live = text.str.contains(_FORMULA, na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(live, "'" + text)


def _write_csv(frames: Iterator[pd.DataFrame], file: IO[bytes]) -> int:
    rows = 0
    for number, frame in enumerate(frames):
        safe = pd.DataFrame({i: _inert(frame.iloc[:, i]) for i in range(frame.shape[1])})
        header = list(_inert(pd.Series(frame.columns.map(str)))) if number == 0 else False
        safe.to_csv(file, index=False, header=header, encoding="utf-8")
        rows += len(frame)
    return rows


def _write_parquet(frames: Iterator[pd.DataFrame], file: IO[bytes]) -> int:
    first = pa.Table.from_pandas(next(frames), preserve_index=False)
    rows = len(first)
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for frame in frames:
            writer.write_table(pa.Table.from_pandas(frame, first.schema, preserve_index=False))
            rows += len(frame)
    return rows


def _write_xlsx(frames: Iterator[pd.DataFrame], file: IO[bytes]) -> int:
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    rows = 0
    with xlsxwriter.Workbook(file, {**options, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # Without this, text of the form {=...} still becomes an array formula.
        sheet.add_write_handler(str, lambda sheet, row, column, text, *_: sheet.write_string(row, column, text))
        for frame in frames:
            check_fits("sheet.xlsx", rows + len(frame))
            if rows == 0:
                sheet.write_row(0, 0, [str(name) for name in frame.columns])
            # Cells have no time zone, so times go in as text with their offset.
            times = dict.fromkeys(frame.select_dtypes(["datetime", "datetimetz"]).columns, "string")
            cells = frame.astype(times).astype(object).where(frame.notna(), None)
            for values in cells.itertuples(index=False):
                rows += 1
                sheet.write_row(rows, 0, values)
    return rows


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
