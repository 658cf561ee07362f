"""From one piece's cells to transactions. Nothing here depends on the piece before, so threads can share the work."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.logs import names
from egm_core.logs.files.cells import Cells, Wanted
from egm_core.logs.mapping import Mapping
from egm_core.logs.matching import Match
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT, ID, ID_COLUMNS, WIN
from egm_core.logs.values import zones
from egm_core.logs.values.conventions import Conventions, Question
from egm_core.logs.values.distinct import MISSING, used
from egm_core.logs.values.ids import parse_ids
from egm_core.logs.values.numbers import CURRENCIES, parse_numbers
from egm_core.logs.values.times import DAY, NO_TIME, join_times, parse_times

# The codes of `names.MEANINGS` that follow those of the schema.
HAND_PAID_WIN, IGNORED, UNKNOWN = range(WIN + 1, WIN + 4)
LARGEST_CENTS = 10**12
# A clock that was never set shows 1970, and an empty spreadsheet cell 1899.
EARLIEST, LATEST = np.array(["1972", "2100"], "datetime64[us]").astype(np.int64)

UNREAD_TIME = "The time is missing or cannot be read"
UNKNOWN_EVENT = "Unknown event"
NEGATIVE_PRIZE = "The prize is below zero"
FOREIGN = "The row is in another currency"


def unknown_word(reason: str) -> str | None:
    """The event that a reason for rejection says is unknown."""
    return reason[len(UNKNOWN_EVENT) + 2 : -1] if reason.startswith(f"{UNKNOWN_EVENT} “") else None


@dataclass
class Rows:
    """A piece's rows, each column as long as `cells.lines`. A row keeps the first fault found in it."""

    cells: Cells
    faults: np.ndarray  # 0, or a place in `reasons`
    reasons: list[str] = field(default_factory=lambda: [""])
    values: dict[str, np.ndarray] = field(default_factory=dict)  # by field; the amount still has its sign
    missing: dict[str, np.ndarray] = field(default_factory=dict)
    ids: dict[str, pa.DictionaryArray] = field(default_factory=dict)
    wall: np.ndarray | None = None  # the clock's times, where a zone was applied
    repeat: np.ndarray | None = None  # what to add to a time if it is the second of two that a clock showed
    dates_only: bool = False

    def fault(self, rows: np.ndarray | None, reason: str) -> None:
        if rows is not None and rows.any():
            self.faults[rows & (self.faults == 0)] = len(self.reasons)
            self.reasons.append(reason)


@dataclass(frozen=True)
class Parser:
    match: Match
    mapping: Mapping
    zone: str
    conventions: Conventions
    time_type: pa.DataType | None  # if Arrow can read the times itself

    def wanted(self) -> Wanted:
        """Each column's likely type. Money is text until the file has shown that its decimal mark is a point."""
        pointed = self.conventions.possible("decimal") == {"."} and self.mapping.decimal != ","
        types = dict.fromkeys(names.MONEY, pa.float64() if pointed else ID)
        types |= {"timestamp": self.time_type or pa.string(), "sequence": pa.int64()}
        wanted = dict.fromkeys(self.match.currencies, ID)
        for name, columns in self.match.columns.items():
            for column in columns:
                wanted[column] = types.get(name, ID) if len(columns) == 1 and column not in wanted else ID
        return wanted

    def parse(self, cells: Cells) -> Rows:
        rows = Rows(cells, np.zeros(len(cells.lines), np.uint16))
        self._times(rows)
        self._ids(rows)
        self._events(rows)
        self._currencies(rows)
        self._money(rows)
        if "sequence" in self.match.columns:
            self._sequence(rows)
        return rows

    def _column(self, rows: Rows, name: str) -> pa.Array:
        return rows.cells.columns[self.match.columns[name][0]]

    def _times(self, rows: Rows) -> None:
        parts = [rows.cells.columns[column] for column in self.match.columns["timestamp"]]
        column = join_times(*parts) if len(parts) == 2 else parts[0]
        times = parse_times(column, rows.cells.lines, self.conventions, self.zone)
        values = times.values
        midnights = len(values) > 4 and not values[0] % DAY and not (values % DAY).any() and np.ptp(values) > 0
        rows.dates_only = bool(times.dates_only or midnights)
        if len(values) and not EARLIEST <= values.min() <= values.max() < LATEST:
            rows.fault(values == NO_TIME, UNREAD_TIME)
            rows.fault((values < EARLIEST) | (values >= LATEST), "The time is before 1972 or after 2099")
        if self.zone != "UTC" and np.any(times.wall):
            first, second = (offset * times.wall for offset in zones.offsets(values, self.zone))
            rows.fault(first < second, f"The clocks of {self.zone} skipped this time")
            rows.wall, values = values, values - first
            rows.repeat = first - second if (first > second).any() else None
        rows.values["timestamp"] = values

    def _ids(self, rows: Rows) -> None:
        for name in ID_COLUMNS:
            parts = []
            for column in self.match.columns.get(name, ()):
                ids, rounded = parse_ids(rows.cells.columns[column], rows.cells.lines)
                rows.fault(rounded, f"A spreadsheet has rounded the {name}")
                parts.append(ids)
            if len(parts) == 2:
                joined = pc.binary_join_element_wise(*(part.dictionary_decode() for part in parts), "/")
                parts = [joined.dictionary_encode()]
            if parts:
                rows.ids[name] = parts[0]
        keys = [rows.ids[name] for name in ("machine_id", "player_id") if name in rows.ids]
        if all(key.null_count for key in keys):
            nobody = np.logical_and.reduce([key.is_null().to_numpy(zero_copy_only=False) for key in keys])
            rows.fault(nobody, "The row has no machine and no player")

    def _events(self, rows: Rows) -> None:
        if "event" not in self.match.columns:
            rows.values["event"] = np.full(len(rows.faults), BET, np.int8)
            return
        found = used(self._column(rows, "event"), rows.cells.lines)
        known = names.MEANING_OF | self.mapping.events
        words = found.values.to_pylist()
        codes = np.full(len(words), UNKNOWN, np.int8)
        for place, word in enumerate(map(names.simplify, words)):
            if word in known:
                codes[place] = list(names.MEANINGS).index(known[word])
            elif word in names.AMBIGUOUS and not rows.faults[found.codes == place].all():
                raise Question(
                    f"In {self.conventions.name}, the event {found.where(place)()} can mean {names.AMBIGUOUS[word]}. "
                    f'Say which (--event "{words[place].strip()}=EVENT", one of {", ".join(names.MEANINGS)}).',
                    "events",
                    [words[place].strip()],
                )
        events = rows.values["event"] = codes[found.codes]
        if (codes == UNKNOWN).any():
            for place, _ in Counter(found.codes[events == UNKNOWN].tolist()).most_common(50):
                word = words[place].strip()
                rows.fault(found.codes == place, f"{UNKNOWN_EVENT} “{word[:40]}”" if word else "The event is missing")
            rows.fault(events == UNKNOWN, UNKNOWN_EVENT)

    def _currencies(self, rows: Rows) -> None:
        for column in self.match.currencies:
            found = used(rows.cells.columns[column], rows.cells.lines)
            # Under any longer name, a number is a rate or an amount and not a currency's code.
            numbered = names.simplify(column) in ("currency", "currencyid", "currencycode")
            for place, text in enumerate(found.values.to_pylist()):
                code = text.strip().upper()
                if code.lower() in MISSING or (not numbered and any(map(str.isdigit, code))):
                    continue
                here = found.codes == place
                if rows.faults[here].all():
                    continue
                if not self.conventions.saw("currency", CURRENCIES.get(code, [code]), found.where(place)):
                    rows.fault(here, FOREIGN)

    def _numbers(self, rows: Rows, name: str) -> np.ndarray:
        numbers = parse_numbers(self._column(rows, name), rows.cells.lines, self.conventions, rows.cells.separator)
        rows.fault(numbers.foreign, FOREIGN)
        rows.fault(numbers.unreadable, f"The {name} is not a number")
        rows.fault(np.isinf(numbers.values), f"The {name} is not a number")
        return numbers.values

    def _cents(self, rows: Rows, name: str, worth: np.ndarray | None) -> np.ndarray:
        """Whole cents, with 0 where there is no value."""
        with np.errstate(over="ignore", invalid="ignore"):
            exact = self._numbers(rows, name) * self.match.scales[name]
            if worth is not None:
                exact *= worth
        rows.missing[name] = np.isnan(exact)
        if rows.missing[name].any():
            exact = np.where(rows.missing[name], 0, exact)
        if len(exact) and max(exact.max(), -exact.min()) > LARGEST_CENTS:
            rows.fault(np.abs(exact) > LARGEST_CENTS, f"The {name} is above {LARGEST_CENTS // 100:,}")
            exact[np.abs(exact) > LARGEST_CENTS] = 0
        cents = np.rint(exact)
        if not self.mapping.round_cents:
            exact -= cents
            rows.fault(np.abs(exact, out=exact) > 1e-3, f"The {name} has a fraction of a cent (see --round-cents)")
        return cents.astype(np.int64)

    def _money(self, rows: Rows) -> None:
        worth = None
        if "denomination" in self.match.columns:
            worth = self._numbers(rows, "denomination")
            rows.fault(~(worth > 0), "The value of a credit is missing")
        events, values = rows.values["event"], rows.values
        values |= {name: self._cents(rows, name, worth) for name in self.match.scales}
        # A free game has no stake, and a win row may give its prize as the win.
        needs_amount = (events <= CASH_OUT) & (events != BONUS)
        rows.fault(rows.missing["amount"] & needs_amount, "The amount is missing")
        wins = (events == WIN) | (events == HAND_PAID_WIN)
        if "net" in values:
            prize = np.where(wins, values["net"], values["net"] + np.abs(values["amount"]))
            values["win"] = prize * (~rows.missing["net"] & (events != CASH_IN) & (events != CASH_OUT))
        if "win" in values:
            prize = values["win"]
            rows.fault(prize < 0, NEGATIVE_PRIZE)
            rows.fault(((events == CASH_IN) | (events == CASH_OUT)) & (prize != 0), "A cash row has a win")
            if wins.any():
                both = wins & (prize != 0) & (values["amount"] != 0)
                rows.fault(both & (prize != np.abs(values["amount"])), "A win row has two different prizes")
        if wins.any():
            absent = np.logical_and.reduce([rows.missing[name] for name in self.match.scales if name != "credit"])
            rows.fault(wins & absent, "The amount is missing")

    def _sequence(self, rows: Rows) -> None:
        column = self._column(rows, "sequence")
        if not pa.types.is_integer(column.type):
            try:
                column = column.cast(pa.int64())  # exact, however long
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                numbers = self._numbers(rows, "sequence")
                whole = (np.abs(numbers) < 2**63) & (numbers == np.floor(numbers))
                rows.fault(~whole & ~np.isnan(numbers), "The sequence is not a whole number")
                column = pa.array(np.where(whole, numbers, 0).astype(np.int64), mask=~whole)
        rows.missing["sequence"] = column.is_null().to_numpy(zero_copy_only=False)
        rows.values["sequence"] = column.cast(pa.int64(), safe=False).fill_null(0).to_numpy()
