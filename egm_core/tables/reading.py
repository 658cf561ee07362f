"""Any user's table as a frame, from the same forms and with the same care as a log."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.errors import UserError
from egm_core.logs import names
from egm_core.logs.files.cells import Cells, Table, as_text
from egm_core.logs.files.forms import open_tables
from egm_core.logs.files.header import is_furniture
from egm_core.logs.files.sources import find_sources
from egm_core.logs.values.conventions import Conventions, Question
from egm_core.logs.values.distinct import matching, used
from egm_core.logs.values.ids import parse_ids
from egm_core.logs.values.numbers import parse_numbers

_CODE = r"^\s*(0\d+|\d{16,})\s*$"  # digits that a number would not keep


def read_table(
    path: str | Path, text_columns: Collection[str] = (), *, lines: bool = False, verbatim: bool = False
) -> pd.DataFrame:
    """A table in any form that a log can have, without its titles, totals and empty rows.

    A column of numbers becomes numbers, unless it is among `text_columns` or holds codes such as
    007. The index counts the rows from 0, empty ones too, or with `lines` gives each row's line.
    With `verbatim`, every cell of text stays as it is written.
    """
    table = _only_table(path)
    cells = [piece.read(as_text(table.header)) for piece in table.pieces()]
    for line, reason, text in (reject for piece in cells for reject in piece.rejects):
        raise UserError(f"Line {line:,} of {table.name} cannot be read. {reason}: “{text[:120]}”")
    if not sum(len(piece.lines) for piece in cells):
        raise UserError(f"{table.name} has no rows.")
    numbered = np.concatenate([piece.lines for piece in cells])
    is_record, is_row = (
        np.concatenate(marks) for marks in zip(*(_records(piece, table) for piece in cells), strict=True)
    )
    columns = {name: _joined([piece.columns[name] for piece in cells]).filter(is_record) for name in table.header}
    index = numbered[is_record] if lines else (np.cumsum(is_row) - 1)[is_record]
    if not len(index):
        raise UserError(f"{table.name} has no rows.")

    if not verbatim:
        separator = cells[0].separator if table.form == "CSV" else ""
        columns = _typed(table.name, columns, numbered[is_record], text_columns, separator)
    frame = pa.table(columns).to_pandas()
    return frame if not lines and index[-1] == len(index) - 1 else frame.set_axis(index)


def _only_table(path: str | Path) -> Table:
    sources = find_sources(path)
    if len(sources) > 1:
        raise UserError(f"{Path(path).name} holds {len(sources)} files. Give one table.")
    # Of a workbook's sheets, the fullest: the others are usually notes.
    sheets = sorted(open_tables(sources[0]), key=lambda table: -len(table.header) * len(table.sample().lines))
    if any(other.header == sheets[0].header for other in sheets[1:]):
        raise UserError(f"{sources[0].name} has several sheets with the same columns. Put the rows on one sheet.")
    return sheets[0]


def _is_text(column: pa.Array) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string())


def _joined(parts: list[pa.Array]) -> pa.Array:
    if len({part.type for part in parts}) > 1 or _is_text(parts[0]):
        parts = [part.cast(pa.string()) for part in parts]
    return pa.concat_arrays(parts)


def _records(cells: Cells, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold a record, and which count as rows: those, and the ones with only separators."""
    is_record, is_row = np.ones((2, len(cells.lines)), bool)
    if table.form in ("CSV", "xlsx") and len(cells.lines):
        first = cells.columns[table.header[0]]
        suspect = matching(first, r"^\s*$|^```") | pc.equal(first, table.header[0]).to_numpy(zero_copy_only=False)
        places = np.union1d(np.flatnonzero(suspect), np.flatnonzero(~suspect)[-3:])
        for place, row in zip(places, cells.rows(places), strict=True):
            is_record[place] = not is_furniture(row, table.header)
            is_row[place] = is_record[place] or (len(row) > 1 and not "".join(row).strip())
    return is_record, is_row


def _typed(
    name: str, columns: dict[str, pa.Array], lines: np.ndarray, text_columns: Collection[str], separator: str
) -> dict[str, pa.Array]:
    forced = {column for column in columns if names.simplify(column) in set(map(names.simplify, text_columns))}
    texts = {column: cells for column, cells in columns.items() if _is_text(cells) and column not in forced}
    typed = columns | _number_columns(name, texts, lines, separator)
    for column, cells in typed.items():
        if _is_text(cells) or column in forced:
            typed[column] = parse_ids(cells, lines)[0].dictionary_decode()
        elif pa.types.is_decimal(cells.type):
            typed[column] = cells.cast(pa.float64())
    return typed


def _number_columns(name: str, texts: dict[str, pa.Array], lines: np.ndarray, separator: str) -> dict[str, pa.Array]:
    """Those columns that hold numbers. They settle the decimal mark together."""
    numeric = {}
    marks: Counter[frozenset[str] | None] = Counter()
    for column, cells in texts.items():
        trial = Conventions(name, {}, lenient=True)
        numbers = parse_numbers(cells, lines, trial)
        if numbers.unreadable is None and not matching(used(cells, lines).values, _CODE).any():
            numeric[column] = cells
            marks[trial.possible("decimal")] += 1
    shown = [mark for mark in marks if mark is not None]
    # With commas between the cells, or in JSON, a point is a decimal point.
    usual = next(iter(shown[0])) if len(shown) == 1 and shown[0] else "." if not shown and separator in "," else None
    found = {}
    for column, cells in numeric.items():
        conventions = Conventions(f"“{column}” of {name}", {}, usual={"decimal": usual} if usual else None)
        try:
            values = parse_numbers(cells, lines, conventions).values
            conventions.check(final=True)
        except Question as question:  # a table has no options, so the way out is in the file
            raise UserError(
                f"{str(question).partition(' Choose the ')[0]} Write its numbers in one plain way."
            ) from None
        whole = not np.isnan(values).any() and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        found[column] = pa.array(values.astype(np.int64) if whole else values)
    return found
