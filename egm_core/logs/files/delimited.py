"""CSV and its kin. A block goes to the quickest parser that can take it: the scanner, Arrow, or the `csv` module."""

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
from egm_core.logs.files.blocks import HEAD_BYTES, Block, read_blocks
from egm_core.logs.files.cells import Cells, Piece, Reject, Wanted, as_text, cells_of_rows, cut_short
from egm_core.logs.files.header import SEARCHED_ROWS, find_header, is_furniture, trimmed
from egm_core.logs.files.sources import Source

SEPARATORS = ",;\t|"
SCANNED_BYTES = 12_000_000  # a smaller file is not worth loading the compiled code for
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
        if len(block.data) > SCANNED_BYTES and (cells := self._by_scanner(block, wanted)):
            return cells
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
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        return self._line_cells(block, dict(zip(types, columns, strict=True)), np.delete(lines, skipped), rejects)

    def _by_scanner(self, block: Block, types: Wanted) -> Cells | None:
        from egm_core.logs.files.scanner import scan

        places = {self.header.index(name): kind for name, kind in types.items()}
        columns = scan(block.data, block.count, self.separator, self.width, places)
        lines = np.arange(block.first_line, block.first_line + block.count)
        return None if columns is None else self._line_cells(block, dict(zip(types, columns, strict=True)), lines, [])

    def _line_cells(
        self, block: Block, columns: dict[str, pa.Array], lines: np.ndarray, rejects: list[Reject]
    ) -> Cells:
        def rows(positions: np.ndarray) -> list[list[str]]:
            return [split(block.text(line), self.separator) or [block.text(line)] for line in lines[positions]]

        return Cells(columns, lines, rows, rejects, self.separator)

    def _fits(self, row: list[str]) -> bool:
        # Even an empty cell too many may mean that a comma in an amount has moved the others along.
        return len(row) in (len(self.header), self.width)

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
            if _stops_short(row[-1], above):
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
        data = [row for row in rows[header.rows :] if not is_furniture(row, header.names)]
        width = _width(data, size, len(rows[header.rows - 1]))
        above = found[header.rows - 1][1] if header.rows else int(bool(stated))
        layout = Layout(name, separator, header.names, above, width, header.found)
        choices.append(((size > 1, header.found, sum(len(row) == width for row in data), size), layout))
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


def _width(rows: list[list[str]], named: int, header_cells: int) -> int:
    """More cells than the header names, if every row ends in a separator or the header does too."""
    widths = Counter(len(row) for row in rows if len(row) >= named)
    usual = max(widths, key=widths.__getitem__, default=named)
    padded = all(len(trimmed(row)) <= named for row in rows) and len(widths) == 1
    return usual if padded or usual == header_cells else named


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
