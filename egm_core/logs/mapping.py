"""What a user says about a file, where its header and values do not say enough."""

import codecs
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from egm_core.errors import Question, UserError
from egm_core.logs import names
from egm_core.logs.values.conventions import DATE_ORDERS, DECIMALS, EARLIER_ORDER, MARKS, ONE_FILES_ORDER, order_key
from egm_core.logs.values.zones import zone_named
from egm_core.parameters import Parameter, resolve

SIGNS = {
    "positive": "Stakes are positive; set aside negative ones",
    "negative": "Stakes are negative; set aside positive ones",
    "wins": "Negative amounts are stakes, positive ones are wins",
    "ignore": "Signs mean nothing",
}
TIMES_STAKE = "times_stake"  # the answer that makes a column the win, as a multiple of the stake
MULTIPLE = {TIMES_STAKE: "The prize is this many times the stake"}
_PRIZES = ("win", "net")  # a mapping has one or the other
REPEATED_HOURS = {"first": "Before the clocks went back", "second": "After it", "reject": "Set those rows aside"}
SETTINGS = (
    Parameter(
        "unit", "Value of 1 in the file", float, None,
        "What an amount of 1 is worth: 0.01 for cents, or the value of one credit.", 1e-9, 1e9,
    ),
    Parameter("date_order", "Date order", str, None, "How to read a date such as 03/04/2021.", choices=DATE_ORDERS),
    Parameter("time_format", "Time format", str, None, "For times that are not understood, as in %d/%m/%Y %H.%M."),
    Parameter("decimal", "Decimal mark", str, None, "How to read an amount such as 1.234.", choices=DECIMALS),
    Parameter("signs", "Signs", str, None, "What to do when amounts have both signs.", choices=SIGNS),
    Parameter(
        "repeated_hour", "Repeated hour", str, None,
        "Where to put times of autumn's repeated hour that the order of the rows does not place.",
        choices=REPEATED_HOURS,
    ),
    Parameter("currency", "Currency", str, None, "The currency to keep, such as EUR. Other rows are set aside."),
    Parameter("encoding", "Encoding", str, None, "For text that is not UTF-8, UTF-16 or Windows-1252, as in cp1250."),
    Parameter("round_cents", "Round to the cent", bool, None, "Accept fractions of a cent, and round them."),
    Parameter("time_zone", "Time zone", str, None, "The zone of times that have no offset, such as America/Halifax."),
)  # fmt: skip


class Assumption(Question):
    """A question that the file leaves in no real doubt. At its start, the first choice is taken, with a note."""


@dataclass(frozen=True)
class Mapping:
    """Anything left out is worked out from the file."""

    columns: dict[str, str] = field(default_factory=dict)  # field -> a column, `A+B` for two, or "" for none
    events: dict[str, str] = field(default_factory=dict)  # simplified word -> one of `names.MEANINGS`
    answers: dict[str, str] = field(default_factory=dict)  # to the questions that none of the rest settles
    unit: float | None = None
    date_order: str | None = None
    time_format: str | None = None
    decimal: str | None = None
    signs: str | None = None
    repeated_hour: str | None = None
    currency: str | None = None
    encoding: str | None = None
    round_cents: bool | None = None
    time_zone: str | None = None

    @classmethod
    def from_json(cls, given: dict[str, Any] | None) -> "Mapping":
        """An answer that amounts to a setting, a column or an event word becomes that."""
        given = dict(given or {})
        columns, events, answers = dict(given.pop("columns", {})), dict(given.pop("events", {})), {}
        try:
            for key, choice in given.pop("answers", {}).items():
                topic, _, subject = key.partition(":")
                if topic == "column" and choice in ("win", TIMES_STAKE):  # either takes the other's place
                    answers[key], choice = choice, "win"
                if topic == "column" and choice in (*names.FIELDS, "unread"):  # it overrules the columns given with it
                    columns = _without(columns, {subject}, choice in _PRIZES)
                if any(key == setting.name for setting in SETTINGS):
                    given[key] = float(choice) if key == "unit" else MARKS.get(choice, choice)
                elif key in names.FIELDS:
                    columns[key] = choice
                elif topic == "column" and choice in names.FIELDS:
                    columns[choice] = subject
                elif topic == "event":
                    events[subject] = choice
                elif subject or key in ("player", "misfits"):  # any other question is not about reading
                    answers[key] = choice
            settings = resolve(SETTINGS, given)
            "".encode(settings["encoding"] or "utf-8")
        except (ValueError, LookupError) as error:
            raise UserError(f"A setting or an answer cannot be used: {error}.") from None
        tidy = {"time_zone": zone_named, "currency": str.upper, "encoding": lambda name: codecs.lookup(name).name}
        settings |= {name: checked(settings[name]) for name, checked in tidy.items() if settings[name]}
        columns = {_known(name, names.FIELDS, "field"): column for name, column in columns.items()}
        events = {names.simplify(word): _known(to, names.MEANINGS, "event") for word, to in events.items()}
        return cls(columns, events, answers, **settings)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, {})}

    def over(self, earlier: "Mapping") -> "Mapping":
        """This mapping, with `earlier` where it is silent. A column that this one uses is taken from other fields."""
        taken = {names.simplify(column) for column in self.columns.values() if column}
        answers = {k: to for k, to in earlier.answers.items() if to != "unread" or k.partition(":")[2] not in taken}
        taken |= {key.partition(":")[2] for key, choice in self.answers.items() if choice == "unread"}
        kept = _without(earlier.columns, taken, any(map(self.columns.get, _PRIZES)))
        merged: dict[str, Any] = {"columns": kept | self.columns, "events": earlier.events | self.events}
        merged["answers"] = answers | self.answers
        return Mapping(**earlier.to_json() | self.to_json() | merged)

    def answered(self, answers: dict[str, str]) -> "Mapping":
        return Mapping.from_json({"answers": answers}).over(self)

    def following(self, earlier: "Mapping") -> "Mapping":
        """Remember if this one's date order is not that of the earlier one, so that neither is then taken on trust."""
        orders = {self.date_order, earlier.date_order, earlier.answers.get(EARLIER_ORDER)} - {None}
        return self.answered({EARLIER_ORDER: "both"}) if len(orders) > 1 else self

    def for_any_file(self) -> "Mapping":
        """Without the answers that hold for one file."""
        return replace(
            self, answers={key: to for key, to in self.answers.items() if not key.startswith(ONE_FILES_ORDER)}
        )

    def for_file(self, fingerprint: str) -> "Mapping":
        """What reads that file again, under any name."""
        own = self.answers.get(order_key(fingerprint))
        return replace(self.for_any_file(), date_order=own if own in DATE_ORDERS else self.date_order)

    def ask(self, cause: str, key: str, choices: dict[str, str], option: str = "", assume: bool = False) -> str:
        """The answer that this mapping holds. Without one, the question is raised."""
        if self.answers.get(key) not in choices:
            raise (Assumption if assume else Question)(cause, key, choices, option=option)
        return self.answers[key]

    def describe(self) -> str:
        pairs = self.columns | self.events | self.answers | {one.name: getattr(self, one.name) for one in SETTINGS}
        return ", ".join(f"{name}={value}" for name, value in pairs.items() if value is not None)


def key_of(topic: str, *subjects: str) -> str:
    """A question's key, such as `rows:status:void`. It holds for a header in any case or spacing."""
    return ":".join([topic, *map(names.simplify, subjects)])


def header_key(header: tuple[str, ...]) -> str:
    """The same for headers that differ only in case, spaces or order."""
    return "|".join(sorted(map(names.simplify, header)))


def _without(columns: dict[str, str], taken: set[str], has_prize: bool) -> dict[str, str]:
    kept = {name: column for name, column in columns.items() if names.simplify(column) not in taken}
    return {name: column for name, column in kept.items() if not (has_prize and name in _PRIZES)}


def _known(name: str, choices: dict[str, Any], kind: str) -> str:
    found = {names.simplify(choice): choice for choice in choices}
    match = found.get(names.simplify(name)) or found.get(f"{names.simplify(name)}id")
    if match is None:
        raise UserError(f"There is no {kind} “{name}”. The {kind}s are: {', '.join(choices)}.")
    return match
