"""Numbers as people write them: `1.234,50 €`, `(5.00)`, `2e3`."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from math import isnan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.currency import CURRENCIES
from egm_core.logs.files.cells import column_text
from egm_core.logs.values.conventions import Conventions
from egm_core.logs.values.distinct import MISSING, Distinct, distinct, matching

# What Arrow can read, given a point. A mark before exactly three digits may separate thousands.
_PLAIN = r"^-?(\d+|\d+[.,](\d\d?|\d{4,})|(0|\d{4,})[.,]\d{3})$"
_PARTS = re.compile(
    r"(?P<before>[^\d]*?)(?P<digits>(?:(?<![A-Z])[.,])?\d(?:[\d.,' ]*\d)?\.?)(?P<power>E[-+]?\d+)?(?P<after>\D*)"
)
_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}}"  # in threes, or as in India
_FORMS = {
    mark: re.compile(rf"(\d*|{_GROUPED.format(separators)})(?:[{mark}](\d*))?")
    for mark, separators in {".": "[,' ]", ",": "[.' ]"}.items()
}
_MULTIPLE = r"(?i)^\s*(?:[x×]\s*([\d.,]+)|([\d.,]+)\s*[x×])\s*$"
_SIGNS = str.maketrans("−–‒’", "---'")


@dataclass(frozen=True)
class Numbers:
    distinct: np.ndarray  # NaN where missing or unreadable
    codes: np.ndarray | slice  # each row's place among those
    unreadable: np.ndarray | None = None  # by row
    foreign: np.ndarray | None = None  # in a currency other than the chosen one

    @property
    def values(self) -> np.ndarray:
        return self.distinct[self.codes]


def parse_numbers(
    column: pa.Array, lines: np.ndarray, conventions: Conventions, separator: str = "\t", name: str = ""
) -> Numbers:
    """`separator` is that of the file's cells, and empty for JSON. `name` is the column's, for messages."""
    if column.type == pa.float32() or pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # which turns the float32 nearest to 0.1 into 0.1
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return Numbers(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), slice(None))
    found = distinct(column, lines, name)
    values = np.full(len(found.values), np.nan)
    unreadable, foreign = np.zeros((2, len(values)), bool)
    plain = _read_plain(found, values, conventions)
    doubtful, allowed = {}, dict[tuple, bool]()

    def allows(setting: str, choices: Collection[str], place: int) -> bool:
        if (key := tuple(choices)) not in allowed:
            allowed[key] = conventions.saw(setting, choices, found.where(place))
        return allowed[key]

    for place, text in zip(np.flatnonzero(~plain).tolist(), found.values.filter(~plain).to_pylist(), strict=True):
        readings, currency = read_number(text)
        if currency and not allows("currency", CURRENCIES[currency], place):
            foreign[place] = True
        elif len(readings) == 2 and readings["."] != readings[","] and not isnan(readings["."]):
            doubtful[place] = readings
        elif len(readings) == 2 or (readings and allows("decimal", readings, place)):
            values[place] = next(iter(readings.values()))
        else:
            unreadable[place] = True
    for place, readings in doubtful.items():
        # Those who write a decimal comma do not separate cells with commas, and JSON's own mark is the point.
        thousands = abs(readings["."]) > abs(readings[","])
        usual = "." if separator == ("," if thousands else "") else None
        values[place] = readings[conventions.decide("decimal", found.where(place), usual)]
    marks = [marked[found.codes] if marked.any() else None for marked in (unreadable, foreign)]
    return Numbers(values, found.codes.astype(np.intp), *marks)


def has_times_sign(column: pa.Array) -> bool:
    """Whether some of the first values are multiples such as `2.5x` or `×3`, and no other is a code such as `x1b`."""
    text = column_text(column[:5_000]).fill_null("")
    marked = matching(text, _MULTIPLE)
    return bool(marked.any() and not matching(text.filter(~marked), r"\pL\d|\d\pL").any())


def without_times_sign(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return column
    return pc.replace_substring_regex(column_text(column), _MULTIPLE, r"\1\2")


def _read_plain(found: Distinct, values: np.ndarray, conventions: Conventions) -> np.ndarray:
    """Fill in the values that need no thought, and return which they are."""
    plain = matching(found.values, _PLAIN)
    for mark in _FORMS:
        marked = plain & pc.match_substring(found.values, mark).to_numpy(False)
        if marked.any() and not conventions.saw("decimal", mark, found.where(int(marked.argmax()))):
            plain = plain & ~marked
    values[plain] = pc.replace_substring(found.values.filter(plain), ",", ".").cast(pa.float64()).to_numpy()
    return plain


@lru_cache(1 << 17)
def read_number(text: str) -> tuple[dict[str, float], str | None]:
    """The value under each decimal mark that gives one, and the currency's sign. A missing value is NaN."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip(" \t\r\n\0").upper()
    if text.lower() in MISSING or (text.endswith("-") and text[:-1].strip() in CURRENCIES):  # `$ -` in Excel
        return dict.fromkeys(_FORMS, np.nan), None
    parts = _PARTS.fullmatch(re.sub(r"(?<=\d)[.,]-$", "", text))  # `5,-` is five, and `5-` is minus five
    if parts is None:
        return {}, None
    around = f"{parts['before']}0{parts['after']}"
    signs = re.sub(r"[^-+()0]", "", around)
    currencies = re.sub(r"[-+()0]", " ", around).split()
    if signs not in ("0", "+0", "-0", "0-", "(0)") or not set(currencies) <= CURRENCIES.keys():
        return {}, None
    readings = {}
    for mark, form in _FORMS.items():
        if number := form.fullmatch(parts["digits"]):
            whole = re.sub(r"\D", "", number[1])
            if not (parts["power"] and whole != number[1]):
                size = float(f"{whole or 0}.{number[2] or 0}{parts['power'] or ''}")
                readings[mark] = size if signs in ("0", "+0") else -size
    return readings, min(currencies, key=lambda sign: len(CURRENCIES[sign]), default=None)
