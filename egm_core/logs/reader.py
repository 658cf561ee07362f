"""A table of transactions, read in pieces on several threads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.logs.batching import Batcher, make_parser
from egm_core.logs.files.cells import Cells, Table
from egm_core.logs.mapping import Mapping
from egm_core.logs.parsing import Parser, Rows
from egm_core.logs.repeated_hour import FIRST, SECOND_TIME, UNPLACED, place_rows
from egm_core.logs.schema import Batch
from egm_core.logs.values.conventions import Question
from egm_core.progress import Progress, silent


@dataclass(frozen=True)
class TableLog:
    """Make one with `open_log`."""

    table: Table
    mapping: Mapping
    zone: str
    siblings: tuple[Table, ...]  # files of the same export, whose values can settle what this one's cannot
    details: dict[str, Any]

    @property
    def name(self) -> str:
        return self.table.name

    def batches(self, progress: Progress = silent) -> Iterator[Batch]:
        parser, _ = _primed(self.table, self.mapping, self.zone, self.siblings)
        batcher = Batcher(parser, self.table.header)
        places = cache(lambda: place_rows((rows for rows, _ in self._parsed(parser)), parser.zone))
        for number, (rows, share) in enumerate(self._parsed(parser)):
            if rows.repeat is not None and (repeated := (rows.repeat > 0) & (rows.faults == 0)).any():
                self._place(rows, repeated, places()[rows.cells.lines[repeated]].to_numpy(), parser.zone)
            batch = batcher.batch(rows)
            if number == 0:  # so that a wrong mapping is not found out only at the end of a large file
                batcher.doubts.check()
            progress(share, f"Reading {self.name}")
            yield batch
        batcher.check()

    def _parsed(self, parser: Parser) -> Iterator[tuple[Rows, float]]:
        return parallel.each(
            lambda piece: (parser.parse(piece.read(parser.wanted())), piece.share), self.table.pieces()
        )

    def _place(self, rows: Rows, repeated: np.ndarray, found: np.ndarray, zone: str) -> None:
        places = np.full(len(repeated), FIRST)
        places[repeated] = found
        unplaced, rule = places == UNPLACED, self.mapping.repeated_hour
        if rule is None and unplaced.any():
            raise Question(
                f"In {self.name}, the time on line {rows.cells.lines[unplaced.argmax()]:,} came twice in {zone}, when "
                "the clocks went back at the end of daylight saving, and the order of the rows does not tell which is "
                "meant. Say where such rows go (--repeated-hour first, second or reject).",
                "repeated_hour",
            )
        if rule == "reject":
            rows.fault(unplaced, f"The clocks of {zone} showed this time twice")
        later = (places == SECOND_TIME) | (unplaced & (rule == "second"))
        rows.values["timestamp"] = rows.values["timestamp"] + later * rows.repeat


def open_log(table: Table, mapping: Mapping, zone: str, group: Sequence[Table] = ()) -> TableLog:
    """Raises `Question` for whatever the first rows already show to be unclear. `group` has the same header."""
    spread = group[:: 1 + len(group) // 20]  # enough to reach past the 12th of a month
    siblings = tuple(other for other in spread if other is not table and other.header == table.header)
    parser, sample = _primed(table, mapping, zone, siblings)
    columns = {name: "+".join(found) for name, found in parser.match.columns.items()}
    read = {column for found in parser.match.columns.values() for column in found} | set(parser.match.currencies)
    currencies = [mapping.currency] if mapping.currency else sorted(parser.conventions.possible("currency") or ())
    details = {
        "form": table.form,
        "fingerprint": table.source.fingerprint(table.name.removeprefix(table.source.name)),
        "columns": columns,
        "unread": [column for column in sample.columns if column not in read][:50],
        "currencies": currencies,
        "time_zone": parser.zone,
        "mapping": mapping.to_json(),
    }
    return TableLog(table, mapping, zone, siblings, details)


def _primed(table: Table, mapping: Mapping, zone: str, siblings: tuple[Table, ...]) -> tuple[Parser, Cells]:
    """A parser that has seen the first rows, and so knows which columns Arrow can convert itself."""

    def survey(setting: str) -> None:
        parser.parse(sample)
        for piece in table.pieces():
            if parser.conventions.knows(setting):
                return
            parser.parse(piece.read(parser.wanted()))
        for sibling in siblings:
            if parser.conventions.knows(setting):
                return
            with suppress(UserError):  # it is reported when that file is read
                parser.parse(sibling.sample())

    sample = table.sample()
    parser = make_parser(table.name, table.header, sample, mapping, zone, survey)
    parser.parse(sample)
    parser.conventions.check(final=False)
    return parser, sample
