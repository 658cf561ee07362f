"""One date, or what follows one time of day, as people write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from egm_core.logs.values.conventions import DATE_ORDERS

EXCEL_EPOCH = -25_569  # day 0 of a spreadsheet, in days since 1970
SERIALS = range(29_221, 73_051)  # its days from 1980 to 2099

# English, French, German, Spanish and Dutch, by their first letters.
_MONTHS = (
    "jan ene", "feb fev", "mar mrz mrt maa", "apr avr abr", "may mai mei", "jun juin", "jul juil", "aug aou ago",
    "sep", "oct okt", "nov", "dec dez dic",
)  # fmt: skip
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at|de|um|a)\b")
_SUFFIX = re.compile(
    r"(?:(?P<half>[AP])\.? ?M\b\.?)? ?(?P<name>[A-Z]+)? ?"
    r"(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?(?: ?[\[(].*[\])]| [A-Z]{3,5})? ?(?P<year>\d{4})?"
)


@lru_cache(1 << 16)
def read_date(text: str) -> dict[str, int]:
    """Days since 1970, under each order of day, month and year that gives a real date."""
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = _FILLER.sub(" ", unaccented.lower())
    parts = re.findall(r"\d+|[a-z]+", text)
    if len(parts) == 1 and parts[0].isdigit():
        if len(parts[0]) == 5 and int(parts[0]) in SERIALS:
            return dict.fromkeys(DATE_ORDERS, int(parts[0]) + EXCEL_EPOCH)
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]] if len(parts[0]) == 8 else []
    if len(parts) != 3:
        return {}
    named = [place for place, part in enumerate(parts) if part.isalpha()]
    if named:
        month = next((n for n, starts in enumerate(_MONTHS, 1) if parts[named[0]].startswith(tuple(starts.split()))), 0)
        parts[named[0]] = str(month)
    if named or len(parts[0]) == 4:
        order = "ymd" if len(parts[0]) == 4 else "mdy" if named == [0] else "dmy"
        day = _day(parts, order)
        return {} if day is None else dict.fromkeys(DATE_ORDERS, day)
    # A short year comes first only where dashes follow it, as in 21-03-04.
    orders = DATE_ORDERS if "-" in text and len(parts[0]) == len(parts[2]) == 2 else ("dmy", "mdy")
    return {order: day for order in orders if (day := _day(parts, order)) is not None}


def _day(parts: list[str], order: str) -> int | None:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    with suppress(ValueError, OverflowError):
        if len(year) in (2, 4):
            century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
            return (date(century + int(year), int(month), int(day)) - date(1970, 1, 1)).days
    return None


@lru_cache(1 << 10)
def read_suffix(text: str, zone: str) -> tuple[str, int | None, str] | None:
    """From `PM -05:00`: the half of the day, the offset in seconds, and a year. None if it is anything else.

    A name such as CST means different things in different countries, so only those of `zone` are read.
    """
    parts = _SUFFIX.fullmatch(" ".join(unicodedata.normalize("NFKC", text).replace("−", "-").upper().split()))
    if parts is None:
        return None
    seasons = [datetime(2020, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7)]
    offsets = {season.tzname(): int(season.utcoffset().total_seconds()) for season in seasons}  # type: ignore[union-attr]
    offsets |= {"Z": 0, "UTC": 0, "GMT": 0}
    if parts["sign"]:
        offset = int(f"{parts['sign']}{int(parts['hours']) * 3600 + int(parts['minutes'] or 0) * 60}")
    elif parts["name"] and parts["name"] not in offsets:
        return None
    else:
        return parts["half"] or "", offsets.get(parts["name"] or ""), parts["year"] or ""
    return parts["half"] or "", offset, parts["year"] or ""
