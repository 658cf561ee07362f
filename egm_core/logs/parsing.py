"""From one piece's cells to transactions. Nothing here depends on the piece before, so threads can share the work."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.currency import CURRENCIES
from egm_core.errors import Question
from egm_core.logs import matching, names, qualifiers
from egm_core.logs.files.cells import Cells, column_text
from egm_core.logs.mapping import TIMES_STAKE, Mapping, key_of
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT, ID, ID_COLUMNS, WIN
from egm_core.logs.values import zones
from egm_core.logs.values.conventions import DATE_ORDERS, EARLIER_ORDER, Conventions, Ends, Survey
from egm_core.logs.values.distinct import MISSING, cell_at, distinct
from egm_core.logs.values.distinct import matching as with_pattern
from egm_core.logs.values.ids import parse_ids
from egm_core.logs.values.numbers import Numbers, parse_numbers, without_times_sign
from egm_core.logs.values.times import NO_TIME, ROUNDED, join_times, parse_times
from egm_core.logs.values.zones import DAY, SECOND

# The codes of `names.MEANINGS` that follow those of the schema.
HAND_PAID_WIN, IGNORED, REVERSAL, REJECTED, UNKNOWN = range(WIN + 1, WIN + 6)
LARGEST_CENTS = 10**12
# A clock that was never set shows 1970, and an empty spreadsheet cell 1899.
EARLIEST, LATEST = np.array(["1972", "2100"], "datetime64[us]").astype(np.int64)
SAS_EPOCH = -3_653 * DAY  # 1960
UNREAD_TIME = "The time is missing or cannot be read"
NEGATIVE_PRIZE = "The prize is below zero"
FOREIGN = "The row is in another currency"


@dataclass
class Rows:
    """A piece's rows, each column as long as `cells.lines`. A row keeps the first fault found in it."""

    cells: Cells
    faults: np.ndarray  # 0, or a place in `reasons`
    reasons: list[tuple[str, str]] = field(default_factory=lambda: [("", "")])  # and the column at fault, if any
    values: dict[str, np.ndarray] = field(default_factory=dict)  # by field; the amount still has its sign
    missing: dict[str, np.ndarray] = field(default_factory=dict)
    ids: dict[str, pa.DictionaryArray] = field(default_factory=dict)
    wall: np.ndarray | None = None  # the clock's times, where a zone was applied
    repeat: np.ndarray | None = None  # what to add to a time if it is the second of two that a clock showed
    dates_only: bool = False

    def fault(self, rows: np.ndarray | None, reason: str, column: str = "") -> None:
        """Without a `column`, the user has chosen to set such rows aside."""
        if rows is not None and rows.any():
            self.faults[rows & (self.faults == 0)] = len(self.reasons)
            self.reasons.append((reason, column))

    def text(self, column: str, row: int) -> str:
        return (column_text(self.cells.columns[column][row : row + 1])[0].as_py() or "").strip()

    def cell(self, column: str, row: int) -> str:
        return cell_at(self.text(column, row), column, self.cells.lines[row])

    def accepted(self) -> np.ndarray:
        return (self.faults == 0) & (self.values["event"] != IGNORED)

    def lanes(self) -> np.ndarray:
        """A number for each row's machine, or else its player."""
        codes = [self.ids[name].indices for name in ("machine_id", "player_id") if name in self.ids]
        return np.asarray(pc.coalesce(codes[0], pc.subtract(-2, codes[-1]), -1))


class Parser:
    """Raises `Question` for whatever the header and the first rows, `sample`, leave unclear."""

    def __init__(
        self, name: str, sample: Cells, mapping: Mapping, zone: str, int96: Collection[str] = (),
        survey: Survey | None = None, ends: Ends = None,
    ) -> None:  # fmt: skip
        self.name, self.mapping = name, mapping
        self.columns = columns = matching.match(name, sample, mapping)
        self.prizes = columns.get("win", columns.get("net", ()))
        self.scales = qualifiers.scales(name, columns, sample, mapping)
        named = qualifiers.clock_zone(name, columns, sample, mapping, int96)
        self.zone = named or qualifiers.stated_zone(name, columns, sample, mapping, mapping.time_zone or zone)
        self.day_start = qualifiers.day_start(name, columns, sample, mapping)
        settings = {one: getattr(mapping, one) for one in ("date_order", "time_format", "decimal", "currency")}
        earlier = mapping.answers.get(EARLIER_ORDER, "")
        usual = {"date_order": earlier} if earlier in DATE_ORDERS else {}
        self.conventions = Conventions(name, mapping.answers | settings, survey, usual, ends=ends)
        for column in self.scales:
            for mark in qualifiers.currencies_in(column):
                self.conventions.saw("currency", CURRENCIES[mark], f"the name “{column}”".__str__)
        free = matching.unread(list(sample.columns), columns)
        self.currencies = [c for c in free if {"currency", "ccy", "curr", "währung", "devise"} & set(names.words(c))]
        self.unread = [column for column in free if column not in self.currencies]
        # Any column of a few words may come to say that a row was void, however late in the file.
        self.watched = [c for c in self.unread if names.status_pattern(c) or _has_few_words(sample.columns[c])]
        self.wanted = {c: ID for c in sample.columns if c not in self.unread or c in self.watched}
        self.wanted |= {found[0]: pa.string() for one in ("timestamp", "sequence") if (found := columns.get(one))}

    @property
    def tomorrow(self) -> int:
        """Later times are in the future. A live log is read for days."""
        return int(time.time()) * SECOND + DAY

    def parse(self, cells: Cells) -> Rows:
        rows = Rows(cells, np.zeros(len(cells.lines), np.uint16))
        for step in (self._times, self._ids, self._events, self._statuses, self._currencies, self._money):
            step(rows)
        if "sequence" in self.columns:
            self._sequence(rows)
        return rows

    def _times(self, rows: Rows) -> None:
        name, parts = self.columns["timestamp"][-1], [rows.cells.columns[one] for one in self.columns["timestamp"]]
        column, fixed = join_times(*parts) if len(parts) == 2 else parts[0], self.zone[0] in "+-"
        label = "+".join(self.columns["timestamp"])
        times = parse_times(column, rows.cells.lines, self.conventions, "UTC" if fixed else self.zone, label)
        values, wall, rows.dates_only = times.values, times.wall, times.dates_only
        if len(values) and not EARLIEST <= values.min() <= values.max() < LATEST:
            rounded = with_pattern(column_text(column).fill_null(""), ROUNDED)
            rows.fault(rounded, "A spreadsheet has rounded the time", name)
            rows.fault(values == NO_TIME, UNREAD_TIME, name)
            rows.fault((values < EARLIEST) | (values >= LATEST), "The time is before 1972 or after 2099", name)
        if (future := self.mapping.answers.get(key_of("future", name), "")).startswith("1960"):
            counted = with_pattern(column_text(column).fill_null(""), r"^\s*[\d.,]{9,}\s*$")
            values, wall = values + SAS_EPOCH * counted, np.where(counted, future == "1960_local", wall)
        if self.day_start:
            values = values + DAY * (values % DAY < self.day_start * 3600 * SECOND)
        if fixed:
            values = values - wall * int(f"{self.zone[0]}{int(self.zone[1:3]) * 60 + int(self.zone[3:])}") * 60 * SECOND
        elif self.zone != "UTC" and np.any(wall):
            first, second = (offset * wall for offset in zones.offsets(values, self.zone))
            rows.fault(first < second, f"The clocks of {self.zone} skipped this time", name)
            rows.wall, values = values, values - first
            rows.repeat = first - second if (first > second).any() else None
        if future == "reject":
            rows.fault(values > self.tomorrow, "The time is in the future")
        rows.values["timestamp"] = values

    def _ids(self, rows: Rows) -> None:
        for name in filter(self.columns.__contains__, ID_COLUMNS):
            parts = []
            for column in self.columns[name]:
                ids, spoiled = parse_ids(rows.cells.columns[column], rows.cells.lines)
                rows.fault(spoiled, f"A spreadsheet has rounded the {name}, or a stray byte has spoiled it", column)
                parts.append(ids)
            if len(parts) == 2:
                first, second = (one.dictionary_decode() for one in parts)
                parts = [pc.binary_join_element_wise(first, second, "/").dictionary_encode()]
            rows.ids[name] = parts[0]
        nobody = [key.removeprefix("card:") for key, choice in self.mapping.answers.items() if choice == "nobody"]
        if nobody and (cards := rows.ids.get("player_id")):
            kept = pc.if_else(pc.is_in(cards.dictionary, pa.array(nobody)).take(cards.indices), None, cards.indices)
            rows.ids["player_id"] = pa.DictionaryArray.from_arrays(kept, cards.dictionary)
        keys = [name for name in ("machine_id", "player_id") if name in rows.ids]
        if not keys:
            own = self.mapping.answers["player"] == "person_per_file"
            person = self.name.removesuffix(PurePosixPath(self.name).suffix) if own else "One person"
            rows.ids["player_id"] = pa.repeat(person, len(rows.faults)).dictionary_encode()
        elif all(rows.ids[name].null_count for name in keys):
            rows.fault(rows.lanes() == -1, "The row has no machine and no player", self.columns[keys[0]][-1])

    def _events(self, rows: Rows) -> None:
        if "event" not in self.columns:
            rows.values["event"] = np.full(len(rows.faults), BET, np.int8)
            return
        column, known = self.columns["event"][0], names.MEANING_OF | self.mapping.events
        found = distinct(rows.cells.columns[column], rows.cells.lines, column)
        words = [names.event_word(value, known) for value in found.values.to_pylist()]
        order = {meaning: code for code, meaning in enumerate(names.MEANINGS)}
        codes = np.array([order.get(known.get(names.simplify(word), ""), UNKNOWN) for word in words], np.int8)
        events = rows.values["event"] = codes.take(found.codes)
        for word in list(dict.fromkeys(word for word, code in zip(words, codes, strict=True) if code >= REJECTED))[:50]:
            here, simple = np.array([one == word for one in words]).take(found.codes), names.simplify(word)
            why = names.AMBIGUOUS.get(simple) or (re.search(names.UNDOING, word) and "that an earlier row is undone")
            if why and simple not in known and not rows.faults[here].all():
                cause = f"In {self.name}, the event {found.where(words.index(word))()} can mean {why}."
                first = {} if simple in names.AMBIGUOUS else {"reversal": ""}
                raise Question(cause, key_of("event", word), first | names.MEANINGS, option="--event WORD=EVENT")
            reason = f"Unknown event “{word[:40]}”" if word else "The event is missing"
            rows.fault(here, reason, "" if simple in known else column)
        rows.fault(events >= REJECTED, "Unknown event", column)

    def _statuses(self, rows: Rows) -> None:
        for column in self.watched:
            found = distinct(rows.cells.columns[column], rows.cells.lines, column)
            for place, value in enumerate(found.values.to_pylist()):
                word = names.doubtful_status(column, value, alone=len(found.values) == 1)
                if word and not rows.faults[here := found.codes == place].all():
                    cause = f"In {self.name}, {found.where(place)()} may mark rows that are not settled play."
                    choices = {"ignore": "Leave such rows out", "keep": "They count like the others"}
                    if self.mapping.ask(cause, key_of("rows", column, word), choices) == "ignore":
                        rows.values["event"][here] = IGNORED

    def _currencies(self, rows: Rows) -> None:
        for column in self.currencies:
            found = distinct(rows.cells.columns[column], rows.cells.lines, column)
            # Under any longer name, a number is a rate or an amount and not a currency's code.
            numbered = names.simplify(column) in ("currency", "currencyid", "currencycode")
            for place, text in enumerate(found.values.to_pylist()):
                code = text.strip().upper()
                if code.lower() in MISSING or (not numbered and any(map(str.isdigit, code))):
                    continue
                if not rows.faults[here := found.codes == place].all():
                    fits = self.conventions.saw("currency", CURRENCIES.get(code, [code]), found.where(place))
                    rows.fault(None if fits else here, FOREIGN)

    def _is_multiple(self, name: str, column: str) -> bool:
        return name == "win" and self.mapping.answers.get(key_of("column", column)) == TIMES_STAKE

    def _numbers(self, rows: Rows, name: str, column: str) -> Numbers:
        cells, lines = rows.cells.columns[column], rows.cells.lines
        plain = without_times_sign(cells) if self._is_multiple(name, column) else cells
        numbers = parse_numbers(plain, lines, self.conventions, rows.cells.separator, column)
        rows.fault(numbers.foreign, FOREIGN)
        if numbers.unreadable is not None:
            found, answers = distinct(cells, lines), self.mapping.answers
            blank = np.array([answers.get(key_of("value", column, one)) == "empty" for one in found.values.to_pylist()])
            rows.fault(numbers.unreadable & ~blank.take(found.codes), f"The {name} is not a number", column)
        return numbers

    def _cents(self, rows: Rows, name: str, column: str, worth: np.ndarray | None) -> np.ndarray:
        """Whole cents, with 0 where there is no value. `at` spreads what holds for distinct values over the rows."""
        numbers, scale = self._numbers(rows, name, column), self.scales[column]
        at: np.ndarray | slice = slice(None)
        with np.errstate(over="ignore", invalid="ignore"):
            if self._is_multiple(name, column):
                exact = np.rint(numbers.values * np.abs(rows.values["amount"]))
            elif worth is not None:
                exact = numbers.values * (scale * worth)
            else:
                exact, at = numbers.distinct * scale, numbers.codes
        missing, large = np.isnan(exact), np.abs(exact) > LARGEST_CENTS
        empty, exact[missing | large] = missing[at], 0
        rows.missing[name] = rows.missing.get(name, empty) & empty
        rows.fault(large[at] if large.any() else None, f"The {name} is above {LARGEST_CENTS // 100:,}", column)
        cents = np.rint(exact)
        lost, broken = (cents == 0) & (np.abs(exact) > 1e-9), np.abs(exact - cents) > 1e-3
        if name == "amount" and lost.any() and 2 * lost[at].sum() > np.count_nonzero(exact[at]) > 1:
            cell = rows.cell(column, int(lost[at].argmax()))
            cause = f"In {self.name}, most amounts are less than a cent, such as {cell}. Rounding would make them 0."
            units = {f"{10**power}": f"Count in units of {10**-power:.{power}f}" for power in (8, 6, 3)}
            raise Question(cause, "unit", units, option="--unit VALUE")
        rounds = self.mapping.round_cents or self.mapping.answers.get(key_of("rejects", column)) == "round"
        rows.fault(broken[at] if broken.any() and not rounds else None, f"The {name} has a fraction of a cent", column)
        return cents.astype(np.int64)[at]

    def _money(self, rows: Rows) -> None:
        worth, events, values = None, rows.values["event"], rows.values
        for column in self.columns.get("denomination", ()):
            worth = self._numbers(rows, "denomination", column).values
            rows.fault(~(worth > 0), "The value of a credit is missing", column)
        for name in (name for name in names.MONEY if name in self.columns):
            first, *added = (self._cents(rows, name, column, worth) for column in self.columns[name])
            values[name] = sum(added, first)
        # A free game has no stake, and a win row may give its prize as the win.
        wins, cash = (events == WIN) | (events == HAND_PAID_WIN), (events == CASH_IN) | (events == CASH_OUT)
        prizeless = rows.missing.get("win", rows.missing.get("net", True))
        lacking = rows.missing["amount"] & (events != BONUS) & (~wins | prizeless)
        rows.fault(lacking, "The amount is missing", self.columns["amount"][0])
        column = next(iter(self.prizes), "")
        if "net" in values:
            net = values["net"] * (-1 if self.mapping.answers.get(key_of("net", column)) == "house" else 1)
            values["win"] = np.where(wins, net, net + np.abs(values["amount"])) * (~rows.missing["net"] & ~cash)
        if (prize := values.get("win")) is not None:
            rows.fault(prize < 0, NEGATIVE_PRIZE, column)
            rows.fault(cash & (prize != 0), "A cash row has a win", column)
            if wins.any():
                both = wins & (prize != 0) & (values["amount"] != 0)
                rows.fault(both & (prize != np.abs(values["amount"])), "A win row has two different prizes", column)

    def _sequence(self, rows: Rows) -> None:
        name = self.columns["sequence"][0]
        try:
            column = rows.cells.columns[name].cast(pa.int64())  # exact, however long
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            numbers = self._numbers(rows, "sequence", name).values
            whole = (np.abs(numbers) < 2**63) & (numbers == np.floor(numbers))
            rows.fault(~whole & ~np.isnan(numbers), "The sequence is not a whole number", name)
            column = pa.array(np.where(whole, numbers, 0).astype(np.int64), mask=~whole)
        rows.missing["sequence"] = column.is_null().to_numpy(zero_copy_only=False)
        rows.values["sequence"] = column.fill_null(0).to_numpy()


def _has_few_words(column: pa.Array) -> bool:
    values = matching.values_of(column)
    return len(values) <= 30 and not any(value[-1].isdigit() for value in values)
