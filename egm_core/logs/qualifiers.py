"""What a header says beyond a column's field: a unit, a currency, a zone, or that a balance comes before its row."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import dropwhile

from egm_core.currency import CURRENCIES
from egm_core.errors import UserError
from egm_core.logs import names
from egm_core.logs.files.cells import Cells
from egm_core.logs.mapping import MULTIPLE, TIMES_STAKE, Mapping, key_of
from egm_core.logs.matching import Columns, is_clock, values_of
from egm_core.logs.values import zones
from egm_core.logs.values.numbers import has_times_sign

UNITS = {"1": "Whole units, such as dollars", "0.01": "Cents", "1000": "Thousands"}
DAY_STARTS = {"calendar": "It is the calendar date"} | {
    str(hour): f"Its day starts at {hour:02}:00, so earlier times are on the next date" for hour in range(2, 11)
}
_BEFORE = {"before", "pre", "prev", "previous", "prior", "old", "opening", "start", "starting", "initial"}
_NETS = {"net", "profit", "house", "casino", "operator"}
CENTS = {"cents", "cent", "pence"}
_HARMLESS = {
    "in",
    "us",
    "after",
    "gross",
    "total",
    "dollars",
    "euros",
    "pounds",
    "credits",
    "amount",
    "player",
    *CENTS,
}
_OTHER_UNITS = {
    "thousands", "k", "minor", "micros", "millis", "cumulative", "multiplier", "percent", "pct", "coins", "sats",
    "satoshi", "satoshis",
}  # fmt: skip
_ORDINARY = {
    "of", "the", "per", "placed", "size", "sum", "money", "cash", "real", "new", "end", "ending", "closing", "current",
    "post", "result", "txn", "tx", "transaction", "game", "spin", "play", "round", "out", "loss", *names.PRIZE_WORDS,
    *names.STAKE_WORDS,
}  # fmt: skip
_TIME_WORDS = {"time", "timestamp", "datetime", "date", "ts", "at"}
_NO_ZONE = r"local|time|unix|epoch|iso|(milli|micro|nano)?sec\w*|millis|[nu]s|[dmyhs]+"
_INT96 = "is in a form that Spark writes in UTC, and Impala in local time"
_OTHER_CLOCKS = {"server", "system", "host", "hq"}
_OWN_ZONE = r":\d\d[.\d]* ?([-+]\d|Z|[A-Z]{3})|^\d{9,10}\b|^\d{13}$"  # in a value
_BUSINESS_DAYS = {"gaming", "business", "trading", "accounting", "audit", "shift", "operating", "reporting", "fiscal"}


def currencies_in(column: str) -> list[str]:
    """The codes and signs in a name such as `stake_eur` or `Win (£)`."""
    marks = [mark.upper() for mark in (*names.words(column)[1:], *re.findall(r"[A-Z]{0,2}[$€£¥]", column))]
    return [mark for mark in marks if mark in CURRENCIES and mark not in ("R", "FT")]


def has_unit(column: str) -> bool:
    """Whether a name has a unit other than cents, or a factor such as `x100`."""
    return bool(_OTHER_UNITS & set(names.words(column)) or re.search(r"(?i)(?<![a-z])[xe]\d|\dx\b|000", column))


def scales(name: str, columns: Columns, sample: Cells, mapping: Mapping) -> dict[str, float]:
    """For each money column, the cents that an amount of 1 is worth."""
    money = {column: field for field in names.MONEY for column in columns.get(field, ())}
    in_cents = [column for column in money if CENTS & set(names.words(column))]
    found = {}
    for column, field in money.items():
        words, key, noted = set(names.words(column)), key_of("unit", column), _bracketed(column)
        about = f"In {name}, “{column}”, with values such as “{_example(sample, column)}”,"
        if field == "win" and words & _NETS and "win" not in mapping.columns:
            choices = {"net": "It is a net: the prize less the stake, or the reverse", "win": "It is the whole prize"}
            mapping.ask(f"{about} may not be the whole prize.", key_of("column", column), choices)
        plain = _HARMLESS | {"credit": _BEFORE, "amount": set()}.get(field, _NETS)
        plain |= {mark.lower() for mark in currencies_in(column)}
        odd = has_unit(column) or set(names.words(noted)) - plain or re.search(r"\d\d|[%¢]", noted)
        # Beside a word that names the money, whatever is not understood may qualify it.
        known = {word for word in words if names.field_of(word) in names.MONEY}
        if known and not names.field_of(column):
            odd = odd or words - known - plain - _ORDINARY or re.search(r"\d\d|[%¢]", column)
        reading = mapping.answers.get(key_of("column", column))
        multiple = words & names.MULTIPLE_WORDS or has_times_sign(sample.columns[column])
        if field == "win" and multiple and key not in mapping.answers and reading != "win":
            choices = MULTIPLE | {"win": "It is the prize"}
            reading = mapping.ask(f"{about} may not be money.", key_of("column", column), choices)
        settled = key in mapping.answers or reading == TIMES_STAKE
        if mapping.unit is None and "denomination" not in columns and not settled:
            if "credits" in words and field != "credit":
                credit = {f"{worth:g}": f"A credit is worth {worth:.2f}" for worth in (0.01, 0.05, 0.1, 0.25, 1)}
                mapping.ask(f"{about} is in credits.", "unit", credit, "--unit VALUE")
            if in_cents and column not in in_cents:
                cause = f"{about} stands beside “{in_cents[0]}”, but not every money column says that it is in cents."
                mapping.ask(cause, "unit", UNITS, "--cents or --unit VALUE")
            if odd:
                cause = f"{about} has a unit or a qualifier in its name. If it is one play's money, what is it in?"
                mapping.ask(cause, key, UNITS, f"--unit VALUE or --map {field}=COLUMN")
        found[column] = 1 if column in in_cents else 100 * (mapping.unit or 1)
        with suppress(KeyError, ValueError):
            found[column] = 100 * abs(float(mapping.answers[key]))
    return found


def credit_moment(columns: Columns, mapping: Mapping) -> str:
    """Whether the balance is that `after` its row, `before` it, or `between` its stake and its win."""
    column = columns.get("credit", ("",))[0]
    named = "before" if _BEFORE & set(names.words(column)) else "after"
    return mapping.answers.get(key_of("balance", column), named)


def zone_in(column: str) -> str | None:
    """The zone, or an offset such as `-0500`, that a name gives beyond doubt."""
    if offset := re.search(r"(?i)(?:utc|gmt) ?([-+])(\d\d?):?(\d\d)?", column):
        return f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}"
    if {"utc", "gmt", "zulu"} & set(names.words(column)):
        return "UTC"
    with suppress(UserError):
        return zones.zone_named(noted if "/" in (noted := _bracketed(column)) else "")
    return None


def clock_zone(name: str, columns: Columns, sample: Cells, mapping: Mapping, int96: Collection[str]) -> str | None:
    """The zone, or an offset such as `-0500`, that the time's column has in place of the import's."""
    for column in columns["timestamp"]:
        noted, words = _bracketed(column), names.words(column)
        if named := zone_in(column):
            return named
        short = [word.upper() for word in words[1:] if re.fullmatch(r"[a-z]{1,2}[sd]t|[cew]et|[ecmp]t|msk", word)]
        offsets = {offset: text for word in short for offset, text in zones.meanings(word).items()}
        plain = all(re.fullmatch(_NO_ZONE, word) for word in names.words(noted))
        if not re.search(_OWN_ZONE, _example(sample, column)):
            offsets |= zones.places(words)
            plain = plain and not _OTHER_CLOCKS & set(words) and not _trails_time(words)
        if column in int96 or offsets or not plain or any(len(word) == 2 for word in short):
            why = _INT96 if column in int96 else "names a zone"
            cause = f"In {name}, “{column}” {why}. Whose clock shows “{_example(sample, column)}”?"
            choices = {"local": "That of the time zone chosen for the import", "UTC": "UTC", **offsets}
            answer = mapping.ask(cause, key_of("clock", column), choices)
            return None if answer == "local" else answer
    return None


def stated_zone(name: str, columns: Columns, sample: Cells, mapping: Mapping, zone: str) -> str:
    """The import's `zone`, unless a column beside times with no offset names another."""
    time = _example(sample, columns["timestamp"][-1])
    for column in () if re.search(_OWN_ZONE, time) else sample.columns:
        named = re.search(r"\b(tz|time ?zone|(utc|gmt) offset)\b", " ".join(names.words(column)))
        if named and (stated := sorted(values_of(sample.columns[column]))) and stated != [zone]:
            choices = {"local": f"That of the import, {zone}", "UTC": "UTC"}
            with suppress(UserError):
                own = zone_in(re.sub(r"^(?=[-+])", "UTC", stated[0])) or zones.zone_named(stated[0])
                choices |= {own: stated[0]} if len(stated) == 1 else {}
            cause = f"In {name}, “{column}” has “{'”, “'.join(stated[:3])}”. Whose clock shows “{time}”?"
            cause += " If each row has its own, import each zone's rows apart." * (len(stated) > 1)
            answer = mapping.ask(cause, key_of("clock", column, "several" if stated[1:] else stated[0]), choices)
            return zone if answer == "local" else answer
    return zone


def day_start(name: str, columns: Columns, sample: Cells, mapping: Mapping) -> int:
    """The hour at which the date beside a time of day changes. A gaming day runs on past midnight."""
    day, clock = columns["timestamp"][0], columns["timestamp"][-1]
    if day != clock and _BUSINESS_DAYS & set(names.words(day)) and is_clock(sample.columns[clock]):
        cause = f"In {name}, a day such as “{_example(sample, day)}” in “{day}” may run on past midnight."
        mapping.ask(cause, key_of("day", day), DAY_STARTS)
    answer = mapping.answers.get(key_of("day", day), "")
    return int(answer) if answer in DAY_STARTS and answer.isdigit() else 0


def _trails_time(words: list[str]) -> bool:
    """Whether a word that is not understood follows the one for a time, as in `time_vegas` but not `time_placed`."""
    usual = _TIME_WORDS | _ORDINARY | {"and", "day", "stamp", "start", "in", "event", "exact"}
    after = dropwhile(lambda word: word not in _TIME_WORDS, words)
    return any(word not in usual and not re.fullmatch(rf"{_NO_ZONE}|\w+ed", word) for word in after)


def _bracketed(column: str) -> str:
    return " ".join(re.findall(r"(?<=.)[(\[](.*?)[)\]]", column))


def _example(sample: Cells, column: str) -> str:
    return next(iter(values_of(sample.columns[column][:200])), "")[:60]
