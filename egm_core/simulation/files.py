"""Write a simulated log as CSV or Parquet, as one file or one a day."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from egm_core import windows
from egm_core.errors import UserError
from egm_core.origins import REAL, origins_of
from egm_core.parallel import each


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"Cannot tell a format from {path.name}. End the name in .csv or .parquet.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file.")


def refuse_other_data(paths: Iterable[Path]) -> None:
    """Only what the simulator wrote may be written over."""
    for path in paths:
        if path.is_file() and path.stat().st_size and not _is_simulated(path):
            raise UserError(f"{path} is not the simulator's, and would be lost.", "Give another name, or delete it.")


def _is_simulated(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".csv":
            head = pd.read_csv(path, nrows=100, dtype="str")
        else:
            with pq.ParquetFile(path) as file:
                head = next(file.iter_batches(100), file.schema_arrow.empty_table()).to_pandas()
    except ValueError:
        return False
    ids = [name for name in ("machine_id", "venue_id", "player_id") if name in head]
    return bool(ids) and REAL not in origins_of(head[ids[0]])


def daily_path(path: Path, day: np.datetime64) -> Path:
    return path.with_stem(f"{path.stem}-{day.astype('datetime64[D]')}")


def write_log(tables: Iterable[pa.Table], path: Path) -> None:
    """Write the `log` tables of `playing.play`. The file appears whole or not at all."""
    tables = iter(tables)
    first = next(tables, None)
    if first is None:
        raise UserError("Nobody came to play. Simulate more machines or more days.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if path.suffix.lower() == ".csv":
            with partial.open("wb") as file:
                file.write(",".join(first.column_names).encode() + b"\n")
                file.writelines(each(_csv_lines, chain([first], tables)))
        else:
            with pq.ParquetWriter(partial, first.schema, compression="zstd", store_decimal_as_integer=True) as writer:
                for table in chain([first], tables):
                    writer.write_table(table)
        windows.move(partial, path)
    finally:
        windows.remove(partial)


def write_daily_logs(tables: Iterable[pa.Table], path: Path, last_day: np.datetime64) -> list[Path]:
    """Write `NAME-2025-01-06.csv` and so on, cut at midnight. The last file takes the play that runs past it."""
    paths = []
    for day, pieces in groupby(_by_day(tables, last_day), key=lambda piece: piece[0]):
        paths.append(daily_path(path, day))
        write_log((table for _, table in pieces), paths[-1])
    return paths


def _by_day(tables: Iterable[pa.Table], last_day: np.datetime64) -> Iterator[tuple[np.datetime64, pa.Table]]:
    for table in tables:
        days = np.minimum(table["timestamp"].to_numpy(), last_day).astype("datetime64[D]")
        for day, first, count in zip(*np.unique(days, return_index=True, return_counts=True), strict=True):
            yield day, table.slice(first, count)


def _csv_lines(table: pa.Table) -> pa.Buffer:
    # Times and amounts repeat, and formatting each distinct one once is several times quicker.
    coded = [column.combine_chunks().dictionary_encode() for column in table.columns]
    text = [column.dictionary.cast(pa.string()).take(column.indices) for column in coded]
    lines = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, quoting_style="none")
    csv.write_csv(pa.table(text, table.column_names), lines, options)
    return lines.getvalue()
