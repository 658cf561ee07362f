"""Which column holds which field: as the user says, else by name, else by asking."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from egm_core.logs import names
from egm_core.logs.files.cells import Cells, column_text
from egm_core.logs.mapping import Mapping
from egm_core.logs.values.conventions import Question
from egm_core.logs.values.distinct import MISSING
from egm_core.logs.values.numbers import read_number

Columns = dict[str, tuple[str, ...]]  # field -> its column, or the two that are joined
JOINED = ("timestamp", "machine_id", "player_id", "game_id")
_VAGUE_EVENT_NAMES = ("type", "action", "kind", "transaction", "activity")
_DATE_AND_TIME = re.compile(r"date|day|datum")


@dataclass(frozen=True)
class Match:
    columns: Columns
    scales: dict[str, float]  # money field -> cents for an amount of 1
    currencies: tuple[str, ...]  # columns that name each row's currency


def find_column(header: Sequence[str], given: str) -> tuple[str, ...] | None:
    """The column of that name, or the two that `A+B` joins."""
    for parts in ([given], given.split("+")):
        found = [
            next((c for c in header if c == part.strip()), None)
            or next((c for c in header if names.simplify(c) == names.simplify(part)), None)
            for part in parts
        ]
        if all(found) and len(found) <= 2:
            return tuple(filter(None, found))
    return None


def suggest(header: Sequence[str], sample: Cells, mapping: Mapping) -> Columns:
    """The columns that the user gave, and for the other fields those whose names fit."""
    columns = {name: find_column(header, given) or () for name, given in mapping.columns.items()}
    # The venue that is joined to a machine's number is still the venue.
    taken = {column for name, used in columns.items() for column in (used if name == "timestamp" else used[-1:])}
    free = [column for column in header if column not in taken]
    if "timestamp" not in columns and (pair := _date_and_time(free)):
        columns["timestamp"] = pair
    for name in names.FIELDS:
        rival = {"win": "net", "net": "win"}.get(name)
        if name not in columns and not columns.get(rival or "") and (fitting := _by_name(free, name)):
            columns[name] = (fitting[0],)
    if "event" not in columns:
        vague = [column for column in free if names.simplify(column) in _VAGUE_EVENT_NAMES]
        columns["event"] = tuple(column for column in vague if _meanings(sample.columns[column], mapping))[:1]
    return {name: found for name, found in columns.items() if found}


def match(name: str, header: Sequence[str], sample: Cells, mapping: Mapping) -> Match:
    """As `suggest`, but raises `Question` where that would leave a field out or pick one of two."""
    listing = f"Its columns are: {', '.join(header[:40])}{', …' if len(header) > 40 else ''}."
    for field, given in mapping.columns.items():
        found = find_column(header, given) if given else ()
        if found is None:
            raise Question(f"{name} has no column “{given}”. {listing}", "columns")
        if len(found) > 1 and field not in JOINED:
            raise Question(f"Only {', '.join(JOINED)} can join two columns, not {field}.", "columns")
    columns = suggest(header, sample, mapping)
    lacking = [field for field in ("timestamp", "amount") if field not in columns]
    lacking += [] if {"machine_id", "player_id"} & columns.keys() else ["machine or player"]
    free = [column for column in header if not any(column in used for used in columns.values())]
    if lacking:
        cause = "It seems to have no header. " if header[0] == "Column 1" and header[-1].startswith("Column ") else ""
        vague = "".join(
            f" “{column}” can mean {names.AMBIGUOUS[word]}."
            for column in free
            if (word := names.simplify(column)) in names.AMBIGUOUS
        )
        raise Question(
            f"{name} has no column that is plainly the {', or the '.join(lacking)}. {cause}{listing}{vague} "
            f"If it is a log, say which column to read (--map {lacking[0].replace(' or player', '_id')}=COLUMN).",
            "columns",
        )
    _ask_about_rivals(name, columns, free, mapping)
    _ask_about_left_out(name, columns, free, sample, mapping)
    return Match(columns, _scales(name, columns, mapping), tuple(c for c in free if _names_currency(c)))


def values_of(column: pa.Array) -> Counter[str]:
    values = (value.strip() for value in column_text(column.slice(0, 5_000)).drop_null().to_pylist())
    return Counter(value for value in values if value.lower() not in MISSING)


def _by_name(columns: Sequence[str], field: str) -> list[str]:
    ranks = {column: found[1] for column in columns if (found := names.ranked_field(column)) and found[0] == field}
    return sorted(ranks, key=ranks.__getitem__)


def _date_and_time(columns: Sequence[str]) -> tuple[str, ...] | None:
    """`date` and `time`, or `bet_date` and `bet_time`, unless a column is called the timestamp."""
    simple = {names.simplify(column): column for column in columns}
    pairs = [
        (column, simple[time])
        for name, column in simple.items()
        for word in ("time", "timeofday", "uhrzeit")
        if (time := _DATE_AND_TIME.sub(word, name, count=1)) != name and time in simple
    ]
    return pairs[0] if len(pairs) == 1 and "timestamp" not in simple else None


def _ask_about_rivals(name: str, columns: Columns, free: list[str], mapping: Mapping) -> None:
    for field, (chosen, *_) in columns.items():
        if field in mapping.columns:
            continue
        exact = names.ranked_field(chosen) == (field, 0)
        for rival in _by_name(free, field):
            if names.ranked_field(rival) == names.ranked_field(chosen) or (field in names.MONEY[:3] and not exact):
                raise Question(
                    f"In {name}, both “{chosen}” and “{rival}” could be the {field}. Say which (--map {field}=COLUMN).",
                    "confirm",
                )
    meter = columns["credit"][0] if "credit" in columns and "credit" not in mapping.columns else ""
    if names.simplify(meter) == "credit" and names.simplify(columns["amount"][0]) == "debit":
        raise Question(
            f"In {name}, “{meter}” beside a debit could be the win or the balance. "
            f"Say which (--map win={meter}, or credit={meter}).",
            "confirm",
        )
    for field in ("win", "net"):
        if field in columns and any(columns[field] == columns.get(other) for other in ("amount", "credit")):
            raise Question(f"In {name}, “{columns[field][0]}” is given for two money fields.", "columns")
    if "win" in columns and "net" in columns:
        raise Question(f"For {name}, give either the win or the net, not both.", "columns")


def _ask_about_left_out(name: str, columns: Columns, free: list[str], sample: Cells, mapping: Mapping) -> None:
    """A column that is plainly the event, win or machine changes every total, so it is not passed over in silence."""
    settled = {*columns, *mapping.columns}
    if "net" in settled or ("event" in columns and "win" in _meanings(sample.columns[columns["event"][0]], mapping)):
        settled.add("win")
    for field in ("event", "win", "machine_id"):
        for column in [] if field in settled else free:
            hinted = bool(set(names.words(column)) & set(names.FIELDS[field].hints.split()))
            if field == "event":
                values = values_of(sample.columns[column])
                meanings = _meanings(sample.columns[column], mapping)
                few_words = 1 < len(values) <= min(20, values.total() / 2)
                hinted = hinted or names.simplify(column) in _VAGUE_EVENT_NAMES
                # Outcomes, such as win and loss, are no events.
                plain = bool(meanings - {"bet", "win"}) or len(meanings) > 1 or (hinted and few_words)
            elif field == "win":
                hinted = hinted or names.simplify(column) == "coinout"
                plain = hinted and all(read_number(value)[0] for value in values_of(sample.columns[column]))
            else:
                plain = hinted
            if plain:
                raise Question(
                    f"In {name}, “{column}” looks like the {field.removesuffix('_id')}, and no column is read as that. "
                    f'Say that it is (--map {field}="{column}"{", or net=" * (field == "win")}), '
                    f"or that there is none (--map {field}=).",
                    "confirm",
                )


def _meanings(column: pa.Array, mapping: Mapping) -> set[str]:
    """What a column's values mean as events, if a fair share of them do."""
    known = names.MEANING_OF | {word: word for word in names.AMBIGUOUS} | mapping.events
    values = values_of(column)
    found = {value: known[word] for value in values if (word := names.simplify(value)) in known}
    many = 5 * sum(values[value] for value in found) > values.total()
    return set(found.values()) if many or len(set(found.values())) > 1 else set()


def _scales(name: str, columns: Columns, mapping: Mapping) -> dict[str, float]:
    money = {field: columns[field][0] for field in names.MONEY if field in columns}
    units = {field: set(names.words(column)) & {"cents", "pence", "credits"} for field, column in money.items()}
    in_cents = [field for field, unit in units.items() if unit - {"credits"}]
    in_credits = [field for field, unit in units.items() if "credits" in unit and field != "credit"]
    if mapping.unit is None and "denomination" not in columns and (in_credits or 0 < len(in_cents) < len(money)):
        named = money[(in_credits or in_cents)[0]]
        cause = "is in credits" if in_credits else "is in cents, and not every money column says so"
        raise Question(
            f"In {name}, “{named}” {cause}. Say what an amount of 1 is worth (--cents, or --unit VALUE).", "unit"
        )
    return {field: 1 if field in in_cents else 100 * (mapping.unit or 1) for field in money}


def _names_currency(column: str) -> bool:
    return bool({"currency", "ccy", "curr", "währung", "devise"} & set(names.words(column)))
