"""A log that is still being written: bytes in as they come, transactions out."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from egm_core.errors import Question, UserError
from egm_core.logs.batching import Batcher, rejects_table
from egm_core.logs.checks.columns import ColumnChecks
from egm_core.logs.checks.play import PlayChecks
from egm_core.logs.checks.rejects import RejectChecks
from egm_core.logs.files.blocks import NO_LINES, Block, Cutter
from egm_core.logs.files.cells import Cells, as_text
from egm_core.logs.files.delimited import find_layout
from egm_core.logs.files.header import SEARCHED_ROWS
from egm_core.logs.files.json_lines import Pointers, is_json, json_cells, json_pointers
from egm_core.logs.mapping import Mapping
from egm_core.logs.parsing import Parser, Rows
from egm_core.logs.sas.reader import HEADER, Decoder, is_sas
from egm_core.logs.schema import TRANSACTIONS, Batch
from egm_core.logs.values.conventions import Ends
from egm_core.logs.values.times import NO_TIME
from egm_core.logs.values.zones import SECOND

LATE = 600 * SECOND  # a live row is never further behind the newest than this
FEWEST_ROWS, ENOUGH_ROWS = 50, 5_000  # by which to judge what the columns mean


class LogStream:
    """CSV, JSON Lines or SAS events, read as a file is, except that no later row can settle a doubt.

    `mapping_for(header)` gives the mapping once the header is known.
    """

    def __init__(
        self, name: str, mapping_for: Callable[[tuple[str, ...]], Mapping], zone: str, ends: Ends = None
    ) -> None:
        self.name, self._mapping_for, self._zone, self._ends = name, mapping_for, zone, ends
        self._cutter = Cutter(name, True, mapping_for(()).encoding)
        self._head: Block | None = None  # the lines so far, until they show the form
        self._read: Callable[[Block], Batch] | None = None
        self._sas: Decoder | None = None
        self._pointers: Pointers = {}
        self._batcher: Batcher | None = None
        self._rejects: RejectChecks
        self._newest = NO_TIME + LATE
        self._first: list[pa.Table] = []  # the rows as they were written, until enough have been examined
        self._lines: list[int] = []
        self._due = FEWEST_ROWS

    def feed(self, data: bytes) -> Batch | None:
        """The rows that these bytes complete, if any."""
        block = self._cutter.feed(data)
        return None if block is None else self._take(block, final=False)

    def close(self) -> Batch | None:
        """The rows still held back, such as a last line with no line end."""
        return self._take(self._cutter.close() or NO_LINES, final=True)

    def _take(self, block: Block, final: bool) -> Batch | None:
        if self._read is None:
            block = self._head = self._head + block if self._head else block
            if not self._begin(block, final):
                return None
        if self._sas is not None:
            return self._sas.decode(block, final)
        batch = self._read_forgivingly(block) if block.data else None
        self._examine()
        return batch

    def _examine(self) -> None:
        """A file's checks of meaning, on the rows so far, once each machine has a few and again as they grow."""
        if self._batcher is None or not self._first or len(self._lines) < self._due:
            return
        parser, table = self._batcher.parser, pa.concat_tables(self._first)
        columns = {name: table[name].combine_chunks() for name in table.column_names}
        rows = parser.parse(Cells(columns, np.array(self._lines), lambda at: [[""]] * len(at)))
        if rows.repeat is not None:
            rows.fault(rows.repeat > 0, "The clock showed this time twice")  # so these rows are in no known order
        self._due, self._first = 2 * len(table), [table] * (len(table) < ENOUGH_ROWS)
        if len(table) >= min(5 * len(set(rows.lanes())), ENOUGH_ROWS):
            ColumnChecks(parser, rows).check()
            self._batcher.check_signs()
            play = PlayChecks(parser)
            play.add(rows, Batcher(parser, table.column_names).batch(rows))
            play.check(live=True)

    def _read_forgivingly(self, block: Block) -> Batch:
        """A doubt about the first rows is about the mapping. A later one is about a line, and ends nothing."""
        assert self._read is not None
        try:
            return self._read(block)
        except Question as question:
            if not self._cutter.forgiving:
                raise
            if block.count == 1:
                reject = (block.first_line, question.text, block.text(block.first_line))
                return Batch(TRANSACTIONS.empty_table(), rejects_table([reject]))
        lines = [Block(text + b"\n", line, 1) for line, text in enumerate(block.lines, block.first_line)]
        batches = [self._read_forgivingly(line) for line in lines]
        rows = pa.concat_tables([batch.rows for batch in batches], promote_options="default").combine_chunks()
        return Batch(
            rows.set_column(rows.schema.get_field_index("win"), "win", rows["win"].fill_null(0)),
            pa.concat_tables([batch.rejects for batch in batches]),
            ignored=sum(batch.ignored for batch in batches),
        )

    def _begin(self, head: Block, final: bool) -> bool:
        if not head.data.strip():
            return False
        if is_json(head):
            self._cutter.quoted, self._read = False, self._read_json
            if is_sas(head):
                self._sas, self._cutter.forgiving = Decoder(self.name, self._mapping_for(HEADER), live=True), True
            return True
        layout = find_layout(self.name, head, unnamed=True)
        sample = layout.cells(head, as_text(layout.header))
        if not len(sample.lines) and not final:
            return False
        try:
            self._start(sample)
        except Question:
            # Until a row of values has come, these lines may be a title.
            digits = sum(any(map(str.isdigit, cell)) for cell in sample.rows(np.array([-1]))[0]) if not final else 0
            if final or head.count > SEARCHED_ROWS or (digits > 1 and len(layout.header) > 2):
                raise
            return False
        self._read = lambda block: self._batch(layout.cells(block, as_text(layout.header)))
        return True

    def _start(self, sample: Cells) -> None:
        header = tuple(sample.columns)
        parser = Parser(self.name, sample, self._mapping_for(header), self._zone, ends=self._ends)
        self._batcher = Batcher(parser, header)
        self._rejects, self._first, self._lines = RejectChecks(self._batcher.parser), [], []
        self._due = FEWEST_ROWS

    def _read_json(self, block: Block) -> Batch:
        pointers = self._pointers | json_pointers(block)
        if not pointers:
            raise UserError(f"Line {block.first_line:,} of {self.name} is not one JSON object.")
        cells = json_cells(self.name, pointers, block, as_text(tuple(pointers)))
        if pointers != self._pointers:
            self._start(cells)
            self._pointers = pointers
        return self._batch(cells)

    def _batch(self, cells: Cells) -> Batch:
        assert self._batcher is not None
        conventions = self._batcher.parser.conventions
        with conventions.tentatively():
            rows = self._batcher.parser.parse(cells)
            conventions.check(final=False)
        self._place_repeated_hour(rows)
        batch = self._batcher.batch(rows)
        if self._first or not self._lines:
            self._first.append(pa.table(cells.columns))
            self._lines += cells.lines.tolist()
        if not self._cutter.forgiving:
            ColumnChecks(self._batcher.parser, rows).check(by_values=False)
            self._examine()
            self._rejects.add(rows, batch)
            if self._rejects.sums["rows"] >= 5:  # one bad line ends nothing, even the first
                self._rejects.check()
            self._cutter.forgiving = len(batch.rows) > 0
        return batch

    def _place_repeated_hour(self, rows: Rows) -> None:
        """Live rows come in order, so a time that falls far behind the newest is the clock's second showing."""
        times = rows.values["timestamp"]
        if rows.repeat is not None:
            times = rows.values["timestamp"] = times.copy()
            for row in np.flatnonzero(rows.faults == 0):
                times[row] += rows.repeat[row] * (times[row] < self._newest - LATE)
                self._newest = max(self._newest, times[row])
        self._newest = times.max(initial=self._newest, where=rows.faults == 0)
