"""Score a log as it arrives: batches of rows in, announcements out."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.early.deciding import FRESH, NOT_YET
from egm_core.early.following import NUMBERS, Floor, Moment, Row, Session
from egm_core.early.scorer import Recogniser
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import BET, TIME, Batch
from egm_core.sessions.rule import SessionRule

ROWS_TO_SHOW_ITS_COLUMNS = 500
# Past these, it is not a bad line or a start in mid-session, but the other kind of log.
STRAY_CASH_ROWS, ROWS_WITHOUT_A_CASH_IN = 3, 5_000
_EPOCH = datetime.fromtimestamp(0, UTC)
_BLANKS = {"win": 0, "hand_paid": 0, "credit": UNKNOWN, "sequence": UNKNOWN}
_GIVES = {"game_id": "games", "win": "wins", "credit": "credit"}


class LiveFloor:
    """Sessions' alerts and endings. `skipped` is told the line and the reason of each row that is left out."""

    def __init__(self, floor: Floor, skipped: Callable[[int, str], None]) -> None:
        self.floor, self.counts, self.skipped = floor, floor.counts, skipped
        self.traits = {"cash", "credit"} if floor.cash else set()  # a session cannot open without a cash row

    def add(self, batch: Batch) -> list[dict[str, Any]]:
        """What these rows decide, change or end, in their order."""
        self.counts["rows_read"] += len(batch.rows) + len(batch.rejects) + batch.duplicates
        self.traits |= {trait for name, trait in _GIVES.items() if name in batch.rows.column_names}
        self.floor.win_column = "wins" in self.traits
        left_out = [(reject["line"], reject["reason"]) for reject in batch.rejects.to_pylist()]
        for row in _rows(batch.rows):
            if reason := self.floor.add(row):
                left_out.append((row.line, reason))
        self.counts["rows_skipped"] += len(left_out)
        for line, reason in sorted(left_out):
            self.skipped(line, reason)
        return self._announce() if self._ready() else []

    def close(self) -> list[dict[str, Any]]:
        """What follows from the log being over."""
        self.floor.close()
        return self._announce()

    def to_json(self) -> dict[str, Any]:
        return {"traits": sorted(self.traits), **self.floor.to_json()}

    def restore(self, stored: dict[str, Any], same_model: bool) -> None:
        """Go on from `to_json`. Under another model, an answer that was given stands and is not checked again."""
        self.traits |= set(stored["traits"])
        self.floor.restore(stored)
        for session in (lane.session for lane in self.floor.lanes.values() if lane.session and not same_model):
            session.state = FRESH
            if session.persona is not None:
                del session.numbers[:], session.games[:]

    def _ready(self) -> bool:
        return True

    def _announce(self) -> list[dict[str, Any]]:
        moments, self.floor.moments = self.floor.moments, []
        return [self._line(moment, moment.kind, None) for moment in moments]

    def _line(self, moment: Moment, event: str, probability: float | None) -> dict[str, Any]:
        return {
            "event": event,
            "machine_id": moment.row.machine_id,
            "player_id": moment.player_id,
            "start": _time(moment.session.start),
            "timestamp": _time(moment.row.timestamp),
            "line": moment.row.line,
            "transactions": moment.transactions,
            "persona": moment.session.persona,
            "probability": probability,
            **(moment.facts or {}),
        }


class LiveScorer(LiveFloor):
    """The same, with each session's persona."""

    def __init__(self, scorer: Recogniser, personae: Sequence[str], skipped: Callable[[int, str], None]) -> None:
        super().__init__(
            Floor(SessionRule(**scorer.layout.rules), "credit" in scorer.layout.traits, scorer.checks), skipped
        )
        self.scorer, self.personae = scorer, personae

    def _ready(self) -> bool:
        if self.counts["cash_rows"] > STRAY_CASH_ROWS:
            self.scorer.require(self.traits | {"cash"})
        if self.counts["orphans"] > ROWS_WITHOUT_A_CASH_IN and not self.counts["sessions"]:
            self.scorer.require(self.traits - {"cash"})
        # A log whose wins have rows of their own shows that it has any only when the first one comes.
        unproven = set(_GIVES.values()).intersection(self.scorer.layout.traits) - self.traits
        return not unproven or self.counts["rows_read"] >= ROWS_TO_SHOW_ITS_COLUMNS

    def warm_up(self) -> None:
        """Load the compiled code now, so that the first real answer is as quick as the rest."""
        floor = Floor(SessionRule(**self.scorer.layout.rules), True, self.scorer.checks)
        row = Row(0, BET, 100, 0, 0, UNKNOWN, 0, 0, "", None, None)
        floor.add(row)
        floor.close()
        count = self.scorer.checks[0]
        session = Session(0, row, games=[None] * count)
        session.numbers.extend(row._replace(credit=0)[: len(NUMBERS)] * count)
        self.scorer.probabilities(_prefixes([session], count), [count])

    def _announce(self) -> list[dict[str, Any]]:
        moments, self.floor.moments = self.floor.moments, []
        found = self._probabilities(moments)
        announcements = []
        for number, moment in enumerate(moments):
            session, before = moment.session, moment.session.state[-1]
            if moment.kind != "check":
                announcements.append(self._line(moment, moment.kind, None))
                continue
            session.state = tuple(self.scorer.rule.advance(np.array([session.state]), found[number][None])[0].tolist())
            if (now := session.state[-1]) != before:
                event = "decided" if before == NOT_YET else "changed"
                self.counts[event] += 1
                session.persona = self.personae[now]
                announcements.append(self._line(moment, event, round(float(found[number][now]), 4)))
            if moment.transactions == self.floor.last_check:
                del session.numbers[:], session.games[:]
        return announcements

    def _probabilities(self, moments: list[Moment]) -> dict[int, np.ndarray]:
        """For each check among the moments, by its position. Checks at one count are scored together."""
        by_count: dict[int, list[int]] = {}
        for number, moment in enumerate(moments):
            if moment.kind == "check":
                by_count.setdefault(moment.transactions, []).append(number)
        found: dict[int, np.ndarray] = {}
        for count, numbers in by_count.items():
            self.scorer.require(self.traits)
            rows = _prefixes([moments[number].session for number in numbers], count)
            found |= dict(zip(numbers, self.scorer.probabilities(rows, [count])[:, 0], strict=True))
        return found


def _rows(table: pa.Table) -> Iterator[Row]:
    def values(name: str) -> list:
        if name not in table.column_names:
            return [_BLANKS.get(name)] * len(table)
        column = table[name].cast(pa.int64()) if name == "timestamp" else table[name]
        return (column.fill_null(_BLANKS[name]) if name in _BLANKS else column).to_pylist()

    return map(Row._make, zip(*map(values, Row._fields), strict=True))


def _prefixes(sessions: Sequence[Session], count: int) -> pd.DataFrame:
    """Their first rows, in the form of stored sessions' rows."""
    numbers = np.array([session.numbers[: count * len(NUMBERS)] for session in sessions]).reshape(-1, len(NUMBERS))
    columns = {
        "session_id": np.repeat(np.arange(len(sessions)), count),
        "position": np.tile(np.arange(count), len(sessions)),
        **dict(zip(NUMBERS, numbers.T, strict=True)),
        "timestamp": pa.array(numbers[:, 0], TIME),
        "game_id": pa.array([game for session in sessions for game in session.games[:count]], pa.string()),
    }
    return pa.table(columns).to_pandas()


def _time(microseconds: int) -> str:
    return (_EPOCH + timedelta(microseconds=microseconds)).isoformat()
