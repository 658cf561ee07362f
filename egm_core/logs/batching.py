"""From parsed rows, taken in file order, to the batches that are stored."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from egm_core.logs import schema
from egm_core.logs.doubts import Doubts, Signs
from egm_core.logs.files.cells import Cells, Reject, column_text
from egm_core.logs.files.header import is_furniture
from egm_core.logs.mapping import Mapping
from egm_core.logs.matching import match
from egm_core.logs.parsing import HAND_PAID_WIN, IGNORED, UNREAD_TIME, Parser, Rows
from egm_core.logs.schema import WIN, Batch
from egm_core.logs.values.conventions import Conventions
from egm_core.logs.values.times import iso_type

KEPT_TEXT = 2_000  # characters of a rejected row


def make_parser(
    name: str, header: Sequence[str], sample: Cells, mapping: Mapping, zone: str,
    survey: Callable[[str], None] | None = None,
) -> Parser:  # fmt: skip
    matched = match(name, header, sample, mapping)
    given = {"date_order": mapping.date_order, "decimal": mapping.decimal, "currency": mapping.currency}
    first = column_text(sample.columns[matched.columns["timestamp"][0]].slice(0, 3)).to_pylist()
    time_type = iso_type(first[-1] or "") if first else None
    return Parser(matched, mapping, mapping.time_zone or zone, Conventions(name, given, survey), time_type)


class Batcher:
    def __init__(self, parser: Parser, header: Sequence[str]) -> None:
        self.parser, self.header = parser, header
        self.signs, self.doubts = Signs(parser), Doubts(parser)

    def batch(self, rows: Rows) -> Batch:
        self.signs.apply(rows)
        ignored = rows.values["event"] == IGNORED
        faulty = np.flatnonzero((rows.faults != 0) & ~ignored)
        rejects = self._rejects(rows, faulty) if len(faulty) else []
        self.doubts.add(rows, [reason for _, reason, _ in rejects])
        self.parser.conventions.check(final=False)
        table = _table(rows)
        if len(faulty) or ignored.any():
            table = table.filter((rows.faults == 0) & ~ignored)
        return Batch(table, rejects_table(rejects + rows.cells.rejects), ignored=int(np.count_nonzero(ignored)))

    def check(self) -> None:
        """Raise `Question` if the file as a whole does not fit the mapping."""
        self.parser.conventions.check(final=True)
        self.doubts.check()
        self.signs.check()

    def _rejects(self, rows: Rows, faulty: np.ndarray) -> list[Reject]:
        cells = rows.cells
        found = zip(cells.lines[faulty].tolist(), rows.faults[faulty].tolist(), cells.rows(faulty), strict=True)
        # A row with a good time is a record, even on a machine called Total.
        return [
            (line, rows.reasons[fault], _line_of(row, cells.separator))
            for line, fault, row in found
            if not (rows.reasons[fault] == UNREAD_TIME and is_furniture(row, self.header))
        ]


def rejects_table(rejects: list[Reject]) -> pa.Table:
    rows = [{"line": line, "reason": reason, "text": text[:KEPT_TEXT]} for line, reason, text in sorted(rejects)]
    return pa.Table.from_pylist(rows, schema.REJECTS)


def _line_of(row: list[str], separator: str) -> str:
    if len(row) == 1:
        return row[0]
    return separator.join('"{}"'.format(cell.replace('"', '""')) if separator in cell else cell for cell in row)


def _table(rows: Rows) -> pa.Table:
    events, amounts = rows.values["event"], np.abs(rows.values["amount"])
    columns = {**rows.ids, "timestamp": pa.array(rows.values["timestamp"]).view(schema.TIME)}
    wins, hand_paid = rows.values.get("win"), np.zeros(len(events), np.int64)
    if len(events) and events.max() >= WIN and (win_rows := (events == WIN) | (events == HAND_PAID_WIN)).any():
        wins = np.maximum(amounts * win_rows, 0 if wins is None else wins)
        hand_paid = wins * (events == HAND_PAID_WIN)
        events, amounts = np.minimum(events, WIN), amounts * ~win_rows
    columns |= {"event": events, "amount": amounts, "win": wins, "hand_paid": hand_paid, "line": rows.cells.lines}
    for name in {"credit", "sequence"} & rows.values.keys():
        columns[name] = pa.array(rows.values[name], mask=rows.missing[name] if rows.missing[name].any() else None)
    fields = pa.schema([field for field in schema.TRANSACTIONS if columns.get(field.name) is not None])
    return pa.table([columns[name] for name in fields.names], schema=fields)
