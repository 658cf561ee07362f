"""The ledger and the session rule for rows that arrive one at a time. What it keeps has a fixed size a lane."""

import sys
from array import array
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from egm_core.early.deciding import FRESH
from egm_core.ledger.credit import credit_after, fold_wins
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT, WIN
from egm_core.sessions.outline import NEVER
from egm_core.sessions.rule import SessionRule, ends_session, opens_session

LONG_VACANT = 3600 * 1_000_000  # after so long, a machine that is given money is taken to have been empty
MOST_LANES = 50_000  # past this, the machine or player heard from longest ago is forgotten
MOST_HELD = 100  # rows that wait with a play for its win
LATE_IN_A_ROW = 5  # so many show that the row before them had a wrong clock
NUMBERS = ("timestamp", "event", "amount", "win", "hand_paid", "credit")


class Row(NamedTuple):
    timestamp: int
    event: int
    amount: int
    win: int
    hand_paid: int
    credit: int  # or UNKNOWN
    sequence: int
    line: int
    machine_id: str | None
    player_id: str | None
    game_id: str | None


@dataclass(slots=True)
class Session:
    start: int
    last: Row
    player_id: str | None = None  # the latest card seen
    transactions: int = 0
    numbers: array = field(default_factory=lambda: array("q"))  # NUMBERS of each row, up to the last check
    games: list[str | None] = field(default_factory=list)
    state: tuple[int, ...] = FRESH
    persona: str | None = None  # as last announced
    tally: dict[str, float] = field(default_factory=dict)  # what a `watch` counts


class Moment(NamedTuple):
    """A session reaches a check, breaks a rule, or ends."""

    session: Session
    row: Row
    player_id: str | None
    transactions: int
    kind: str  # check, alert, ended or unfinished
    facts: dict[str, Any] | None = None  # of an alert


@dataclass(slots=True)
class _Lane:
    newest: tuple[int, int] = (-NEVER, 0)  # time and sequence
    before_newest: int = -NEVER
    late: int = 0
    credit: int = 0
    held: list[Row] = field(default_factory=list)
    session: Session | None = None


class Floor:
    """Every machine's, or player's, open session. `add` and `close` leave what happened in `moments`."""

    def __init__(self, rules: SessionRule, has_credit: bool, checks: Iterable[int]) -> None:
        self.cash, self.limits, self.has_credit = rules.cash, rules.limits, has_credit
        self.checks = frozenset(checks)
        self.last_check = max(self.checks, default=0)
        self.lanes: OrderedDict[tuple[bool, str | None], _Lane] = OrderedDict()
        self.moments: list[Moment] = []
        self.counts: Counter[str] = Counter()
        self.wins_inline = self.win_rows = self.win_column = False
        self.watch: Callable[[Session, Row, bool], Iterable[dict[str, Any]]] | None = None  # gives a row's alerts

    def add(self, row: Row) -> str | None:
        """Take the next row of the log. Returns why it was left out, if it was."""
        if not self.cash and row.event in (CASH_IN, CASH_OUT):
            self.counts["cash_rows"] += 1
            return "it is a cash row, and the model's log had none"
        lane = self._lane(row)
        if (row.timestamp, row.sequence) < lane.newest:
            lane.late += 1
            if lane.late < LATE_IN_A_ROW or not lane.before_newest <= row.timestamp < lane.newest[0]:
                if row.credit == UNKNOWN:  # its money still moved, and a rebuilt credit must not stay wrong
                    lane.credit = credit_after(lane.credit, row.event, row.amount, row.win - row.hand_paid)
                return "it came after a later row of the same machine or player"
        lane.late, lane.before_newest, lane.newest = 0, lane.newest[0], (row.timestamp, row.sequence)

        play = row.event in (BET, BONUS)
        self.win_rows |= row.event == WIN
        self.wins_inline |= play and row.win > 0
        if lane.held and (play or len(lane.held) >= MOST_HELD):
            self._release(lane)
        # Until a log shows that its plays carry their own wins, a play is not complete before the next one.
        if lane.held or (play and (self.win_rows or not self.wins_inline)):
            lane.held.append(row)
        else:
            self._settle(lane, row)
        return None

    def close(self) -> None:
        """The log is over."""
        while self.lanes:
            self._forget_oldest()

    def to_json(self) -> dict[str, Any]:
        """All that `restore` needs, once the moments are taken."""
        lanes = []
        for key, lane in self.lanes.items():
            session = lane.session and _values(lane.session, numbers=lane.session.numbers.tobytes().hex())
            lanes.append([key, *_values(lane, session=session)])
        return {"lanes": lanes, "counts": self.counts, "wins": [self.wins_inline, self.win_rows]}

    def restore(self, stored: dict[str, Any]) -> None:
        self.counts.update(stored["counts"])
        self.wins_inline, self.win_rows = stored["wins"]
        for key, newest, before_newest, late, credit, held, session in stored["lanes"]:
            if session is not None:
                start, last, player, transactions, numbers, games, state, persona, *tally = session
                numbers = array("q", bytes.fromhex(numbers))
                session = Session(
                    start, Row(*last), player, transactions, numbers, games, tuple(state), persona, *tally
                )
            self.lanes[tuple(key)] = _Lane(tuple(newest), before_newest, late, credit, [*map(Row._make, held)], session)

    def _lane(self, row: Row) -> _Lane:
        by_machine = row.player_id is None or (self.cash and row.machine_id is not None)
        key = (by_machine, row.machine_id if by_machine else row.player_id)
        if key not in self.lanes:
            if len(self.lanes) >= MOST_LANES:
                self._forget_oldest()
            self.lanes[key] = _Lane()
        self.lanes.move_to_end(key)
        return self.lanes[key]

    def _forget_oldest(self) -> None:
        _, lane = self.lanes.popitem(last=False)
        self._release(lane)
        if lane.session is not None:
            self._end(lane, lane.session, "ended" if self._ends(lane.session, NEVER) else "unfinished")

    def _release(self, lane: _Lane) -> None:
        rows, lane.held = lane.held, []
        if any(row.event == WIN for row in rows):
            _, event, _, win, hand_paid, credit = np.array([row[: len(NUMBERS)] for row in rows]).T.copy()
            folded = fold_wins(np.zeros(len(rows), np.int64), event.astype(np.int8), win, hand_paid, credit)
            rows = [
                row._replace(win=int(win[n]), hand_paid=int(hand_paid[n]), credit=int(credit[n]))
                for n, row in enumerate(rows)
                if not folded[n]
            ]
        for row in rows:
            self._settle(lane, row)

    def _settle(self, lane: _Lane, row: Row) -> None:
        if not self.has_credit:
            row = row._replace(credit=0)
        elif row.credit == UNKNOWN:
            if (session := lane.session) and row.event == CASH_IN and self._long_vacant(session, row):
                lane.credit = 0  # it is left over from a lost row, and would hold this session open for good
                self._end(lane, session, "unfinished")
            before = max(lane.credit, 0)
            row = row._replace(credit=credit_after(before, row.event, row.amount, row.win - row.hand_paid))
        lane.credit = row.credit

        if lane.session is not None and self._ends(lane.session, row.timestamp - lane.session.last.timestamp):
            self._end(lane, lane.session, "ended")
        if lane.session is None:
            if not opens_session(row.event, self.cash):
                self.counts["orphans"] += 1
                return
            lane.session = Session(row.timestamp, row)
            self.counts["sessions"] += 1
        session = lane.session
        alerts = (
            list(self.watch(session, row, self.wins_inline or self.win_rows or self.win_column)) if self.watch else ()
        )
        session.last, session.player_id = row, row.player_id or session.player_id
        session.transactions += 1
        self.moments += [Moment(session, row, session.player_id, session.transactions, "alert", one) for one in alerts]
        if len(session.games) + 1 == session.transactions <= self.last_check:
            session.numbers.extend(row[: len(NUMBERS)])
            session.games.append(row.game_id and sys.intern(row.game_id))
            if session.transactions in self.checks:
                self.moments.append(Moment(session, row, session.player_id, session.transactions, "check"))
        if self._ends(session, 0):
            self._end(lane, session, "ended")

    def _long_vacant(self, session: Session, row: Row) -> bool:
        gap = row.timestamp - session.last.timestamp
        return gap > LONG_VACANT and not self._ends(session, gap)

    def _ends(self, session: Session, gap: int) -> bool:
        return ends_session(session.last.event, session.last.credit, gap, *self.limits)

    def _end(self, lane: _Lane, session: Session, kind: str) -> None:
        self.moments.append(Moment(session, session.last, session.player_id, session.transactions, kind))
        lane.session = None


def _values(record: Session | _Lane, **instead: Any) -> list[Any]:
    return [instead.get(name, getattr(record, name)) for name in record.__slots__]
