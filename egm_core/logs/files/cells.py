"""What every form of file gives: a header, and its rows in pieces."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs.files.sources import Source

Reject = tuple[int, str, str]  # line, reason, text
# Column -> the type that it probably has. A form may give that type, or text, or its own.
Wanted = Mapping[str, pa.DataType]


@dataclass(frozen=True)
class Cells:
    columns: dict[str, pa.Array]
    lines: np.ndarray
    rows: Callable[[np.ndarray], list[list[str]]]  # every cell of the rows at these positions
    rejects: list[Reject] = field(default_factory=list)  # lines that gave no row
    separator: str = ","


@dataclass(frozen=True)
class Piece:
    """Rows that are not parsed yet, so that a thread can do it."""

    read: Callable[[Wanted], Cells]
    share: float  # of the file, up to this piece's end


class Table(Protocol):
    @property
    def source(self) -> Source: ...

    @property
    def name(self) -> str: ...

    @property
    def header(self) -> tuple[str, ...]: ...

    @property
    def form(self) -> str: ...

    def pieces(self) -> Iterator[Piece]: ...

    def sample(self) -> Cells:
        """The first rows, with every column."""


def as_text(header: Sequence[str]) -> Wanted:
    return dict.fromkeys(header, pa.string())


def cells_of_rows(
    header: Sequence[str], rows: list[list[str]], lines: Sequence[int], wanted: Wanted, rejects: list[Reject],
    separator: str = ",",
) -> Cells:  # fmt: skip
    places = {name: header.index(name) for name in wanted}
    columns = {name: pa.array([row[place] for row in rows], pa.string()) for name, place in places.items()}
    return Cells(columns, np.array(lines, np.int64), lambda at: [rows[i] for i in at], rejects, separator)


def cell_text(value: Any) -> str:
    """A typed cell as text that can be read in one way only."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be a thousand
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


def column_text(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([cell_text(value) for value in column.to_pylist()], pa.string())


def cut_short(name: str, line: int, text: str) -> UserError:
    return UserError(
        f"{name} is cut short: it stops in the middle of line {line:,}, “{text[-80:]}”. Copy or export it again. "
        "If that line is whole, add a line end after it."
    )
