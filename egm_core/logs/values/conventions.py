"""What one value cannot tell, such as whether 03/04 is in March, and the rest of its file may."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy

from egm_core.errors import UserError

DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
DECIMALS = {".": "Point: 1,234.50", ",": "Comma: 1.234,50"}
_DOUBTS = {
    "date_order": ("could have the day or the month first", "date order", "--date-order dmy or mdy"),
    "decimal": ("could have a decimal mark or a thousands separator", "decimal mark", "--decimal point or comma"),
}


class Question(UserError):
    """A file can be read in more than one way.

    `setting` names the part of the mapping that would settle it, or is "confirm" if the columns as
    suggested may well be right. `words` are events that need a meaning.
    """

    def __init__(self, message: str, setting: str = "", words: Collection[str] = ()) -> None:
        super().__init__(message)
        self.setting, self.words = setting, tuple(words)


# Where a value stands, as a message gives it: `“13/04/2021” on line 7`.
Where = Callable[[], str]


class Conventions:
    """The evidence from one file. Threads share it.

    `survey(setting)` reads on through the file until `knows(setting)`. `usual` holds what to assume
    where the file's form leaves one sensible reading. A `lenient` one only gathers evidence.
    """

    def __init__(
        self,
        name: str,
        given: Mapping[str, str | None],
        survey: Callable[[str], None] | None = None,
        usual: Mapping[str, str] | None = None,
        lenient: bool = False,
    ) -> None:
        self.name, self.survey, self.usual = name, survey, dict(usual or {})
        self.given = {setting: choice for setting, choice in given.items() if choice}
        self._seen: dict[str, dict[frozenset[str], str]] = {"date_order": {}, "decimal": {}, "currency": {}}
        self._decided: dict[str, tuple[str, str]] = {}
        self._lock = threading.RLock()
        self._surveying = lenient

    def saw(self, setting: str, choices: Collection[str], where: Where) -> bool:
        """Note a value that only these choices explain. Returns whether the given choice allows it."""
        if frozenset(choices) not in self._seen[setting]:
            with self._lock:
                self._seen[setting].setdefault(frozenset(choices), where())
        return setting not in self.given or self.given[setting] in choices

    def knows(self, setting: str) -> bool:
        possible = self.possible(setting)
        return possible is not None and len(possible) <= 1

    def possible(self, setting: str) -> frozenset[str] | None:
        """The choices that explain every value so far. None if no value has told anything."""
        with self._lock:
            return frozenset.intersection(*self._seen[setting]) if self._seen[setting] else None

    def decide(self, setting: str, where: Where, usual: str | None = None) -> str:
        """The choice for a value that allows several. Raises `Question` if the file does not settle it."""
        if setting in self.given:
            return self.given[setting]
        with self._lock:
            if self._surveying:  # only evidence is being gathered
                return next(iter(DATE_ORDERS if setting == "date_order" else DECIMALS))
            if setting not in self._decided:
                if not self.knows(setting) and self.survey is not None:
                    self._surveying = True
                    try:
                        self.survey(setting)
                    finally:
                        self._surveying = False
                possible, usual = self.possible(setting), usual or self.usual.get(setting)
                if possible is not None and len(possible) == 1:
                    usual = next(iter(possible))
                if usual is None or (possible is not None and usual not in possible):
                    raise self._doubt(setting, where())
                self._decided[setting] = usual, where()
            return self._decided[setting][0]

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
        """Raise `Question` if later values have undone a decision, or show two currencies."""
        with self._lock:
            for setting, (choice, where) in self._decided.items():
                if choice not in (self.possible(setting) or () if self._seen[setting] else [choice]):
                    raise self._doubt(setting, where)
            if "currency" not in self.given and self.possible("currency") == frozenset():
                raise Question(
                    f"{self.name} has more than one currency: {self._clash('currency')}. They cannot be added up. "
                    "Choose the one to keep (--currency CODE), and the other rows are set aside.",
                    "currency",
                )
            for setting, (_, label, option) in _DOUBTS.items():
                seen = self._seen[setting]
                if final and seen and setting in self.given and not any(self.given[setting] in one for one in seen):
                    raise Question(
                        f"In {self.name}, {next(iter(seen.values()))} does not fit the chosen {label}, "
                        f"“{self.given[setting]}”. Choose another ({option}).",
                        setting,
                    )

    def _clash(self, setting: str) -> str:
        seen = self._seen[setting]
        pairs = ((seen[first], seen[second]) for first in seen for second in seen if not first & second)
        return " and ".join(next(pairs, seen.values()))

    def _doubt(self, setting: str, where: str) -> Question:
        doubt, label, option = _DOUBTS[setting]
        mixed = self.possible(setting) == frozenset()
        cause = f"the file has both ways: {self._clash(setting)}" if mixed else "no other value settles it"
        return Question(f"In {self.name}, {where} {doubt}, and {cause}. Choose the {label} ({option}).", setting)
