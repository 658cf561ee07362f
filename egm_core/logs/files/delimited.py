"""CSV and its kin. Arrow parses a regular block; the `csv` module takes one that is not."""

import csv
import re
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
from egm_core.logs.files.blocks import HEAD_BYTES, Block, read_blocks
from egm_core.logs.files.cells import Cells, Piece, Reject, Wanted, as_text, cells_of_rows, cut_short
from egm_core.logs.files.header import SEARCHED_ROWS, find_header, is_furniture, trimmed
from egm_core.logs.files.sources import Source

SEPARATORS = ",;\t|"
OPEN_QUOTE = "A quotation mark is opened and not closed"

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    header: tuple[str, ...]
    header_line: int  # the last line above the data
    width: int  # cells in a usual row, which may end in empty ones
    has_header: bool

    def cells(self, block: Block, wanted: Wanted) -> Cells:
        block = block.after(self.header_line)
        if block.data and block.is_open:
            self._check_last_line(block, wanted)
        if block.data and self._is_regular(block.data):
            untyped = {name: kind if pa.types.is_dictionary(kind) else pa.string() for name, kind in wanted.items()}
            for types in [wanted] if wanted == untyped else [wanted, untyped]:
                with suppress(pa.ArrowInvalid):
                    return self._by_arrow(block, types) or self.by_rows(block, wanted)
        return self.by_rows(block, wanted)

    def by_rows(self, block: Block, wanted: Wanted) -> Cells:
        rows, lines, rejects = [], [], []
        for line, _, row in records(block, self.separator, len(self.header)):
            if row is not None and self._fits(row):
                rows.append(row)
                lines.append(line)
            else:
                rejects += self._reject(line, row, block.text(line))
        return cells_of_rows(self.header, rows, lines, wanted, rejects, self.separator)

    def _is_regular(self, data: bytes) -> bool:
        return b'"' not in data or (data.count(b'"') % 2 == 0 and b' "' not in data)

    def _by_arrow(self, block: Block, types: Wanted) -> Cells | None:
        """None unless each line is one row."""
        skipped: list[int] = []

        def skip(row: arrow_csv.InvalidRow) -> str:
            skipped.append(row.number - 1)
            return "skip"

        places = {str(self.header.index(name)): kind for name, kind in types.items()}
        table = arrow_csv.read_csv(
            pa.BufferReader(block.data),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(block.data) + 2, column_names=list(map(str, range(self.width)))
            ),
            arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=skip),
            arrow_csv.ConvertOptions(
                column_types=places, include_columns=list(places), null_values=[""], check_utf8=False
            ),
        )
        if len(table) + len(skipped) != block.count:
            return None
        lines = np.arange(block.first_line, block.first_line + block.count)
        rejects = []
        for line in lines[skipped].tolist():
            row = split(block.text(line), self.separator)
            if row is not None and self._fits(row):
                return None
            rejects += self._reject(line, row, block.text(line))
        lines = np.delete(lines, skipped) if skipped else lines

        def rows(positions: np.ndarray) -> list[list[str]]:
            return [split(block.text(line), self.separator) or [block.text(line)] for line in lines[positions]]

        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return Cells(dict(zip(types, columns, strict=True)), lines, rows, rejects, self.separator)

    def _fits(self, row: list[str]) -> bool:
        return len(row) in (len(self.header), self.width) or len(trimmed(row)) <= len(self.header) < len(row)

    def _reject(self, line: int, row: list[str] | None, text: str) -> list[Reject]:
        if row is None:
            return [(line, OPEN_QUOTE, text)]
        if is_furniture(row, self.header):
            return []
        return [(line, f"The row has {'fewer' if len(row) < len(self.header) else 'more'} cells than the header", text)]

    def _check_last_line(self, block: Block, wanted: Wanted) -> None:
        """Refuse a last line that lacks cells, or whose last cell stops short of the form of those above it."""
        *earlier, (line, end, row) = records(block, self.separator, len(self.header), last=SEARCHED_ROWS)
        if row is not None and (is_furniture(row, self.header) or end > line):
            return
        if row is None or len(row) < len(self.header):
            raise cut_short(self.name, line, block.text(line))
        if len(row) == len(self.header) and self.header[-1] in wanted:
            above = [other[-1] for _, _, other in earlier if other is not None and len(other) == len(row)]
            shapes, shape = {_shape(cell) for cell in above}, _shape(row[-1])
            lacks_end = len(above) > 1 and len(shapes) == 1 and re.search(r"9[.,:]9", usual := shapes.pop())
            if (lacks_end and usual != shape and usual.startswith(shape)) or shape in ("9.", "9,"):
                raise cut_short(self.name, line, block.text(line))


@dataclass(frozen=True)
class DelimitedTable:
    source: Source
    layout: Layout
    form = "CSV"

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def header(self) -> tuple[str, ...]:
        return self.layout.header

    def pieces(self) -> Iterator[Piece]:
        for block in read_blocks(self.source, quoted=True):
            yield Piece(partial(self.layout.cells, block), block.share)

    def sample(self) -> Cells:
        return self.layout.cells(next(read_blocks(self.source, True, HEAD_BYTES)), as_text(self.header))


def find_layout(name: str, head: Block) -> Layout:
    """The separator is the one under which most rows have the width of a header."""
    stated = re.match(rb'"?sep=(.)', head.data, re.IGNORECASE)
    choices = []
    for separator in stated[1].decode("latin-1") if stated else SEPARATORS:
        found = list(islice(records(head, separator), SEARCHED_ROWS))[bool(stated) :]
        rows = [row or [] for _, _, row in found]
        if not any(map(trimmed, rows)):
            continue
        limits.check_columns(name, max(len(trimmed(row)) for row in rows))
        header = find_header(rows)
        size = len(header.names)
        fitting = [len(row) for row in rows[header.rows :] if len(trimmed(row)) <= size <= len(row)]
        # A last column may have values and no name.
        widths = fitting or [len(row) for row in rows[header.rows :] if len(row) == len(rows[header.rows - 1])]
        above = found[header.rows - 1][1] if header.rows else int(bool(stated))
        width = max(set(widths), key=widths.count, default=size)
        layout = Layout(name, separator, header.names, above, width, header.found)
        choices.append(((size > 1, header.found, len(widths), size), layout))
    if not choices:
        raise UserError(f"{name} is empty.")
    return max(choices, key=lambda choice: choice[0])[1]


def split(text: str, separator: str) -> list[str] | None:
    """One line's cells, or None if it leaves a quote open."""
    if '"' not in text:
        return text.split(separator)
    row = next(csv.reader([text + "\n"], delimiter=separator, skipinitialspace=True))
    return None if row[-1].endswith("\n") else row


def records(
    block: Block, separator: str, width: int | None = None, last: int | None = None
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each row with its first and last line. A stray quote spoils its own line, and swallows no other."""
    lines = block.lines
    at = max(len(lines) - last, 0) if last else 0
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


def _shape(cell: str) -> str:
    """`-1,250.00` and `5.50` are both `9.99`."""
    return re.sub(r"^[-+]?(9{1,3}([., ]999)+(?=[.,]99$)|9+)", "9", re.sub(r"\d", "9", cell.strip()))
