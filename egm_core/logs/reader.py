"""A table of transactions, read in pieces on several threads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.logs.batching import Batcher
from egm_core.logs.checks.columns import ColumnChecks
from egm_core.logs.checks.play import PlayChecks
from egm_core.logs.checks.rejects import RejectChecks
from egm_core.logs.files.cells import Table
from egm_core.logs.files.sources import Source
from egm_core.logs.mapping import Assumption, Mapping
from egm_core.logs.parsing import Parser, Rows
from egm_core.logs.repeated_hour import apply_places, place_rows
from egm_core.logs.schema import Batch, Details
from egm_core.logs.values.conventions import EARLIER_ORDER, Ends, Survey, order_key
from egm_core.progress import Progress, silent

TELLING_ROWS = 10_000  # enough to judge a file by, so that a wrong mapping is not found only at the end of a large one


@dataclass(frozen=True)
class TableLog:
    """Make one with `open_log`."""

    table: Table
    mapping: Mapping
    zone: str
    siblings: tuple[Table, ...]  # files of the same export, whose values can settle what this one's cannot
    details: Details
    ends: Ends = None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def source(self) -> Source:
        return self.table.source

    def batches(self, progress: Progress = silent) -> Iterator[Batch]:
        parser, _ = _primed(self.table, self.mapping, self.zone, list(self.siblings), (), self.ends)
        batcher, rejects, play = Batcher(parser, self.table.header), RejectChecks(parser), PlayChecks(parser)
        places = cache(lambda: place_rows((rows for rows, _ in self._parsed(parser)), parser.zone))

        def check() -> None:
            parser.conventions.check(final=True)
            rejects.check()
            batcher.check_signs()
            play.check()

        for number, (rows, share) in enumerate(self._parsed(parser)):
            apply_places(parser, rows, places)
            batch = batcher.batch(rows)
            rejects.add(rows, batch)
            play.add(rows, batch)
            if number == 0 and len(rows.faults) > TELLING_ROWS:
                check()
            progress(share, f"Reading {self.name}")
            yield batch
        check()
        rejects.check_chosen()

    def _parsed(self, parser: Parser) -> Iterator[tuple[Rows, float]]:
        return parallel.each(lambda piece: (parser.parse(piece.read(parser.wanted)), piece.share), self.table.pieces())


def open_log(table: Table, mapping: Mapping, zone: str, group: Sequence[Table] = (), ends: Ends = None) -> TableLog:
    """Raises `Question` for whatever the first rows already show to be unclear. `group` has the same header."""
    step = 1 + len(group) // 20  # enough to reach past the 12th of a month
    others = [(place, one) for place, one in enumerate(group) if one is not table and one.header == table.header]
    siblings, rest = [one for place, one in others if not place % step], [one for place, one in others if place % step]
    notes = []
    while True:
        parser, rows = _primed(table, mapping, zone, siblings, rest, ends)
        try:
            ColumnChecks(parser, rows).check()
            PlayChecks(parser).add(rows, Batcher(parser, table.header).batch(rows))
            break
        except Assumption as assumption:
            choice, meaning = next(iter(assumption.choices.items()))
            mapping = mapping.answered({assumption.key: choice})
            notes.append(f"{assumption.text} Taken as the answer: {meaning.lower()} ({assumption.key}={choice}).")
    if shown := parser.conventions.shown_order():  # for the nights up to the 12th, which cannot show it
        agrees = mapping.answers.get(EARLIER_ORDER, shown) == shown
        mapping = mapping.answered({EARLIER_ORDER: shown if agrees else "both"})
    details = Details(
        form=table.form,
        fingerprint=table.fingerprint,
        columns={name: "+".join(found) for name, found in parser.columns.items()},
        unread=parser.unread,
        currencies=[mapping.currency] if mapping.currency else sorted(parser.conventions.possible("currency") or ()),
        time_zone=parser.zone,
        mapping=mapping.for_file(table.fingerprint).to_json(),
        notes=notes,
    )
    return TableLog(table, mapping, zone, tuple(siblings), details, ends)


def _primed(
    table: Table, mapping: Mapping, zone: str, siblings: list[Table], rest: Sequence[Table], ends: Ends
) -> tuple[Parser, Rows]:
    """A parser that has seen the first rows, and those rows. One of the `rest` that it needed joins the `siblings`."""

    def read_on(is_settled: Callable[[], bool]) -> None:
        parser.parse(sample)
        for piece in table.pieces():
            if is_settled():
                return
            parser.parse(piece.read(parser.wanted))

    def read_siblings(is_settled: Callable[[], bool]) -> None:
        for sibling in siblings:
            with suppress(UserError):  # it is reported when that file is read
                if not is_settled():
                    parser.parse(sibling.sample())

    def read_rest(is_settled: Callable[[], bool]) -> None:
        for other in rest:
            with suppress(UserError):
                parser.parse(other.sample())
            if is_settled():
                siblings.append(other)
                return

    sample, survey = table.sample(), Survey(order_key(table.fingerprint), read_on, read_siblings, read_rest)
    parser = Parser(table.name, sample, mapping, zone, getattr(table, "int96", ()), survey, ends)
    rows = parser.parse(sample)
    parser.conventions.check(final=False)
    return parser, rows
