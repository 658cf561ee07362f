"""Any user's table as a frame, from the same forms and with the same care as a log."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import Question, UserError
from egm_core.logs.files.blocks import MixedText
from egm_core.logs.files.cells import Table, as_text
from egm_core.logs.files.forms import open_tables
from egm_core.logs.files.sources import find_sources
from egm_core.logs.files.workbook import Sheet
from egm_core.origins import REAL, SIMULATED_PREFIX, origins_of
from egm_core.tables import rows
from egm_core.tables.values import Answers, typed_frame

ALL_SHEETS = "all"
MOST_LISTED = 10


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


def read_table(path: str | Path, *, answers: Answers = None) -> UserTable:
    """A table in any form that a log can have, without its titles, totals and empty rows.

    A column of numbers becomes numbers, unless it holds codes such as 007. `answers` are to earlier questions;
    `sheet` also chooses another sheet than the first. The files of a folder, like several sheets, are one table
    whose lines count on from each to the next.
    """
    name, answers = Path(path).name, answers or {}
    tables, sheets, notes = _tables(path, answers.get("sheet"))
    try:
        written, lines, separator, passed = _cells(tables)
    except MixedText as mixed:  # a table sets no row aside
        raise UserError(mixed.text) from None

    def typed(marked: np.ndarray) -> pd.DataFrame:
        return typed_frame(name, written.filter(marked), lines[marked], separator, answers.get("decimal"))

    laid_out = tables[0].form in ("CSV", "xlsx")  # by a person, with titles and totals
    if laid_out and lines[0] > 2:
        notes.append(f"The rows start on line {lines[0]:,}: what stands above is read as titles and the header.")
    doubtful = rows.doubtful_rows(written) if laid_out else {}
    is_record, is_row = np.ones((2, len(lines)), bool)
    is_record[list(doubtful)] = False
    frame, kept = typed(is_record), dict[int, str]()
    verdicts = rows.judge({lines[place]: row for place, row in doubtful.items()}, frame, answers.get("totals"))
    for (place, row), verdict in zip(doubtful.items(), verdicts, strict=False):
        is_record[place] = verdict in ("record", "record named like a total")
        is_row[place] = is_record[place] or (verdict == "empty" and len(row) > 1)
        if verdict in ("no record", "record named like a total"):
            (kept if is_record[place] else passed)[lines[place]] = next(filter(str.strip, row.values()))
    if not is_record.any():
        raise UserError(f"{name} has no rows.")
    notes += [*_listed("Left out as totals or notes", passed), *_listed("Kept, though named like a total", kept)]
    frame = frame if len(frame) == is_record.sum() else typed(is_record)
    return UserTable(frame, written.filter(is_record), (np.cumsum(is_row) - 1)[is_record], notes, sheets)


def _listed(verdict: str, texts: dict[int, str]) -> list[str]:
    places = ", ".join(f"line {line:,} (“{texts[line].strip()[:40]}”)" for line in sorted(texts)[:MOST_LISTED])
    more = f" and {len(texts) - MOST_LISTED:,} more" if len(texts) > MOST_LISTED else ""
    return [f"{verdict}: {places}{more}."] if texts else []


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


def _cells(tables: list[Table]) -> tuple[pa.Table, np.ndarray, str, dict[int, str]]:
    """Every row of these tables, its line, what separates the cells of a CSV, and the notes among the rows by line."""
    pieces, lines, passed, before = [], [], dict[int, str](), 0
    for table in tables:
        for cells in (piece.read(as_text(table.header)) for piece in table.pieces()):
            for line, reason, text in cells.rejects:
                raise UserError(f"Line {line:,} of {table.name} cannot be read. {reason}: “{text[:120]}”")
            pieces.append(cells)
            passed |= {line + before: text for line, text in cells.notes}
            lines.append(cells.lines + before)
        before = next((part[-1] for part in reversed(lines) if len(part)), 0)
    if not before:
        raise UserError(f"{tables[0].name} has no rows.")
    columns = {name: _joined([piece.columns[name] for piece in pieces]) for name in tables[0].header}
    return pa.table(columns), np.concatenate(lines), pieces[0].separator if tables[0].form == "CSV" else "", passed


def _joined(parts: list[pa.Array]) -> pa.Array:
    """One column from its pieces. Whole numbers in one file and fractions in the next stay numbers."""
    types = {part.type.value_type if pa.types.is_dictionary(part.type) else part.type for part in parts} - {pa.null()}
    kind = types.pop() if len(types) == 1 else pa.float64() if all(map(_is_number, types)) else pa.string()
    return pa.concat_arrays([part.cast(pa.string() if kind == pa.large_string() else kind) for part in parts])


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)
