"""What a user says about a file, where its header and values do not say enough."""

from dataclasses import asdict, dataclass, field
from typing import Any

from egm_core.errors import UserError
from egm_core.logs import names
from egm_core.logs.values.conventions import DATE_ORDERS, DECIMALS
from egm_core.logs.values.numbers import CURRENCY_CODES
from egm_core.logs.values.zones import zone_named
from egm_core.parameters import Parameter, resolve

SIGNS = {
    "positive": "Stakes are positive; set aside negative ones",
    "negative": "Stakes are negative; set aside positive ones",
    "wins": "Negative amounts are stakes, positive ones are wins",
    "ignore": "Signs mean nothing",
}
REPEATED_HOURS = {"first": "Before the clocks went back", "second": "After it", "reject": "Set those rows aside"}
SETTINGS = (
    Parameter(
        "unit", "Value of 1 in the file", float, None,
        "What an amount of 1 is worth: 0.01 for cents, or the value of one credit.", 1e-9, 1e9,
    ),
    Parameter("date_order", "Date order", str, None, "How to read a date such as 03/04/2021.", choices=DATE_ORDERS),
    Parameter("decimal", "Decimal mark", str, None, "How to read an amount such as 1.234.", choices=DECIMALS),
    Parameter("signs", "Signs", str, None, "What to do when amounts have both signs.", choices=SIGNS),
    Parameter(
        "repeated_hour", "Repeated hour", str, None,
        "Where to put times of autumn's repeated hour that the order of the rows does not place.",
        choices=REPEATED_HOURS,
    ),
    Parameter(
        "currency", "Currency", str, None, "The currency to keep. Rows in any other are set aside.",
        choices={code: code for code in sorted(CURRENCY_CODES)},
    ),
    Parameter("round_cents", "Round to the cent", bool, None, "Accept fractions of a cent, and round them."),
    Parameter("time_zone", "Time zone", str, None, "The zone of times that have no offset, such as America/Halifax."),
)  # fmt: skip


@dataclass(frozen=True)
class Mapping:
    """Anything left out is worked out from the file."""

    columns: dict[str, str] = field(default_factory=dict)  # field -> a column, `A+B` for two, or "" for none
    events: dict[str, str] = field(default_factory=dict)  # simplified word -> one of `names.MEANINGS`
    unit: float | None = None
    date_order: str | None = None
    decimal: str | None = None
    signs: str | None = None
    repeated_hour: str | None = None
    currency: str | None = None
    round_cents: bool | None = None
    time_zone: str | None = None

    @classmethod
    def from_json(cls, given: dict[str, Any] | None) -> "Mapping":
        given = dict(given or {})
        columns = {_known(key, names.FIELDS, "field"): value for key, value in given.pop("columns", {}).items()}
        events = {
            names.simplify(word): _known(to, names.MEANINGS, "event") for word, to in given.pop("events", {}).items()
        }
        settings = resolve(SETTINGS, given)
        if settings["time_zone"]:
            settings["time_zone"] = zone_named(settings["time_zone"])
        return cls(columns, events, **settings)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, {})}

    def over(self, earlier: "Mapping") -> "Mapping":
        """This mapping, with `earlier` where it is silent. A column that this one uses is taken from other fields."""
        taken = {names.simplify(column) for column in self.columns.values() if column}
        kept = {name: column for name, column in earlier.columns.items() if names.simplify(column) not in taken}
        if self.columns.get("win") or self.columns.get("net"):
            kept = {name: column for name, column in kept.items() if name not in ("win", "net")}
        merged: dict[str, Any] = {"columns": kept | self.columns, "events": earlier.events | self.events}
        return Mapping(**earlier.to_json() | self.to_json() | merged)

    def describe(self) -> str:
        pairs = self.columns | self.events | {setting.name: getattr(self, setting.name) for setting in SETTINGS}
        return ", ".join(f"{name}={value}" for name, value in pairs.items() if value is not None)


def header_key(header: tuple[str, ...]) -> str:
    """The same for headers that differ only in case, spaces or order."""
    return "|".join(sorted(map(names.simplify, header)))


def _known(name: str, choices: dict[str, Any], kind: str) -> str:
    found = {names.simplify(choice): choice for choice in choices}
    match = found.get(names.simplify(name)) or found.get(f"{names.simplify(name)}id")
    if match is None:
        raise UserError(f"There is no {kind} “{name}”. The {kind}s are: {', '.join(choices)}.")
    return match
