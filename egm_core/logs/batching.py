"""From parsed rows, taken in file order, to the batches that are stored."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from egm_core.errors import Question
from egm_core.logs import qualifiers, schema
from egm_core.logs.files.cells import Reject
from egm_core.logs.files.header import holds_no_record
from egm_core.logs.mapping import SIGNS
from egm_core.logs.parsing import HAND_PAID_WIN, IGNORED, REVERSAL, UNREAD_TIME, Parser, Rows
from egm_core.logs.schema import BET, CASH_IN, EVENTS, WIN, Batch

KEPT_TEXT = 2_000  # characters of a rejected row
_SHARED_SIGN = np.array([0, 1, 1, 3, 4, 4, 5, 5, 5, 5], np.int8)  # event code -> the event whose sign it has


class Batcher:
    """Each event has one sign, whichever most of its rows have. A row with the other is not counted as that event."""

    def __init__(self, parser: Parser, header: Sequence[str]) -> None:
        self.parser, self.header, self.rule = parser, header, parser.mapping.signs
        self.usual = np.zeros(WIN + 2, np.int8)
        self.usual[BET] = {"positive": 1, "negative": -1}.get(self.rule or "", 0)
        self.counts = np.zeros((WIN + 2, 3), np.int64)  # event -> negative, zero, positive
        self.opposites: dict[int, str] = {}  # event -> its first cell with the other sign

    def batch(self, rows: Rows) -> Batch:
        """This leaves `rows` with its last faults, and with `IGNORED` as the event of every line that is no record."""
        self._apply_signs(rows)
        self._apply_reversals(rows)
        self.parser.conventions.check(final=False)
        events, cells, rejects = rows.values["event"], rows.cells, []
        ignored = int(np.count_nonzero(events == IGNORED))
        faulty = np.flatnonzero((rows.faults != 0) & (events != IGNORED))
        for place, row in zip(faulty.tolist(), cells.rows(faulty) if len(faulty) else [], strict=True):
            reason = rows.reasons[rows.faults[place]][0]
            # A row with a good time is a record, even on a machine called Total.
            if reason == UNREAD_TIME and holds_no_record(row, self.header):
                events[place] = IGNORED
            else:
                rejects.append((int(cells.lines[place]), reason, _line_of(row, cells.separator)))
        table = self._table(rows)
        table = table.filter(rows.accepted()) if len(faulty) or ignored else table
        return Batch(table, rejects_table(rejects + cells.rejects), ignored=ignored)

    def check_signs(self) -> None:
        if self.rule == "wins" and self.counts[BET, 2] and not self.counts[BET, 0]:
            cause = f"In {self.parser.name}, positive amounts such as {self.opposites[BET]} would be read as wins,"
            cause += " but no amount is negative, so nothing would be staked."
            raise Question(cause, "signs", {"positive": SIGNS["positive"]}, option="--signs")
        for event, cell in self.opposites.items() if self.rule is None else ():
            negative, _, positive = self.counts[event]
            # With no other column for them, the positive rows among negative stakes may be the wins.
            may_be_wins = self.usual[event] < 0 and not {"event", "win", "net"} & self.parser.columns.keys()
            if may_be_wins or 3 * (positive if self.usual[event] < 0 else negative) > negative + positive:
                cause = f"In {self.parser.name}, the {EVENTS[event]} rows have both signs: {negative:,} negative"
                cause += f" and {positive:,} positive. Those like {cell} could be refunds or wins."
                raise Question(cause, "signs", SIGNS, option="--signs")

    def _apply_signs(self, rows: Rows) -> None:
        events, amounts = rows.values["event"], rows.values["amount"]
        if self.rule == "wins":
            bets = (events == BET) & (rows.faults == 0)
            self.counts[BET] += np.bincount(np.sign(amounts[bets]) + 1, minlength=3)
            if (wins := bets & (amounts > 0)).any():
                self.opposites.setdefault(BET, rows.cell(self.parser.columns["amount"][0], int(wins.argmax())))
            events[wins] = WIN
        if self.rule in ("wins", "ignore"):
            return
        kinds, signs = _SHARED_SIGN.take(events), (amounts > 0).view(np.int8) - (amounts < 0).view(np.int8)
        signs *= rows.faults == 0
        self.counts += np.bincount(3 * kinds + signs + 1, minlength=self.counts.size).reshape(-1, 3)
        fresh = (self.usual == 0) & self.counts[:, ::2].any(axis=1)
        self.usual[fresh] = np.where(self.counts[fresh, 0] > self.counts[fresh, 2], -1, 1)
        self.usual[WIN + 1] = 0
        if self.counts[self.usual > 0, 0].any() or self.counts[self.usual < 0, 2].any():
            opposite = signs * self.usual[kinds] < 0
            for kind in np.unique(kinds[opposite]).tolist():
                first = int(np.argmax(opposite & (kinds == kind)))
                self.opposites.setdefault(kind, rows.cell(self.parser.columns["amount"][0], first))
            rows.fault(opposite, "The amount has the opposite sign to others of its event, as a refund would")

    def _apply_reversals(self, rows: Rows) -> None:
        """A reversal takes with it the latest bet or win of its amount, on the same machine or by the same player."""
        events, times = rows.values["event"], rows.values["timestamp"]
        if not (reversals := (events == REVERSAL) & (rows.faults == 0)).any():
            return
        lanes, amounts, undone = rows.lanes(), np.abs(rows.values["amount"]), np.zeros(len(events), bool)
        open_rows = ((events == BET) | (events == WIN)) & (rows.faults == 0)
        for row in np.flatnonzero(reversals):
            found = np.flatnonzero((lanes == lanes[row]) & (amounts == amounts[row]))
            if len(found := found[open_rows[found] & ~undone[found] & (times[found] <= times[row])]):
                undone[[row, found[::-1][times[found][::-1].argmax()]]] = True
        rows.fault(undone, "The row is a reversal, or is undone by one")
        rows.fault(reversals, "No earlier row has the amount that this one reverses", self.parser.columns["amount"][0])

    def _table(self, rows: Rows) -> pa.Table:
        events, amounts = rows.values["event"], np.abs(rows.values["amount"])
        columns = {**rows.ids, "timestamp": pa.array(rows.values["timestamp"]).view(schema.TIME)}
        wins, hand_paid = rows.values.get("win"), np.zeros(len(events), np.int64)
        if len(events) and events.max() >= WIN and (win_rows := (events == WIN) | (events == HAND_PAID_WIN)).any():
            wins = np.maximum(amounts * win_rows, 0 if wins is None else wins)
            hand_paid = wins * (events == HAND_PAID_WIN)
            events, amounts = np.minimum(events, WIN), amounts * ~win_rows
        columns |= {"event": events, "amount": amounts, "win": wins, "hand_paid": hand_paid, "line": rows.cells.lines}
        for name in {"credit", "sequence"} & rows.values.keys():
            values, moment = rows.values[name], qualifiers.credit_moment(self.parser.columns, self.parser.mapping)
            if name == "credit" and moment in ("before", "between"):
                values = values + (0 if wins is None else wins - hand_paid)
                values += np.where(events == CASH_IN, amounts, -amounts) * (moment == "before")
            columns[name] = pa.array(values, mask=rows.missing[name] if rows.missing[name].any() else None)
        fields = pa.schema([field for field in schema.TRANSACTIONS if columns.get(field.name) is not None])
        return pa.table([columns[name] for name in fields.names], schema=fields)


def rejects_table(rejects: list[Reject]) -> pa.Table:
    rows = [{"line": line, "reason": reason, "text": text[:KEPT_TEXT]} for line, reason, text in sorted(rejects)]
    return pa.Table.from_pylist(rows, schema.REJECTS)


def _line_of(row: list[str], separator: str) -> str:
    quoted = ('"{}"'.format(cell.replace('"', '""')) if separator in cell else cell for cell in row)
    return separator.join(quoted) if len(row) > 1 else row[0]
