"""CSV and its kin, parsed by Arrow, with the line of every row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.blocks import Block, read_blocks
from egm_core.logs.files.cells import Cells, Piece, Table, Wanted, cut_short
from egm_core.logs.files.header import SEARCHED_ROWS, find_header, holds_no_record, trimmed

SEPARATORS = ",;\t|"
UNNAMED = "Unnamed column"  # one that the rows have and the header lacks

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    header: tuple[str, ...]
    header_line: int  # the last line above the data
    width: int  # cells in a usual row, which may end in empty ones

    def cells(self, block: Block, wanted: Wanted) -> Cells:
        block = block.after(self.header_line)
        if block.data and block.is_open:
            self._check_last_line(block, wanted)
        lines = np.arange(block.first_line, block.first_line + block.count)
        table, skipped = self._parse(block.data, wanted)
        misfits = [(line, split(block.text(line), self.separator)) for line in lines[skipped].tolist()]
        if len(table) + len(skipped) == block.count and not any(self._fits(row) for _, row in misfits):
            lines = np.delete(lines, skipped)
        else:
            # Some line is not one row, so the rows are marked off first.
            found = list(records(block, self.separator, len(self.header)))
            misfits = [(line, row) for line, _, row in found if not self._fits(row)]
            kept = [(line, end - block.first_line + 1, row) for line, end, row in found if row and self._fits(row)]
            ends = [(self.separator * (self.width - len(row)) + "\n").encode() for _, _, row in kept]
            texts = [b"\n".join(block.lines[line - block.first_line : end]) for line, end, _ in kept]
            table, _ = self._parse(b"".join(map(bytes.__add__, texts, ends)), wanted)
            lines = np.array([line for line, _, _ in kept], np.int64)
            if len(table) != len(lines):
                raise UserError(f"The quotation marks of {self.name} make no sense after line {block.first_line:,}.")
        rejects, notes = [], []
        for line, row in misfits:
            if row is None or not holds_no_record(row, self.header):
                rejects.append((line, self._fault(row), block.text(line)))
            elif "".join(row).strip():
                notes.append((line, block.text(line)))

        def rows(positions: np.ndarray) -> list[list[str]]:
            return [split(block.text(line), self.separator) or [block.text(line)] for line in lines[positions]]

        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return Cells(dict(zip(wanted, columns, strict=True)), lines, rows, rejects, self.separator, notes)

    def _parse(self, data: bytes, wanted: Wanted) -> tuple[pa.Table, list[int]]:
        """The rows of the usual width, and the places of the others."""
        types, skipped = {str(self.header.index(name)): kind for name, kind in wanted.items()}, []
        if not data:
            return pa.schema(types).empty_table(), []
        dialect = {"delimiter": self.separator, "quote_char": b'"' in data and '"'}  # Arrow is quicker with none
        if dialect["quote_char"] and b' "' in data:  # Arrow sees a quote only at the very start of a cell
            data = re.sub(rb'(?m)(^|%b) +"' % re.escape(self.separator.encode()), rb'\1"', data)

        def skip(row: arrow_csv.InvalidRow) -> str:
            skipped.append(row.number - 1)
            return "skip"

        numbers = list(map(str, range(self.width)))
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=numbers),
            arrow_csv.ParseOptions(**dialect, ignore_empty_lines=False, invalid_row_handler=skip),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )
        return table, skipped

    def _fits(self, row: list[str] | None) -> bool:
        # Even an empty cell too many may mean that a comma in an amount has moved the others along.
        return row is not None and len(row) in (len(self.header), self.width)

    def _fault(self, row: list[str] | None) -> str:
        if row is None:
            return "A quotation mark is opened and not closed"
        return f"The row has {'fewer' if len(row) < len(self.header) else 'more'} cells than the header"

    def _check_last_line(self, block: Block, wanted: Wanted) -> None:
        """Refuse a last line that lacks cells, or whose last cell stops short of the form of those above it."""
        tail = block.after(block.first_line + block.count - SEARCHED_ROWS)
        *earlier, (line, end, row) = records(tail, self.separator, len(self.header))
        if row is not None and (holds_no_record(row, self.header) or end > line):
            return
        above = [other[-1] for _, _, other in earlier if other and len(other) == len(self.header)]
        if row is None or len(row) < len(self.header):
            raise cut_short(self.name, line, tail.text(line))
        if len(row) == len(self.header) and self.header[-1] in wanted and _stops_short(row[-1], above):
            raise cut_short(self.name, line, tail.text(line))


@dataclass(frozen=True)
class DelimitedTable(Table):
    layout: Layout
    form = "CSV"

    def pieces(self, head: bool = False) -> Iterator[Piece]:
        for block in read_blocks(self.source, True, head):
            yield Piece(partial(self.layout.cells, block), block.share)


def find_layout(name: str, head: Block, unnamed: bool = False) -> Layout:
    """The separator is the one under which most rows have the width of a header.

    With `unnamed`, cells that nearly every row has beyond the header are columns too.
    """
    stated = re.match(rb'"?sep=(.)', head.data, re.IGNORECASE)
    choices = []
    for separator in stated[1].decode("latin-1") if stated else SEPARATORS:
        found = list(islice(records(head, separator), SEARCHED_ROWS))[bool(stated) :]
        rows = [row or [] for _, _, row in found]
        if not any(map(trimmed, rows)):
            continue
        limits.check_columns(name, max(len(trimmed(row)) for row in rows))
        header = find_header(rows)
        names, size = header.names, len(header.names)
        data = [row for row in rows[header.rows :] if not holds_no_record(row, names)]
        widths = Counter(len(row) for row in data if len(row) >= size)
        usual, alike = next(iter(widths.most_common(1)), (size, 0))
        padded = len(widths) == 1 and all(len(trimmed(row)) <= size for row in data)
        width = usual if padded or usual == len(rows[header.rows - 1]) else size
        if unnamed and usual > width > 1 and alike >= 0.9 * len(data):
            names, width = (*names, *(f"{UNNAMED} {place + 1}" for place in range(size, usual))), usual
        layout = Layout(name, separator, names, found[header.rows - 1][1] if header.rows else bool(stated), width)
        choices.append(((size > 1, header.found, sum(len(row) == width for row in data), size), layout))
    if not choices:
        raise UserError(f"{name} is empty.")
    return max(choices, key=lambda choice: choice[0])[1]


def split(text: str, separator: str) -> list[str] | None:
    """One line's cells, or None if it leaves a quote open."""
    row = next(csv.reader([text + "\n"], delimiter=separator, skipinitialspace=True)) or [""]
    return None if row[-1].endswith("\n") else row


def records(block: Block, separator: str, width: int | None = None) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each row with its first and last line. A stray quote spoils its own line, and swallows no other."""
    lines, at = block.lines, 0
    while at < len(lines):
        row, used = split(lines[at].decode(), separator), 1
        if row is None:
            following = (lines[number].decode() + "\n" for number in range(at, len(lines)))
            reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):
                joined = next(reader)
                if width is None or len(trimmed(joined)) <= width <= len(joined):
                    row, used = joined, reader.line_num
        yield block.first_line + at, block.first_line + at + used - 1, row
        at += used


def _stops_short(cell: str, above: list[str]) -> bool:
    shape, shapes = _shape(cell), Counter(map(_shape, above))
    if shape in shapes:
        return False
    del shapes[""]
    longer = all(usual.startswith(shape) and re.search(r"9[.,:]9", usual) for usual in shapes)
    return shape in ("9.", "9,") or (longer and shapes.total() >= (3 if shape else 10))


def _shape(cell: str) -> str:
    """`-1,250.00` and `5.50` are both `9.99`."""
    return re.sub(r"^[-+]?(9{1,3}([., ]999)+(?=[.,]99$)|9+)", "9", re.sub(r"\d", "9", cell.strip()))
