"""A log that is still being written: bytes in as they come, transactions out."""

from collections.abc import Callable

import numpy as np

from egm_core.logs.batching import Batcher, make_parser
from egm_core.logs.files.blocks import NO_LINES, Block, Cutter
from egm_core.logs.files.cells import Cells, as_text
from egm_core.logs.files.delimited import find_layout
from egm_core.logs.files.header import SEARCHED_ROWS
from egm_core.logs.files.json_lines import is_json, json_cells, json_keys
from egm_core.logs.mapping import Mapping
from egm_core.logs.parsing import Rows
from egm_core.logs.sas.reader import Decoder, is_sas
from egm_core.logs.schema import Batch
from egm_core.logs.values.conventions import Question
from egm_core.logs.values.times import NO_TIME, SECOND

LATE = 600 * SECOND  # a live row is never further behind the newest than this


class LogStream:
    """CSV, JSON Lines or SAS events, read as a file is, except that no later row can settle a doubt.

    `mapping_for(header)` gives the mapping once the header is known.
    """

    def __init__(self, name: str, mapping_for: Callable[[tuple[str, ...]], Mapping], zone: str) -> None:
        self.name, self._mapping_for, self._zone = name, mapping_for, zone
        self._cutter = Cutter(name, quoted=True)
        self._head: Block | None = None  # the lines so far, until they show the form
        self._read: Callable[[Block], Batch] | None = None
        self._sas: Decoder | None = None
        self._header: tuple[str, ...] = ()
        self._batcher: Batcher | None = None
        self._newest = NO_TIME + LATE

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
        return self._read(block) if self._read and block.data else None

    def _begin(self, head: Block, final: bool) -> bool:
        if not head.data.strip():
            return False
        if is_json(head):
            self._cutter.quoted, self._read = False, self._read_json
            self._sas = Decoder(self.name) if is_sas(head) else None
            return True
        layout = find_layout(self.name, head)
        sample = layout.cells(head, as_text(layout.header))
        if not len(sample.lines) and not final:
            return False
        try:
            self._start(layout.header, sample)
        except Question:
            # Until a row of values has come, these lines may be a title.
            digits = sum(any(map(str.isdigit, cell)) for cell in sample.rows(np.array([-1]))[0]) if not final else 0
            if final or head.count > SEARCHED_ROWS or (digits > 1 and len(layout.header) > 2):
                raise
            return False
        self._read = lambda block: self._batch(layout.cells(block, as_text(layout.header)))
        return True

    def _start(self, header: tuple[str, ...], sample: Cells) -> None:
        parser = make_parser(self.name, header, sample, self._mapping_for(header), self._zone)
        self._header, self._batcher = header, Batcher(parser, header)

    def _read_json(self, block: Block) -> Batch:
        header = tuple(dict.fromkeys([*self._header, *json_keys(self.name, block)]))
        cells = json_cells(self.name, block, as_text(header))
        if header != self._header or self._batcher is None:
            self._start(header, cells)
        return self._batch(cells)

    def _batch(self, cells: Cells) -> Batch:
        assert self._batcher is not None
        rows = self._batcher.parser.parse(cells)
        self._place_repeated_hour(rows)
        batch = self._batcher.batch(rows)
        self._batcher.doubts.check()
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
