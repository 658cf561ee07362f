"""Checks that need more than one piece of a file: its signs, and faults too common to be accidents."""

from collections import Counter

import numpy as np
import pyarrow as pa

from egm_core.logs import names
from egm_core.logs.mapping import SIGNS
from egm_core.logs.parsing import NEGATIVE_PRIZE, UNKNOWN_EVENT, Parser, Rows, unknown_word
from egm_core.logs.schema import BET, EVENTS, WIN
from egm_core.logs.values.conventions import Question

REVERSAL = "The amount has the opposite sign to others of its event, as a refund would"
_KINDS = np.array([0, 1, 1, 3, 4, 4, 5, 5], np.int8)  # event code -> the event whose sign it shares


class Signs:
    """Each event has one sign, whichever most of its rows have. A row with the other is not counted as that event."""

    def __init__(self, parser: Parser) -> None:
        self.name, self.rule = parser.conventions.name, parser.mapping.signs
        self.bare = not {"event", "win", "net"} & parser.match.columns.keys()
        self.usual = np.zeros(WIN + 2, np.int8)
        self.usual[BET] = {"positive": 1, "negative": -1}.get(self.rule or "", 0)
        self.counts = np.zeros((WIN + 2, 3), np.int64)  # kind -> negative, zero, positive
        self.first_line: dict[int, int] = {}

    def apply(self, rows: Rows) -> None:
        events, amounts = rows.values["event"], rows.values["amount"]
        if self.rule == "wins":
            events[(events == BET) & (amounts > 0)] = WIN
        if self.rule in ("wins", "ignore"):
            return
        kinds, signs = _KINDS.take(events), (amounts > 0).view(np.int8) - (amounts < 0).view(np.int8)
        if len(rows.reasons) > 1:
            signs[rows.faults != 0] = 0
        self.counts += np.bincount(3 * kinds + signs + 1, minlength=self.counts.size).reshape(-1, 3)
        fresh = (self.usual == 0) & self.counts[:, ::2].any(axis=1)
        self.usual[fresh] = np.where(self.counts[fresh, 0] > self.counts[fresh, 2], -1, 1)
        self.usual[WIN + 1] = 0
        if self._against().any():
            opposite = signs * self.usual[kinds] < 0
            for kind in np.unique(kinds[opposite]).tolist():
                self.first_line.setdefault(kind, rows.cells.lines[np.argmax(opposite & (kinds == kind))])
            rows.fault(opposite, REVERSAL)

    def check(self) -> None:
        for kind, line in self.first_line.items():
            negative, _, positive = self.counts[kind]
            # With no other column for them, the positive rows among negative stakes may be the wins.
            may_be_wins = self.bare and self.usual[kind] < 0
            if self.rule is None and (may_be_wins or 3 * self._against()[kind] > negative + positive):
                raise Question(
                    f"In {self.name}, the amounts of {EVENTS[kind]} rows have both signs: {negative:,} negative and "
                    f"{positive:,} positive (see line {line:,}). They could be refunds or wins. "
                    f"Say what the signs mean (--signs, one of {', '.join(SIGNS)}).",
                    "signs",
                )

    def _against(self) -> np.ndarray:
        return self.counts[:, 0] * (self.usual > 0) + self.counts[:, 2] * (self.usual < 0)


class Doubts:
    """Raises `Question` when the rows so far show that the mapping is wrong."""

    def __init__(self, parser: Parser) -> None:
        self.name, self.columns = parser.conventions.name, parser.match.columns
        self.rows = self.dated = 0
        self.reasons: Counter[str] = Counter()
        self.spans: dict[tuple[str, str], tuple[int, int]] = {}  # machine and venue -> first and last time

    def add(self, rows: Rows, reasons: list[str]) -> None:
        self.rows += len(rows.faults)
        self.dated += len(rows.faults) * rows.dates_only
        self.reasons.update(reasons)
        if {"machine_id", "venue_id"} <= rows.ids.keys():
            self._add_spans(rows)

    def check(self) -> None:
        if self.dated and self.dated == self.rows:
            raise Question(
                f"In {self.name}, “{self.columns['timestamp'][0]}” has dates but no time of day, which sessions need. "
                "If that is in another column, join the two (--map timestamp=DATE+TIME).",
                "columns",
            )
        unknown = Counter({reason: n for reason, n in self.reasons.items() if reason.startswith(UNKNOWN_EVENT)})
        if unknown.total() > max(self.rows / 4, 4) or 0 < unknown.total() == self.rows:
            words = [word for reason, _ in unknown.most_common(12) if (word := unknown_word(reason))]
            raise Question(
                f"In {self.name}, {unknown.total():,} of {self.rows:,} rows have an unknown event: "
                f"{', '.join(f'“{word}”' for word in words)}. "
                f"Say what each word means (--event WORD=EVENT, one of {', '.join(names.MEANINGS)}).",
                "events",
                words,
            )
        if self.reasons[NEGATIVE_PRIZE] > max(self.rows / (50 if "net" in self.columns else 10), 2):
            column = self.columns.get("win", self.columns.get("net", ()))[0]
            way_out = (
                "It may be the house's result. Read another column as the win, or none (--map net=)."
                if "net" in self.columns
                else f'If it is the prize less the stake, read it as the net (--map net="{column}").'
            )
            raise Question(
                f"In {self.name}, “{column}” gives {self.reasons[NEGATIVE_PRIZE]:,} prizes below zero. {way_out}",
                "columns",
            )
        self._check_spans()

    def _add_spans(self, rows: Rows) -> None:
        # Two machines that share a number overlap for days, so a sample finds them.
        picked = np.arange(0, len(rows.faults), 1 + len(rows.faults) // 400)
        picked = picked[rows.faults[picked] == 0]
        ids = [
            rows.ids[name].take(pa.array(picked)).dictionary_decode().to_pylist() for name in ("machine_id", "venue_id")
        ]
        for machine, venue, time in zip(*ids, rows.values["timestamp"][picked].tolist(), strict=True):
            if machine and venue:
                first, last = self.spans.get((machine, venue), (time, time))
                self.spans[machine, venue] = min(first, time), max(last, time)

    def _check_spans(self) -> None:
        # A machine can move, but it cannot stand in two places at once.
        latest: dict[str, tuple[str, int]] = {}
        for (machine, venue), (first, last) in sorted(self.spans.items(), key=lambda item: item[1]):
            other, until = latest.get(machine, ("", first))
            if first < min(until, last):
                both = f"{self.columns['venue_id'][0]}+{self.columns['machine_id'][0]}"
                raise Question(
                    f"In {self.name}, machine “{machine}” is in venues “{other}” and “{venue}” over the same time. "
                    f'If each venue numbers its own machines, join the two (--map machine_id="{both}"). '
                    "If not, leave the venue out (--map venue_id=).",
                    "columns",
                )
            latest[machine] = venue, last
