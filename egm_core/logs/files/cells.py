"""What every form of file gives: a header, and its rows in pieces."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar

import duckdb
import numpy as np
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs.files.sources import Source

Reject = tuple[int, str, str]  # line, reason, text
Wanted = Mapping[str, pa.DataType]  # column -> text, plain or as a dictionary. A form may give its own type


@dataclass(frozen=True)
class Cells:
    columns: dict[str, pa.Array]
    lines: np.ndarray
    rows: Callable[[np.ndarray], list[list[str]]]  # every cell of the rows at these positions
    rejects: list[Reject] = field(default_factory=list)  # lines that gave no row
    separator: str = ","
    notes: list[tuple[int, str]] = field(default_factory=list)  # line and text of short totals and footers


@dataclass(frozen=True)
class Piece:
    """Rows that are not parsed yet, so that a thread can do it."""

    read: Callable[[Wanted], Cells]
    share: float  # of the file, up to this piece's end


@dataclass(frozen=True)
class Table:
    source: Source
    name: str
    header: tuple[str, ...]
    form: ClassVar[str]

    @cached_property
    def fingerprint(self) -> str:
        """Its file's, or its sheet's in a workbook."""
        return self.source.fingerprint(self.name.removeprefix(self.source.name))

    def pieces(self, head: bool = False) -> Iterator[Piece]:
        """With `head` they are small, for a first look."""
        raise NotImplementedError

    def sample(self) -> Cells:
        """The first rows, with every column."""
        for piece in self.pieces(head=True):
            return piece.read(as_text(self.header))
        raise UserError(f"{self.name} has no rows.")


def as_text(header: Sequence[str]) -> Wanted:
    return dict.fromkeys(header, pa.string())


def cell_text(value: Any) -> str:
    """A typed cell as text that can be read in one way only."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be a thousand
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return "" if value is None else str(value)


def column_text(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([cell_text(value) for value in column.to_pylist()], pa.string())


def by_duckdb(texts: pa.Array, expression: str, *parameters: Any) -> pa.Array:
    """An SQL expression of `text`, worked out on the calling thread."""
    with _database().cursor() as cursor:
        cursor.register("texts", pa.table({"text": texts}))
        return cursor.sql(f"SELECT {expression} FROM texts", params=parameters).to_arrow_table()[0].combine_chunks()


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def cut_short(name: str, line: int, text: str) -> UserError:
    return UserError(
        f"{name} is cut short: it stops in the middle of line {line:,}, “{text[-80:]}”.",
        "Copy or export it again. If that line is whole, add a line end after it.",
    )
