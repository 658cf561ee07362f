"""Whether a whole file, as it is read, is believable as play."""

import re
from bisect import bisect
from collections import Counter
from math import gcd, sqrt

import numpy as np
import pyarrow as pa

from egm_core import wording
from egm_core.logs.mapping import key_of
from egm_core.logs.parsing import SAS_EPOCH, Parser, Rows
from egm_core.logs.qualifiers import DAY_STARTS
from egm_core.logs.schema import BET, BONUS, Batch
from egm_core.logs.values.ids import stand_ins
from egm_core.logs.values.zones import DAY, QUARTER, SECOND

HOUR = 3600 * SECOND
TELLING_PLAYS = 2_000  # before so many, only a wild payback stops a live log
_KEEP = {"keep": "That is right: import the rows as they are"}
_SAS = {"1960_local": "They count from 1960, as SAS does, in local time", "1960_utc": "The same, in UTC"}
_CARDS = {"nobody": "It stands for no card", "person": "It is a person", "everyone": "Every card is a person"}


class PlayChecks:
    def __init__(self, parser: Parser) -> None:
        self.parser, self.columns, self.time = parser, parser.columns, parser.columns["timestamp"][-1]
        self.sums, self.cells = Counter[str](), dict[str, str]()  # and an example of each thing that is seen
        self.origin, self.step = 0, 0  # every time is a whole number of steps from the origin
        self.spans: dict[tuple[str, str], tuple[int, int]] = {}  # machine and venue -> first and last time

    def add(self, rows: Rows, batch: Batch) -> None:
        if not len(table := batch.rows):
            return
        places, times = np.flatnonzero(rows.accepted()), table["timestamp"].cast(pa.int64()).to_numpy()
        events, future = table["event"].to_numpy(), times > self.parser.tomorrow
        stakes = table["amount"].to_numpy()[(events == BET) | (events == BONUS)].astype(float)
        self.sums.update(rows=len(times), dated=len(times) * rows.dates_only, future=int(future.sum()))
        self.sums.update(late=int(np.count_nonzero(times > self.parser.tomorrow + SAS_EPOCH)))
        self.sums.update(plays=len(stakes), staked=stakes.sum(), stakes2=np.square(stakes).sum())
        self.cells.setdefault("future" if future.any() else "time", rows.cell(self.time, places[future.argmax()]))
        if "win" in table.column_names:
            wins, column = table["win"].to_numpy(), self.parser.prizes or self.columns["amount"]
            self.sums.update(won=int(wins.sum()), wins2=np.square(wins, dtype=float).sum())
            self.cells.setdefault("win", rows.cell(column[0], places[wins.argmax()]))
        if not self.origin:
            self.origin = times[0]
            self._polled(rows.lanes()[places[:10_000]], times[:10_000])
        if not 0 < self.step < QUARTER:
            self.step = gcd(self.step, int(np.gcd.reduce(times - self.origin)))
        if len(self.columns["timestamp"]) == 2:
            self._midnight(rows, places)
        if {"machine_id", "player_id"} <= self.columns.keys():
            self._cards(table, times)
        if "player_id" in self.columns and "everyone" not in self.parser.mapping.answers.values():
            cards = table["player_id"].chunk(0)
            for card in stand_ins(cards.dictionary) and stand_ins(cards.unique().dictionary_decode().drop_null()):
                cause = f"card “{card}” in “{self.columns['player_id'][-1]}” may stand for play without a card."
                self._ask(cause, f"card:{card}", _CARDS)
        if {"machine_id", "venue_id"} <= self.columns.keys():
            self._venues(table)

    def check(self, live: bool = False) -> None:
        """The first `live` rows may well be all of one moment, or of a run of free spins, or of a dry spell."""
        sums, cell = self.sums, self.cells.get("time", self.cells.get("future"))
        if sums["dated"] == sums["rows"] > 0:
            cause = f"{cell} has no time of day, which sessions need. If that is in another column, join the two."
            self._ask(cause, "", {}, "--map timestamp=DATE+TIME")
        if 20 * sums["future"] > sums["rows"]:
            choices = (_SAS if re.match(r"“[\d.,]{9,}”", self.cells["future"]) else {}) | {"reject": "Set them aside"}
            cause = f"{sums['future']:,} of the times are in the future, such as {self.cells['future']}."
            self._ask(cause, key_of("future", self.time), choices | _KEEP)
        if sums["rows"] and not sums["late"] and self.parser.mapping.answers.get(key_of("future", self.time)) in _SAS:
            cause = f"the times were said to count from 1960, but those like {cell} fit 1970 as well."
            self._ask(cause, key_of("past", self.time), {"keep": "They count from 1960 all the same"}, "--fresh")
        if sums["plays"] >= 4 and not self.step and not live:
            cause = f"every row has the same time, {cell}."
            self._ask(cause, key_of("same", self.time), _KEEP, "--map timestamp=COLUMN")
        grid = self.step if self.step and not self.step % QUARTER else sums["polled"] * QUARTER
        if sums["plays"] >= 4 and grid:
            cause = f"the times are multiples of {wording.duration(grid / SECOND)} from {cell}."
            cause += " Totals for a period are not plays, and dates with no time of day give no sessions."
            self._ask(cause, key_of("grid", self.time), {"keep": "Each row is one play all the same"})
        # Games pay back 75% to 99% in the long run, but few plays or a few large wins can give almost anything.
        staked, won, luck = sums["staked"], sums["won"], sqrt(sums["wins2"])
        least, most = (0.2, 30) if live and sums["plays"] < TELLING_PLAYS else (0.5, 1.1)
        low = won < least * staked and staked**2 >= 300 * sums["stakes2"] and won + 5 * luck < 0.75 * staked
        high = won - 3 * luck > most * staked or won - 1.5 * luck > max(most, 5) * staked
        if "win" in self.cells and staked and (low or high):
            cause = f"wins such as {self.cells['win']} make a payback of {won / staked:.0%}, which is not believable."
            cause += " A column may be a flag, a net or a balance, or be in another unit."
            size = ("tiny", "low", "high", "huge")[bisect((0.05, 1, 5), won / staked)]  # an answer excuses no other
            self._ask(cause, key_of("payback", self.columns["amount"][0], size), _KEEP, "--map FIELD=COLUMN")

    def _ask(self, cause: str, key: str, choices: dict[str, str], option: str = "", assume: bool = False) -> None:
        self.parser.mapping.ask(f"In {self.parser.name}, {cause}", key, choices, option, assume)

    def _polled(self, lanes: np.ndarray, times: np.ndarray) -> None:
        """Meters are read in turn, so their times may miss the grid by some seconds."""
        order = np.lexsort((times, lanes))
        gaps = np.diff(times[order])[np.diff(lanes[order]) == 0] + 60 * SECOND
        self.sums["polled"] = int(len(gaps) >= 6 and gaps.min() >= QUARTER and (gaps % QUARTER).max() <= 120 * SECOND)

    def _midnight(self, rows: Rows, places: np.ndarray) -> None:
        """A clock that steps back by nearly a day, in rows that are otherwise in order, has outrun its date."""
        places = places[np.argsort(rows.lanes()[places], kind="stable")]
        steps = np.diff(rows.values["timestamp"][places]) * (np.diff(rows.lanes()[places]) == 0)
        wraps, day = (steps < -20 * HOUR) & (steps > -DAY), self.columns["timestamp"][0]
        if wraps.any() and 100 * np.count_nonzero((steps < 0) & ~wraps) < np.count_nonzero(steps > 0):
            cause = f"the clock passes midnight at {rows.cell(self.time, places[wraps.argmax() + 1])}"
            self._ask(f"{cause}, but the date in “{day}” stays.", key_of("day", day), DAY_STARTS)

    def _cards(self, table: pa.Table, times: np.ndarray) -> None:
        """A stand-in for "no card" is among the commonest, and goes to and fro between machines within a minute."""
        cards, machines = (table[name].chunk(0) for name in ("player_id", "machine_id"))
        codes, places = (ids.indices.fill_null(len(ids.dictionary)).to_numpy() for ids in (cards, machines))
        for code in np.argsort(-np.bincount(codes)[: len(cards.dictionary)])[:5]:
            at, card = np.flatnonzero(codes == code)[:100_000], cards.dictionary[code].as_py()
            at = at[np.argsort(times[at], kind="stable")]
            moves = at[1:][np.diff(places[at]) != 0]
            quick = np.count_nonzero(np.diff(times[moves]) <= 60 * SECOND)
            if quick >= max(2, len(at) / 10) and "everyone" not in self.parser.mapping.answers.values():
                pair = " and ".join(f"“{machines[row].as_py()}”" for row in moves[:2])
                cause = f"card “{card}” in “{self.columns['player_id'][-1]}” plays machines {pair} at once."
                self._ask(cause, f"card:{card}", _CARDS, assume=not card.strip("0"))

    def _venues(self, table: pa.Table) -> None:
        """A machine cannot stand in two places at once. Two of one number overlap for days, so a sample will do."""
        picked = table.take(np.arange(0, len(table), 1 + len(table) // 400))
        ids = (picked[name].cast(pa.string()).to_pylist() for name in ("machine_id", "venue_id"))
        for machine, venue, time in zip(*ids, picked["timestamp"].cast(pa.int64()).to_pylist(), strict=True):
            if machine and venue:
                first, last = self.spans.get((machine, venue), (time, time))
                self.spans[machine, venue] = min(first, time), max(last, time)
        latest: dict[str, tuple[str, int]] = {}
        for (machine, venue), (first, last) in sorted(self.spans.items(), key=lambda item: item[1]):
            other, until = latest.get(machine, ("", first))
            if first < min(until, last):
                cause = f"machine “{machine}” is in venues “{other}” and “{venue}” over the same time."
                both = {f"{self.columns['venue_id'][0]}+{self.columns['machine_id'][0]}": "Each venue numbers its own"}
                self._ask(f"{cause} If it is one machine, leave the venue out.", "machine_id", both, "--map venue_id=")
            latest[machine] = venue, last
