"""Parquet, whose rows are numbered from 1 in place of lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.cells import Cells, Piece, Table, Wanted, column_text
from egm_core.logs.files.sources import Source


@dataclass(frozen=True)
class ParquetTable(Table):
    height: int
    partitions: dict[str, str]  # the columns that folders named `key=value` stand for
    int96: tuple[str, ...]  # times in an old form that does not say whether they are UTC
    form = "Parquet"

    def pieces(self, head: bool = False) -> Iterator[Piece]:
        done = 0
        with _opened(self.source) as file:
            for batch in file.iter_batches(5_000 if head else 1 << 18, use_threads=self.height > 5_000 and not head):
                for name, value in self.partitions.items():
                    batch = batch.append_column(name, pa.repeat(value, len(batch)))
                yield Piece(partial(_cells, batch, done + 1), (done + len(batch)) / self.height)
                done += len(batch)


def open_parquet(source: Source) -> ParquetTable:
    with _opened(source) as file:
        header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        height, int96 = file.metadata.num_rows, tuple(one.name for one in file.schema if one.physical_type == "INT96")
    limits.check_columns(source.name, len(header))
    if len(set(header)) < len(header):
        raise UserError(f"{source.name} has two columns of the same name.")
    folders = source.name.removesuffix(f"/{source.member}").split("/")[:-1] + (source.member or "").split("/")[:-1]
    pairs = [map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:]]
    partitions = {key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs if key not in header}
    return ParquetTable(source, source.name, (*header, *partitions), height, partitions, int96)


def _cells(batch: pa.RecordBatch, first: int, wanted: Wanted) -> Cells:
    def rows(positions: np.ndarray) -> list[list[str]]:
        columns = [column_text(column).to_pylist() for column in batch.take(positions).columns]
        return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]

    columns = {name: _in_use(batch[name]) for name in wanted}
    return Cells(columns, np.arange(first, first + len(batch)), rows, separator="\t")


def _in_use(column: pa.Array) -> pa.Array:
    """A stored dictionary may hold values that no row has, and that must not count as evidence."""
    if not pa.types.is_dictionary(column.type):
        return column
    codes = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(codes.indices, column.dictionary.take(codes.dictionary), safe=False)


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    file = source.seekable()
    try:
        # Text comes as it is stored, each distinct value once.
        text = [field.name for field in pq.read_schema(file) if field.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(file, read_dictionary=text, buffer_size=1 << 20, pre_buffer=False) as opened:
            yield opened
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise UserError(f"{source.name} is cut short or damaged ({error}).", "Copy or export it again.") from None
