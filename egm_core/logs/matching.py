"""Which column holds which field: as the user says, else by name, else by asking."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from egm_core.errors import Question
from egm_core.logs import names
from egm_core.logs.files.cells import Cells, column_text
from egm_core.logs.mapping import Mapping, key_of
from egm_core.logs.values.distinct import MISSING

Columns = dict[str, tuple[str, ...]]  # field -> its column, or those that are joined or added up
JOINED = ("timestamp", "machine_id", "player_id", "game_id")
VAGUE_EVENT_NAMES = ("type", "action", "kind", "transaction", "activity")
ONE_PERSON = {
    "one_person": "Every file with these columns is the play of one and the same person",
    "person_per_file": "Each file is another person's play, under the file's name",
}
_CLOCK = re.compile(r"\d\d?[:.h]\d\d([:.,]\d+)*\s*\D*")


def find_column(header: Sequence[str], given: str) -> tuple[str, ...] | None:
    """The column of that name, or the two that `A+B` joins."""
    known = {names.simplify(column): column for column in reversed(header)} | {column: column for column in header}
    for parts in ([given], given.split("+")):
        found = [known.get(part.strip()) or known.get(names.simplify(part), "") for part in parts]
        if all(found) and len(found) <= 2:
            return tuple(found)
    return None


def suggest(sample: Cells, mapping: Mapping) -> Columns:
    """The columns that the user gave, and for the other fields those whose names fit."""
    columns = {name: find_column(list(sample.columns), given) or () for name, given in mapping.columns.items()}
    # The venue that is joined to a machine's number is still the venue.
    taken = {column for name, used in columns.items() for column in (used if name == "timestamp" else used[-1:])}
    free = [c for c in sample.columns if c not in taken and mapping.answers.get(key_of("column", c)) != "unread"]
    if "timestamp" not in columns and (pair := _date_and_time(free, sample)):
        columns["timestamp"] = pair
    for name in names.FIELDS:
        rival = {"win": "net", "net": "win"}.get(name)
        if name not in columns and not columns.get(rival or "") and (fitting := _by_name(free, name)):
            columns[name] = (fitting[0],)
    if "event" not in columns:
        vague = [column for column in free if names.simplify(column) in VAGUE_EVENT_NAMES]
        columns["event"] = tuple(column for column in vague if meanings(sample.columns[column], mapping))[:1]
    return {name: found for name, found in columns.items() if found}


def match(name: str, sample: Cells, mapping: Mapping) -> Columns:
    """As `suggest`, but raises `Question` where that would leave out a needed field, or pick one of two."""
    header = list(sample.columns)
    listing = f"Its columns are: {', '.join(header[:40])}{', …' if len(header) > 40 else ''}."
    for field, given in mapping.columns.items():
        found = find_column(header, given) if given else ()
        if found is None:
            raise Question(f"{name} has no column “{given}”. {listing}", option=f"--map {field}=COLUMN")
        if len(found) > 1 and field not in JOINED:
            raise Question(f"Only {', '.join(JOINED)} can join two columns, not {field}.")
    columns = suggest(sample, mapping)
    free = unread(header, columns)
    if lacking := [field for field in ("timestamp", "amount") if field not in columns]:
        cause = "It seems to have no header. " if header[0] == "Column 1" and header[-1].startswith("Column ") else ""
        cause = f"{name} has no column that is plainly the {', or the '.join(lacking)}. {cause}{listing}"
        for column in free:
            cause += f" “{column}” can mean {what}." if (what := names.AMBIGUOUS.get(names.simplify(column))) else ""
        raise Question(f"{cause} If it is a log, say which column to read.", option=f"--map {lacking[0]}=COLUMN")
    if not {"machine_id", "player_id"} & columns.keys():
        cause = f"{name} has no column that is plainly the machine or player. {listing} If one is, say which."
        mapping.ask(cause, "player", ONE_PERSON, "--map machine_id=COLUMN or --map player_id=COLUMN")
    _ask_about_rivals(name, columns, free, mapping)
    for field in columns.keys() & names.MONEY:
        columns[field] += tuple(c for c in free if mapping.answers.get(key_of("column", c)) == f"add_to_{field}")
    return columns


def unread(header: Sequence[str], columns: Columns) -> list[str]:
    return [column for column in header if not any(column in used for used in columns.values())]


def values_of(column: pa.Array) -> Counter[str]:
    values = (value.strip() for value in column_text(column.slice(0, 5_000)).drop_null().to_pylist())
    return Counter(value for value in values if value.lower() not in MISSING)


def meanings(column: pa.Array, mapping: Mapping) -> set[str]:
    """What a column's values mean as events, if a fair share of them do."""
    known = names.MEANING_OF | {word: word for word in names.AMBIGUOUS} | mapping.events
    values = values_of(column)
    words = {value: names.simplify(names.event_word(value, known)) for value in values}
    found = {value: known[word] for value, word in words.items() if word in known}
    many = 5 * sum(values[value] for value in found) > values.total()
    return set(found.values()) if many or len(set(found.values())) > 1 else set()


def is_clock(column: pa.Array) -> bool:
    """Whether it holds times of day with no date."""
    return any(_CLOCK.fullmatch(value) and value.count(".") != 2 for value in values_of(column[:20]))


def _by_name(columns: Sequence[str], field: str) -> list[str]:
    ranks = {column: found[1] for column in columns if (found := names.ranked_field(column)) and found[0] == field}
    return sorted(ranks, key=ranks.__getitem__)


def _date_and_time(columns: Sequence[str], sample: Cells) -> tuple[str, ...] | None:
    """`bet_date` and `bet_time`, or else the only date beside the only clock, unless a column is the timestamp."""
    simple = {names.simplify(re.sub(r"(?i)[(\[].*|[ _](utc|gmt|local)$", "", column)): column for column in columns}
    pairs = [
        (column, simple[time])
        for name, column in simple.items()
        for word in ("time", "timeofday", "uhrzeit")
        if (time := re.sub("date|day|datum", word, name, count=1)) != name and time in simple
    ]
    clocks = [column for column in _by_name(columns, "timestamp") if is_clock(sample.columns[column])]
    pairs = pairs or [(c, clock) for c in columns if {"date", "day"} & set(names.words(c)) for clock in clocks]
    return pairs[0] if len(pairs) == 1 and "timestamp" not in simple else None


def _ask_about_rivals(name: str, columns: Columns, free: list[str], mapping: Mapping) -> None:
    for field, (chosen, *_) in columns.items():
        exact = names.ranked_field(chosen) == (field, 0)
        for rival in [] if field in mapping.columns else _by_name(free, field):
            if names.ranked_field(rival) == names.ranked_field(chosen) or (field in names.MONEY[:3] and not exact):
                cause = f"In {name}, both “{chosen}” and “{rival}” could be the {field}."
                choices = {column: f"Read “{column}”" for column in (chosen, rival)}
                raise Question(cause, field, choices, option=f"--map {field}=COLUMN")
    meter = columns["credit"][0] if "credit" in columns and "credit" not in mapping.columns else ""
    if names.simplify(meter) == "credit" and names.simplify(columns["amount"][0]) == "debit":
        cause = f"In {name}, “{meter}” beside a debit could be the win or the balance."
        raise Question(cause, key_of("column", meter), {"win": "It is the win", "credit": "It is the balance"})
    for field in ("win", "net"):
        if field in columns and any(columns[field] == columns.get(other) for other in ("amount", "credit")):
            raise Question(f"In {name}, “{columns[field][0]}” is given for two money fields.")
    if "win" in columns and "net" in columns:
        raise Question(f"For {name}, give either the win or the net, not both.")
