"""Any user's table as a frame, from the same forms and with the same care as a log."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import Question, UserError
from egm_core.logs import names
from egm_core.logs.files.blocks import MixedText
from egm_core.logs.files.cells import Table, as_text
from egm_core.logs.files.forms import open_tables
from egm_core.logs.files.sources import find_sources
from egm_core.logs.files.workbook import Sheet
from egm_core.logs.values.conventions import Conventions
from egm_core.logs.values.distinct import matching, used
from egm_core.logs.values.ids import parse_ids
from egm_core.logs.values.numbers import parse_numbers
from egm_core.origins import REAL, SIMULATED_PREFIX, origins_of
from egm_core.tables import rows

ALL_SHEETS = "all"
MOST_LISTED = 10
_REPORTED = {"no record": "Left out as totals or notes", "record named like a total": "Kept, though named like a total"}
_CODE = r"^\s*(0\d+|\d{16,})\s*$"  # digits that a number would not keep


@dataclass(frozen=True)
class UserTable:
    frame: pd.DataFrame  # a record a row, by its line in the file
    written: pa.Table  # the same records, with every cell of text as it is written
    rows: np.ndarray  # each record's data row from 0, with rows of empty cells counted
    notes: list[str]  # what was not read. Whoever shows a result of the table shows these
    sheets: list[str]  # of a workbook, with those that were read first

    @property
    def origins(self) -> frozenset[str]:
        """Real, unless a column holds the simulator's names."""
        for _, column in self.frame.select_dtypes("str").items():
            if column.str.startswith(SIMULATED_PREFIX).any():
                return origins_of(column.dropna().unique())
        return frozenset([REAL])


def read_table(
    path: str | Path, text_columns: Collection[str] = (), *, answers: Mapping[str, str] | None = None
) -> UserTable:
    """A table in any form that a log can have, without its titles, totals and empty rows.

    A column of numbers becomes numbers, unless it is among `text_columns` or holds codes such as 007. `answers` are
    to earlier questions; `sheet` also chooses another sheet than the first. The files of a folder, like several
    sheets, are one table whose lines count on from each to the next.
    """
    name, answers = Path(path).name, answers or {}
    tables, sheets, notes = _tables(path, answers.get("sheet"))
    try:
        written, lines, separator = _cells(tables)
    except MixedText as mixed:  # a table sets no row aside
        raise UserError(mixed.text) from None
    if not len(lines):
        raise UserError(f"{name} has no rows.")

    def typed(marked: np.ndarray) -> pd.DataFrame:
        columns = {column: written[column].filter(marked).combine_chunks() for column in written.column_names}
        frame = pa.table(_typed(name, columns, lines[marked], text_columns, separator, answers)).to_pandas()
        return frame.set_axis(lines[marked])

    laid_out = tables[0].form in ("CSV", "xlsx")  # by a person, with titles and totals
    if laid_out and lines[0] > 2:
        notes.append(f"The rows start on line {lines[0]:,}: what stands above is read as titles and the header.")
    doubtful = rows.doubtful_rows(written) if laid_out else {}
    is_record, is_row = np.ones((2, len(lines)), bool)
    is_record[list(doubtful)] = False
    frame, listed = typed(is_record), defaultdict(list)
    verdicts = rows.judge({lines[place]: row for place, row in doubtful.items()}, frame, answers.get("totals"))
    for (place, row), verdict in zip(doubtful.items(), verdicts, strict=False):
        is_record[place] = verdict.startswith("record")
        is_row[place] = is_record[place] or (verdict == "empty" and len(row) > 1)
        if verdict in _REPORTED:
            listed[verdict].append(f"line {lines[place]:,} (“{next(filter(str.strip, row.values())).strip()[:40]}”)")
    for verdict, places in listed.items():
        more = f" and {len(places) - MOST_LISTED:,} more" if len(places) > MOST_LISTED else ""
        notes.append(f"{_REPORTED[verdict]}: {', '.join(places[:MOST_LISTED])}{more}.")
    if not is_record.any():
        raise UserError(f"{name} has no rows.")
    frame = frame if len(frame) == is_record.sum() else typed(is_record)
    return UserTable(frame, written.filter(is_record), (np.cumsum(is_row) - 1)[is_record], notes, sheets)


def _tables(path: str | Path, sheet: str | None) -> tuple[list[Table], list[str], list[str]]:
    """The tables to read, a workbook's sheets, and notes on the choice."""
    name, sources = Path(path).name, find_sources(path)
    tables = [table for source in sources for table in open_tables(source)]
    sheets = {table.title: table for table in tables if isinstance(table, Sheet)}
    if len(sources) > 1 or not sheets:
        if sheet is not None:
            raise UserError(f"{name} is not a workbook, so it has no sheet {sheet}.")
        for other in tables:
            if set(other.header) != set(tables[0].header):
                raise UserError(f"{tables[0].name} and {other.name} have different columns.", "Give one table.")
        return tables, [], [f"Read the {len(tables):,} files of {name} as one table."] * (len(tables) > 1)

    first = next((title for title, table in sheets.items() if _is_table(table)), next(iter(sheets)))
    alike = [title for title, table in sheets.items() if table.header == sheets[first].header]
    if sheet is None and len(alike) > 1:
        choices = {title: f"Only the sheet {title}" for title in sheets} | {ALL_SHEETS: f"{', '.join(alike)} as one"}
        raise Question(f"{name} has several sheets with the same columns. Which holds the table?", "sheet", choices)
    named = [title for title in sheets if title.strip().casefold() == (sheet or first).strip().casefold()]
    if not named and sheet != ALL_SHEETS:
        raise UserError(f"{name} has no sheet {sheet}.", f"Its sheets are: {', '.join(sheets)}.")
    read = named or alike
    others = [title for title in sheets if title not in read]
    notes = [f"Of the sheets of {name}, read {', '.join(read)} and not {', '.join(others)}."] if others else []
    return [sheets[title] for title in read], read + others, notes


def _is_table(sheet: Sheet) -> bool:
    """As a cover sheet is not."""
    return len(sheet.header) > 1 and any(re.fullmatch(r"-?[\d.]+", cell) for row in sheet.first_rows for cell in row)


def _cells(tables: list[Table]) -> tuple[pa.Table, np.ndarray, str]:
    """Every row of these tables, its line, and what separates the cells of a CSV."""
    pieces, lines, before = [], [np.empty(0, int)], 0
    for table in tables:
        for cells in (piece.read(as_text(table.header)) for piece in table.pieces()):
            for line, reason, text in cells.rejects:
                raise UserError(f"Line {line:,} of {table.name} cannot be read. {reason}: “{text[:120]}”")
            pieces.append(cells)
            lines.append(cells.lines + before)
        before = next((part[-1] for part in reversed(lines) if len(part)), 0)
    if not pieces:
        raise UserError(f"{tables[0].name} has no rows.")
    columns = {name: _joined([piece.columns[name] for piece in pieces]) for name in tables[0].header}
    return pa.table(columns), np.concatenate(lines), pieces[0].separator if tables[0].form == "CSV" else ""


def _is_text(column: pa.Array) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string())


def _joined(parts: list[pa.Array]) -> pa.Array:
    if len({part.type for part in parts}) > 1 or _is_text(parts[0]):
        parts = [part.cast(pa.string()) for part in parts]
    return pa.concat_arrays(parts)


def _typed(
    name: str,
    columns: dict[str, pa.Array],
    lines: np.ndarray,
    text_columns: Collection[str],
    separator: str,
    answers: Mapping[str, str],
) -> dict[str, pa.Array]:
    forced = {column for column in columns if names.simplify(column) in set(map(names.simplify, text_columns))}
    texts = {column: cells for column, cells in columns.items() if _is_text(cells) and column not in forced}
    typed = columns | _number_columns(name, texts, lines, separator, answers)
    for column, cells in typed.items():
        if _is_text(cells) or column in forced:
            typed[column] = parse_ids(cells, lines)[0].dictionary_decode()
        elif pa.types.is_decimal(cells.type):
            typed[column] = cells.cast(pa.float64())
    return typed


def _number_columns(
    name: str, texts: dict[str, pa.Array], lines: np.ndarray, separator: str, answers: Mapping[str, str]
) -> dict[str, pa.Array]:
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
    found, given = {}, {"decimal": {"point": ".", "comma": ","}.get(answers.get("decimal", ""))}
    for column, cells in numeric.items():
        conventions = Conventions(f"“{column}” of {name}", given, usual={"decimal": usual} if usual else None)
        try:
            values = parse_numbers(cells, lines, conventions).values
            conventions.check(final=True)
        except Question as doubt:
            if doubt.key != "decimal":
                raise UserError(doubt.text, "Write its numbers in one plain way.") from None
            raise Question(doubt.text, doubt.key, doubt.choices) from None
        whole = not np.isnan(values).any() and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
        found[column] = pa.array(values.astype(np.int64) if whole else values)
    return found
