"""What one value cannot tell, such as whether 03/04 is in March, and the rest of its file may."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

from egm_core.errors import Question
from egm_core.logs.values.zones import DAY

DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
DECIMALS = {".": "Point: 1,234.50", ",": "Comma: 1.234,50"}
MARKS = {"point": ".", "comma": ","}  # the decimal marks as answers
ENOUGH_ROWS = 20  # to settle the order of any number of dates
EARLIER_ORDER = "earlier_files:date_order"  # among a mapping's answers: the order that its files have shown, or "both"
ONE_FILES_ORDER = "date_order:"  # begins the key of an answer that holds for one file, and is not saved
NEAR_DAYS = 13  # the two readings of a date are 27 days apart or more, so only one can be this near to a time
_DOUBTS = {"date_order": "the day or the month first", "decimal": "a decimal mark or a thousands separator"}
_CHOICES = {"date_order": DATE_ORDERS, "decimal": {name: DECIMALS[mark] for name, mark in MARKS.items()}}

Where = Callable[[], str]  # a cell, as `cell_at` gives it
Reading = Callable[[Callable[[], bool]], None]  # it reads on, until what it is given is true


class Survey(NamedTuple):
    """Where more evidence can be had."""

    key: str  # of an answer about this file's order alone
    own: Reading  # the rest of the file
    siblings: Reading  # the first rows of some files that came with it
    rest: Reading  # and of the others


class Stored(NamedTuple):
    """What dates are held against."""

    times: tuple[int, ...]  # from which a file may go on
    stated: bool  # the order was given for this very run


Ends = Stored | None  # with None, no order is doubted


def order_key(fingerprint: str) -> str:
    """By content, since two files of a run may have one name."""
    return ONE_FILES_ORDER + fingerprint[:8]


class Conventions:
    """The evidence from one file. Threads share it.

    `given` holds the user's settings and answers.
    `usual` is what to assume where the file's form leaves one sensible reading. A `lenient` one only gathers evidence.
    `ends` are the times that its dates are held against, where their order comes from other files.
    """

    def __init__(
        self, name: str, given: Mapping[str, str | None], survey: Survey | None = None,
        usual: Mapping[str, str] | None = None, lenient: bool = False, ends: Ends = None,
    ) -> None:  # fmt: skip
        self.name, self.survey, self.usual, self.ends = name, survey, dict(usual or {}), ends
        self.given = {setting: choice for setting, choice in given.items() if choice}
        # Setting -> the choices that explain a value -> the first such value, and some of their lines.
        self._seen: dict[str, dict[frozenset[str], tuple[str, set[int]]]] = {s: {} for s in (*_DOUBTS, "currency")}
        if survey and (own := self.given.get(survey.key)) in DATE_ORDERS:
            self.given["date_order"], self.ends = str(own), None
        self._decided: dict[str, tuple[str, str]] = {}
        self._lock, self._surveying = threading.RLock(), lenient
        self._borrowed = False  # its own dates show no order, and its siblings have been asked
        self._sibling_times: list[int] = []

    def saw(self, setting: str, choices: Collection[str], where: Where, lines: Iterable[int] = (0,)) -> bool:
        """Note values that only these choices explain. Returns whether the given choice allows them."""
        seen, key = self._seen[setting], frozenset(choices)
        with self._lock:
            seen[key] = seen.get(key) or (where(), set())
            seen[key][1].update(lines if len(seen[key][1]) < ENOUGH_ROWS else ())
        return setting not in self.given or self.given[setting] in choices

    def saw_time(self, time: Callable[[], int]) -> None:
        """Note a time that is beyond doubt, if it is a sibling's."""
        with self._lock:
            if self._surveying and self._borrowed:
                self._sibling_times.append(time())

    def possible(self, setting: str) -> frozenset[str] | None:
        """The choices that explain every value so far. None if no value has told anything."""
        with self._lock:
            return frozenset.intersection(*self._seen[setting]) if self._seen[setting] else None

    def shown_order(self) -> str | None:
        """Day first or month first, if the dates so far put that beyond doubt and nobody has said it."""
        with self._lock:
            for order, other in (("dmy", "mdy"), ("mdy", "dmy")):
                if not self._against("date_order", order) and self._against("date_order", other) >= ENOUGH_ROWS:
                    return None if "date_order" in self.given else order
        return None

    def decide(self, setting: str, where: Where, usual: str | None = None, rows: int = 1) -> str:
        """The choice for a value that allows several. Raises `Question` unless `rows` rows rule out each other one."""
        if setting in self.given:
            return self.given[setting]
        with self._lock:
            if self._surveying:  # only evidence is being gathered
                return "dmy" if setting == "date_order" else "."
            if setting not in self._decided:
                left = self._left(setting, rows)
                choice = left[0] if len(left) == 1 else usual or self.usual.get(setting)
                if choice is None or self._against(setting, choice):
                    raise self._doubt(setting, where())
                self._decided[setting] = choice, where()
            return self._decided[setting][0]

    def require_continuing(self, order: str, near: Collection[str], time: int, where: Where) -> None:
        """Raise `Question` if only other files speak for this order, and the dates, at `time`, then lie apart.

        `near` has the orders under which they follow on from the stored logs. An order that the user once gave, or that
        siblings show, is doubted only if another is there, or if files with this header have had another. One that
        is stated for this run is doubted only if both are so. The question is about this file alone.
        """
        stated, mixed = self.ends is not None and self.ends.stated, self.given.get(EARLIER_ORDER, order) != order
        disputed = (bool(near) and mixed) if stated else (bool(near) or mixed)
        if order in near or ("date_order" in self.given and not disputed):
            return
        with self._lock:
            if self._surveying:
                return
            if len(self._left("date_order", 2)) > 1:
                source = "as given for all the files" if stated else "as in an earlier file with this header"
                apart = "the end of the stored logs"
            elif disputed and self._borrowed and not self._among_siblings(time):
                source, apart = "as in a file imported with it", "that file's dates or of the end of the stored logs"
            else:
                return
            cause = f"with the {DATE_ORDERS[order].lower()}, {source}, it is not within {NEAR_DAYS} days of {apart}"
            raise self._doubt("date_order", where(), cause, self.survey.key if self.survey else "")

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Forget what was seen inside the block if it ends in a `Question`."""
        before = deepcopy((self._seen, self._decided))
        try:
            yield
        except Question:
            self._seen, self._decided = before
            raise

    def check(self, final: bool) -> None:
        """Raise `Question` if later values have undone a decision, refute a setting, or show two currencies."""
        with self._lock:
            for setting, (choice, where) in self._decided.items():
                if self._against(setting, choice):
                    raise self._doubt(setting, where)
            if "currency" not in self.given and self.possible("currency") == frozenset():
                codes = sorted(frozenset().union(*self._seen["currency"]))
                cause = f"{self.name} has more than one currency: {self._clash('currency')}. They cannot be added up."
                raise Question(cause, "currency", {code: f"Keep {code}, and set the rest aside" for code in codes})
            for setting in _DOUBTS.keys() & self.given.keys() if final and "misfits" not in self.given else ():
                choice, seen = self.given[setting], self._seen[setting]
                misfits = [where for choices, (where, _) in seen.items() if choice not in choices]
                many = self._against(setting, choice) > (setting == "date_order")  # one bad date is an accident
                if many and frozenset([choice]) not in seen:
                    label = setting.replace("_", " ").replace("decimal", "decimal mark")
                    cause = f"In {self.name}, {misfits[0]} does not fit the chosen {label}, and no value confirms it."
                    keep = {"reject": f"The {label} is right: set such rows aside"}
                    raise Question(cause, "misfits", keep, option=f"--{setting.replace('_', '-')}")

    def _left(self, setting: str, rows: int) -> list[str]:
        """The choices that fewer than `rows` rows rule out, once the file has been read as far as that takes."""

        def settled() -> bool:
            return len(self._open(setting, rows)) <= 1

        if self.survey is not None:
            self._read(self.survey.own, settled)
            if not settled():
                self._borrowed |= len(self._open("date_order", 2)) > 1
                self._read(self.survey.siblings, settled)
        return self._open(setting, rows)

    def _open(self, setting: str, rows: int) -> list[str]:
        everything = DATE_ORDERS if setting == "date_order" else DECIMALS
        return [choice for choice in everything if self._against(setting, choice) < rows]

    def _among_siblings(self, time: int) -> bool:
        """Whether it is in or near the period that the siblings and the end of the stored logs span."""

        def inside() -> bool:
            times = [*(self.ends.times if self.ends else ()), *self._sibling_times]
            return bool(times) and min(times) - NEAR_DAYS * DAY <= time <= max(times) + NEAR_DAYS * DAY

        if self.survey is not None:
            self._read(self.survey.siblings, inside)
            self._read(self.survey.rest, inside)
        return inside()

    def _read(self, reading: Reading, enough: Callable[[], bool]) -> None:
        if not enough():
            self._surveying = True
            try:
                reading(enough)
            finally:
                self._surveying = False

    def _against(self, setting: str, choice: str) -> int:
        return sum(len(lines) for choices, (_, lines) in self._seen[setting].items() if choice not in choices)

    def _clash(self, setting: str) -> str:
        seen = {choices: where for choices, (where, _) in self._seen[setting].items()}
        pairs = ((seen[first], seen[second]) for first in seen for second in seen if not first & second)
        return " and ".join(next(pairs, seen.values()))

    def _doubt(self, setting: str, where: str, cause: str = "", key: str = "") -> Question:
        telling = [cell for choices, (cell, _) in self._seen[setting].items() if len(choices) == 1]
        cause = cause or (f"too few rows settle it, such as {telling[0]}" if telling else "no other value settles it")
        if self.possible(setting) == frozenset():
            cause = f"the file has both ways: {self._clash(setting)}"
        text = f"In {self.name}, {where} could have {_DOUBTS[setting]}, and {cause}."
        year_last = frozenset({"dmy", "mdy"}) in self._seen[setting]
        choices = {name: label for name, label in _CHOICES[setting].items() if name != "ymd" or not year_last}
        return Question(text, key or setting, choices, option="" if key else f"--{setting.replace('_', '-')}")
