"""Parquet, whose rows are numbered from 1 in place of lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.cells import Cells, Piece, Wanted, as_text, column_text
from egm_core.logs.files.sources import Source

PIECE_ROWS = 1 << 18


@dataclass(frozen=True)
class ParquetTable:
    source: Source
    header: tuple[str, ...]
    form = "Parquet"

    @property
    def name(self) -> str:
        return self.source.name

    def pieces(self, rows: int = PIECE_ROWS) -> Iterator[Piece]:
        done = 0
        with _opened(self.source) as file:
            for batch in file.iter_batches(rows):
                yield Piece(partial(_cells, batch, done + 1), (done + len(batch)) / file.metadata.num_rows)
                done += len(batch)

    def sample(self) -> Cells:
        for piece in self.pieces(5_000):
            return piece.read(as_text(self.header))
        raise UserError(f"{self.name} has no rows.")


def open_parquet(source: Source) -> ParquetTable:
    with _opened(source) as file:
        header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    limits.check_columns(source.name, len(header))
    if len(set(header)) < len(header):
        raise UserError(f"{source.name} has two columns of the same name.")
    return ParquetTable(source, tuple(header))


def _cells(batch: pa.RecordBatch, first: int, wanted: Wanted) -> Cells:
    def rows(positions: np.ndarray) -> list[list[str]]:
        columns = [column_text(column).to_pylist() for column in batch.take(positions).columns]
        return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]

    return Cells({name: batch[name] for name in wanted}, np.arange(first, first + len(batch)), rows, separator="\t")


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    file = source.seekable()
    try:
        schema = pq.read_schema(file)
        # Text comes as it is stored, each distinct value once.
        text = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(file, read_dictionary=text, buffer_size=1 << 20, pre_buffer=False) as opened:
            yield opened
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        raise UserError(f"{source.name} is cut short or damaged ({error}). Copy or export it again.") from None
