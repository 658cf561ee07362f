"""Columns of times as microseconds since 1970. Arrow reads ISO 8601, and DuckDB's `strptime` the rest."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.errors import Question, UserError
from egm_core.logs.files.cells import by_duckdb, column_text
from egm_core.logs.values import zones
from egm_core.logs.values.conventions import DATE_ORDERS, ENOUGH_ROWS, NEAR_DAYS, Conventions
from egm_core.logs.values.distinct import cell_at, distinct, matching
from egm_core.logs.values.time_formats import Spelling, spelling_of
from egm_core.logs.values.zones import DAY, SECOND

NO_TIME = np.iinfo(np.int64).min  # as NumPy stores NaT
EXCEL_EPOCH, SERIALS = -25_569, (29_221, 73_051)  # a spreadsheet's day 0 in days since 1970, and its 1980 and 2100
ROUNDED = r"^\d[.,]\d{1,7}[eE]\+?\d\d?$"  # a count that a spreadsheet has cut to a few digits
_COUNT = r"(?!9{8}$|9{12}$|9{14}$)9+([.,]9+)?([eE]\+?99?)?"
_NINES = bytes.maketrans(b"012345678", b"999999999")


@dataclass(frozen=True)
class Times:
    values: np.ndarray  # NO_TIME where missing or unreadable
    wall: np.ndarray | bool  # read off a clock, with no offset
    dates_only: bool = False  # no value has a time of day


def parse_times(column: pa.Array, lines: np.ndarray, conventions: Conventions, zone: str, name: str = "") -> Times:
    """`zone` is the one whose abbreviations are understood. `name` is the column's, for messages."""
    if pa.types.is_timestamp(column.type):
        return Times(_microseconds(column), column.type.tz is None)
    text = column_text(column).fill_null("")
    if given := conventions.given.get("time_format"):
        return Times(strptime(pc.utf8_trim_whitespace(text), given), not re.search("%[zZ]", given))
    if len(text) and pc.min(pc.binary_length(text)).as_py() >= len("2021-03-04 10:00"):
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                text[:9].cast(kind)  # a column is slow to fail as a whole
                return Times(_microseconds(text.cast(kind)), kind.tz is None)
    return _by_shape(pc.utf8_trim_whitespace(text), lines, conventions, zone, name)


def strptime(text: pa.Array, form: str, prefix: str = "") -> np.ndarray:
    try:
        found = by_duckdb(text, "try_strptime($1 || text, $2)", prefix, form)
    except duckdb.InvalidInputException as error:
        remedy = "Write it as for strptime, such as %d/%m/%Y %H:%M:%S."
        raise UserError(f"“{form}” is not a time format ({str(error).rpartition(': ')[2]}).", remedy) from None
    return _microseconds(found)


def _microseconds(times: pa.Array) -> np.ndarray:
    return times.cast(pa.timestamp("us", times.type.tz), safe=False).cast(pa.int64()).fill_null(NO_TIME).to_numpy()


def join_times(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """Two columns as one. Spreadsheets give a date a midnight or a number, and a time of day a date in 1899."""
    if pa.types.is_duration(clocks.type):
        clocks = clocks.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.time64("us"))
    days, times = (distinct(column, np.empty(0)) for column in (dates, clocks))
    day = pa.array([_day(text.strip()) for text in days.values.to_pylist()], pa.string()).take(days.codes)
    clock = pa.array([_clock(text.strip()) for text in times.values.to_pylist()], pa.string())
    # A time that has its own date knows better than, say, the gaming day beside it.
    whole, clock = matching(clock, r"^\d+[-/.]\w+[-/.]\d+[ T]+\d\d?:|^\d{9}")[times.codes], clock.take(times.codes)
    return pc.if_else(whole, clock, pc.binary_join_element_wise(day, clock, " "))


def _day(text: str) -> str:
    if re.fullmatch(r"\d{5}", text):
        return str(np.datetime64(int(text) + EXCEL_EPOCH, "D"))
    return re.sub(r"(?i)[ T](0?0:00(:00(\.0+)?)?Z?|12:00(:00)? AM)$", "", text)


def _clock(text: str) -> str:
    text = re.sub(r"^(1899-12-3[01]|1900-01-01|1904-01-01|1970-01-01|0 days)[ T]", "", text)
    if re.fullmatch(r"0[.,]\d{3,}|0[.,]\d|\d\.\d+e-\d+", text):  # a share of the day
        milliseconds = round(float(text.replace(",", ".")) * 86_400, 3 if len(text) > 10 else 0) * 1000
        return np.datetime_as_string(np.datetime64(round(milliseconds), "ms"))[11:]
    text = text.zfill(6) if re.fullmatch(r"\d{5}", text) else text  # as a number, 09:30:00 has lost its zero
    return text or "no time"  # a date alone must not pass for midnight


def _by_shape(text: pa.Array, lines: np.ndarray, conventions: Conventions, zone: str, name: str) -> Times:
    def where(row: int) -> str:
        return cell_at(text[row].as_py(), name, lines[row])

    nines = pa.py_buffer(text.buffers()[2].to_pybytes().translate(_NINES)) if len(text) else pa.py_buffer(b"")
    shapes = distinct(pa.StringArray.from_buffers(len(text), text.buffers()[1], nines, offset=text.offset), lines)
    spellings = [_COUNT if re.fullmatch(_COUNT, s) else spelling_of(s) for s in shapes.values.to_pylist()]
    readings = np.full((len(DATE_ORDERS), len(text)), NO_TIME)  # under each order of day, month and year
    wall, timed = np.ones(len(text), bool), False
    for spelling in filter(None, dict.fromkeys(spellings)):
        rows = np.array([one == spelling for one in spellings]).take(shapes.codes)
        part, at = (text, slice(None)) if rows.all() else (text.filter(rows), rows)
        if not isinstance(spelling, Spelling):
            readings[:, at], wall[at] = _from_counts(part)
            timed |= bool((readings[0, at] % DAY)[readings[0, at] != NO_TIME].any())
            continue
        offset = _offset(spelling.zone, zone, conventions, partial(where, int(rows.argmax()))) if spelling.zone else ""
        if offset == "reject":
            continue
        prefix, before = (f"{offset}|{spelling.prefix}", "%z|") if offset else (spelling.prefix, "")
        found = {form: strptime(part, before + form, prefix) for form in dict(spelling.formats).values()}
        for place, (_, form) in enumerate(spelling.formats):
            readings[place, at] = found[form]
        wall[at], timed = "%z" not in before + form, timed or "%M" in form
    values = _in_order(readings, lines, conventions, where)
    if (values == NO_TIME).any() and (ends := matching(text, r"[ T]24:00(:00)?($|[^:.\d])")).any():
        starts = pc.replace_substring(text.filter(ends), "24:00", "00:00")  # strptime has no end of the day
        values[ends] = _by_shape(starts, lines[ends], conventions, zone, name).values
        values[ends & (values != NO_TIME)] += DAY
    return Times(values, wall, not timed and bool((values != NO_TIME).any()))


def _in_order(
    readings: np.ndarray, lines: np.ndarray, conventions: Conventions, where: Callable[[int], str]
) -> np.ndarray:
    """Each row's one reading, or that of the order which the file's other dates show."""
    valid, values = readings != NO_TIME, readings.max(axis=0)
    kinds = valid[0] + 2 * valid[1].view(np.int8) + 4 * valid[2].view(np.int8)
    for kind in set(range(1, 7)) & set(np.flatnonzero(np.bincount(kinds)).tolist()):
        rows = np.flatnonzero(kinds == kind)
        orders = [order for order, fits in zip(DATE_ORDERS, valid[:, rows[0]], strict=True) if fits]
        if not conventions.saw("date_order", orders, partial(where, rows[0]), lines[rows[:ENOUGH_ROWS]].tolist()):
            values[rows] = NO_TIME
    doubtful = (valid & (readings != readings.max(axis=0))).any(axis=0)
    if (certain := ~doubtful & (values != NO_TIME)).any():
        conventions.saw_time(lambda: int(np.median(values[certain])))
    if count := int(doubtful.sum()):
        needed, cell = min(max(count // 100, 2), ENOUGH_ROWS), partial(where, int(doubtful.argmax()))
        order = conventions.decide("date_order", cell, rows=needed)
        values = np.where(doubtful, readings[list(DATE_ORDERS).index(order)], values)
        if conventions.ends is not None:
            near = _near(readings[:, doubtful], conventions.ends.times)
            conventions.require_continuing(order, near, int(np.median(values[doubtful])), cell)
    return values


def _near(readings: np.ndarray, ends: tuple[int, ...]) -> list[str]:
    """The orders that put these rows, but for a few stray ones, close to one of those times."""
    close = np.zeros(readings.shape, bool)
    for end in ends:
        close |= (readings >= end - NEAR_DAYS * DAY) & (readings <= end + NEAR_DAYS * DAY)
    return [order for order, share in zip(DATE_ORDERS, close.mean(axis=1), strict=True) if share >= 0.9]


def _offset(name: str, zone: str, conventions: Conventions, where: Callable[[], str]) -> str:
    """A name such as CST means different things in different countries, so only those of `zone` are understood."""
    known = zones.abbreviations(zone) | dict.fromkeys(("Z", "UTC", "GMT"), "+0000")
    if name in known or not (choices := zones.meanings(name)):
        return known.get(name, "reject")
    choices["reject"] = "Set those rows aside"
    if (answer := conventions.given.get(f"zone:{name}")) not in choices:
        cause = f"In {conventions.name}, {where()} has the zone {name}, which is not a name that {zone} uses."
        raise Question(cause, f"zone:{name}", choices)
    return answer


def _from_counts(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Spreadsheet days, or seconds since 1970 down to nanoseconds: their sizes cannot be confused."""
    counts = pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()
    values = np.full(len(counts), NO_TIME)
    for per_second in (1, 10**3, 10**6, 10**9):
        fits = (counts >= 2e8 * per_second) & (counts < 4.1e9 * per_second)
        values[fits] = np.rint(counts[fits] * (SECOND / per_second))
    serial = (counts >= SERIALS[0]) & (counts < SERIALS[1])
    step = np.where(pc.binary_length(text).to_numpy()[serial] > 15, 1000, SECOND)  # as fine as its digits go
    values[serial] = np.rint((counts[serial] + EXCEL_EPOCH) * DAY / step).astype(np.int64) * step
    values[matching(text, ROUNDED)] = NO_TIME
    return values, serial
