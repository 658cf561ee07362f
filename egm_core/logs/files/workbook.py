"""The sheets of an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.cells import Cells, Piece, Table, Wanted, cell_text
from egm_core.logs.files.header import SEARCHED_ROWS, find_header, trimmed
from egm_core.logs.files.sources import Source

PIECE_ROWS = 100_000


@dataclass(frozen=True)
class Sheet(Table):
    title: str
    header_line: int
    height: int
    first_rows: list[list[str]]  # kept, since opening a workbook reads all of a sheet
    form = "xlsx"

    def pieces(self, head: bool = False) -> Iterator[Piece]:
        line = self.header_line + 1
        if head:
            yield Piece(partial(self._cells, self.first_rows, line), 0)
            return
        with _opened(self.source) as book:
            rows = islice(_rows(book.get_sheet_by_name(self.title, load_merged_cells=False)), self.header_line, None)
            while piece := list(islice(rows, PIECE_ROWS)):
                yield Piece(partial(self._cells, piece, line), min((line + len(piece)) / self.height, 1))
                line += len(piece)

    def _cells(self, rows: list[list[str]], line: int, wanted: Wanted) -> Cells:
        places = {name: self.header.index(name) for name in wanted}
        columns = {name: pa.array([row[place] for row in rows], pa.string()) for name, place in places.items()}
        return Cells(columns, np.arange(line, line + len(rows)), lambda at: [rows[i] for i in at], separator="\t")


def open_sheets(source: Source) -> list[Sheet]:
    """Every visible sheet that holds anything."""
    _check_size(source)
    sheets = []
    with _opened(source) as book:
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet and sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            limits.check_columns(source.name, sheet.width)
            rows = list(islice(_rows(sheet), 25 * SEARCHED_ROWS)) if sheet.start else []
            if any(map(trimmed, rows[:SEARCHED_ROWS])):
                header = find_header(rows)
                name = f"{source.name}, sheet {title}" if len(titles) > 1 else source.name
                height = sheet.total_height + 1
                sheets.append(Sheet(source, name, header.names, title, header.rows, height, rows[header.rows :]))
    if not sheets:
        raise UserError(f"{source.name} is empty.")
    return sheets


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[str]]:
    def text(cell: Any) -> str:
        return cell.value if isinstance(cell, calamine.CellError) else cell_text(cell)

    return ([text(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))


@contextmanager
def _opened(source: Source) -> Iterator[calamine.CalamineWorkbook]:
    file = source.seekable()
    try:
        # By content, since the name may end in anything.
        with file.open("rb") if isinstance(file, Path) else file as stream:
            yield calamine.CalamineWorkbook.from_filelike(stream)
    except calamine.CalamineError as error:
        raise UserError(f"{source.name} cannot be read as an Excel workbook ({error}).") from None


def _check_size(source: Source) -> None:
    """A sheet is held as a full grid, so one stray cell far away can ask for all the memory there is."""
    with source.open() as (_, _, size), zipfile.ZipFile(source.seekable()) as archive:
        limits.check_unpacked(source.name, size, sum(m.file_size for m in archive.infolist()), limits.WHOLE_BYTES)
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = sum(26**place * (letter - 64) for place, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > limits.SHEET_CELLS:
                    raise UserError(
                        f"A sheet of {source.name} reaches to cell {corner[1].decode()}{int(corner[2])}. "
                        f"The limit is {limits.SHEET_CELLS:,} cells. Save it as CSV."
                    )
