"""The one table of the ways to divide sessions into groups, and the filters that choose among those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from egm_core import wording
from egm_core.errors import UserError
from egm_core.sql.bands import BANDS, WEEKDAYS, hours_of
from egm_core.sql.cube import Cube, enclosed, named
from egm_core.store import kinds
from egm_core.store.query import quoted

NOT_GIVEN = "(not given)"
MOST_NUMBERS = 24  # a column of numbers with more different values is divided into fifths
MOST_VALUES = 20_000


def _dated(pattern: str) -> Callable[[str], str]:
    return lambda value: pattern.format(day=date.fromisoformat(value))


@dataclass(frozen=True)
class Breakdown:
    """Its values are text, as SQL writes them."""

    name: str
    label: str
    sql: str
    order: Sequence[str] = ()  # of its values, where they have one that sorting would not give
    ordered: bool = False
    period: str = ""  # day, week or month
    spell: Callable[[str], str] = str
    nothing: str = "Not given"
    in_fifths: bool = False

    @property
    def text(self) -> str:
        return f"coalesce(({self.sql})::VARCHAR, '{NOT_GIVEN}')"

    def shown(self, value: str) -> str:
        return self.nothing if value == NOT_GIVEN else self.spell(value)

    def among(self, values: Sequence[str]) -> str:
        listed = ", ".join(quoted(value) for value in values if value != NOT_GIVEN)
        parts = [f"{self.sql} IN ({listed})"] * bool(listed) + [f"{self.sql} IS NULL"] * (NOT_GIVEN in values)
        return f"({' OR '.join(parts)})" if len(parts) > 1 else parts[0]


# fmt: off
_TABLE = (
    Breakdown("persona", "Persona", "persona", nothing="No persona"),
    Breakdown("venue", "Venue", "venue_id"),
    Breakdown("machine", "Machine", "machine_id"),
    Breakdown("game", "Game", "game_id"),
    Breakdown("time_band", "Time of day", "time_band", list(BANDS), True,
              spell=lambda band: f"{band} ({hours_of(band)})"),
    Breakdown("hour", "Hour", "hour", [str(hour) for hour in range(24)], True, spell="{:0>2}:00".format),
    Breakdown("weekday", "Weekday", "weekday", WEEKDAYS, True),
    Breakdown("day", "Day", "day", (), True, "day", _dated("{day:%a} {day.day} {day:%b %Y}")),
    Breakdown("week", "Week", "week", (), True, "week", _dated("Week of {day.day} {day:%b %Y}")),
    Breakdown("month", "Month", "month", (), True, "month", _dated("{day:%B %Y}")),
    Breakdown("card", "Card", "if(player_id IS NULL, 'No card', 'Carded')"),
    Breakdown("status", "Kept or weak", "if(weak_reason IS NULL, 'Kept', 'Weak')"),
)
# fmt: on
_IDS = {"venue": "venues", "machine": "machines", "game": "games", "card": "players"}
RESERVED = [word for one in _TABLE for word in (one.name, one.label)]  # a user's column would hide that breakdown


def breakdowns(cube: Cube) -> dict[str, str]:
    """The label of each that these sessions allow, the user's own columns and formulas among them."""
    ledger: Mapping[str, object] = cube.sessions.source(kinds.LEDGER).summary
    own = [name for name in (*cube.rows.own, *cube.rows.formulas) if name in cube.columns]
    built_in = {one.name: one.label for one in _TABLE if one.name not in _IDS or ledger[_IDS[one.name]]}
    return built_in | {name: name for name in own}


def breakdown(cube: Cube, name: str) -> Breakdown:
    """By its name, or by that of its column."""
    name = name.removesuffix("_id") if name not in breakdowns(cube) else name
    if name not in (known := breakdowns(cube)):
        raise UserError(f"Sessions cannot be broken down by {name}.", f"Choose from: {', '.join(known)}.")
    if name in cube.rows.own or name in cube.rows.formulas:
        return cube.once(("breakdown", name), lambda: _own(cube, name))
    return next(one for one in _TABLE if one.name == name)


def values_of(cube: Cube, by: Breakdown) -> list[str]:
    """Its values in these sessions, in order. Of very many, the commonest."""

    def read() -> list[str]:
        common = f"SELECT {by.sql} AS raw FROM sessions GROUP BY ALL ORDER BY count(*) DESC, raw LIMIT {MOST_VALUES}"
        found = cube.query(f"SELECT {replace(by, sql='raw').text} FROM ({common}) ORDER BY raw").iloc[:, 0].tolist()
        return [value for value in (*by.order, NOT_GIVEN) if value in found] if by.order else found

    return cube.once(("values", by.name), read)


def _own(cube: Cube, name: str) -> Breakdown:
    plain = Breakdown(name, name, named(name))
    if cube.columns[name].type == "VARCHAR":
        return plain
    known = f"(SELECT {plain.sql} AS x FROM sessions WHERE {plain.sql} IS NOT NULL)"
    numbers = cube.query(f"SELECT x::VARCHAR AS text FROM {known} GROUP BY x ORDER BY x LIMIT {MOST_NUMBERS + 1}")
    if len(numbers) <= MOST_NUMBERS:
        return replace(plain, order=list(numbers["text"]), ordered=True, spell=lambda text: text.removesuffix(".0"))
    fifths = cube.query(f"SELECT unnest(quantile_disc(x, [0.2, 0.4, 0.6, 0.8])) AS edge FROM {known}")["edge"]
    edges = sorted({float(wording.figure(edge, 4).replace(",", "")) for edge in fifths})  # as they are shown
    words = [wording.figure(edge, 4) for edge in edges]
    labels = [f"Under {words[0]}", *map("{} to under {}".format, words, words[1:]), f"{words[-1]} or more"]
    cases = " ".join(f"WHEN {plain.sql} < {edge} THEN '{label}'" for edge, label in zip(edges, labels, strict=False))
    sql = f"CASE {cases} WHEN {plain.sql} >= {edges[-1]} THEN '{labels[-1]}' END"
    return replace(plain, sql=sql, order=labels, ordered=True, in_fifths=True)


@dataclass(frozen=True)
class Filter:
    """Days are local, and both ends of a span or a range count."""

    first_day: date | None = None
    last_day: date | None = None
    among: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by breakdown. An empty list means all
    between: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)  # by column
    conditions: Sequence[str] = ()  # the user's own SQL
    kept: bool = True
    weak: bool | None = None  # None leaves them out, except from a measure that `counts_weak`

    def sql(self, cube: Cube) -> str:
        """For a query of the cube."""
        status = {(True, True): "true", (True, False): "weak_reason IS NULL", (False, True): "weak_reason IS NOT NULL"}
        return " AND ".join(
            [status.get((self.kept, bool(self.weak)), "false"), *self._parts(cube), *map(cube.passes, self.conditions)]
        )

    def condition(self, cube: Cube) -> str:
        """The same as a `where`, which is of kept sessions in any case. Empty if it lets all pass."""
        return " AND ".join([*self._parts(cube), *map(enclosed, self.conditions)])

    def _parts(self, cube: Cube) -> list[str]:
        parts = [f"day {sign} '{day}'" for sign, day in ((">=", self.first_day), ("<=", self.last_day)) if day]
        parts += [breakdown(cube, name).among(values) for name, values in self.among.items() if values]
        for name, ends in self.between.items():
            parts += [
                f"{named(name)} {sign} {float(end)}"
                for sign, end in zip((">=", "<="), ends, strict=True)
                if end is not None
            ]
        return parts
