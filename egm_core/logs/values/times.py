"""Columns of times in any usual spelling, as microseconds since 1970."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.logs.files.cells import column_text
from egm_core.logs.values.conventions import Conventions
from egm_core.logs.values.dates import EXCEL_EPOCH, SERIALS, read_date, read_suffix
from egm_core.logs.values.distinct import Distinct, matching, used

SECOND, DAY = 10**6, 86_400 * 10**6
NO_TIME = np.iinfo(np.int64).min  # as NumPy stores NaT
WALL, UTC = pa.timestamp("us"), pa.timestamp("us", "UTC")

_WRITTEN = (
    r"^\s*(?P<date>.*?\d.*?)[\sT,_:-]+(?P<hour>\d\d?)[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?\s*(?P<suffix>\D.*|\d{4})?$"
)
# Times of day without colons: 20210304T153207, 4.3.2021 15.32.07.
_COLONLESS = [
    (r"^((?:19|20)\d{6})[T _-]?(\d\d)(\d\d)(\d\d)([.,Z+-].*)?$", r"\1 \2:\3:\4\5"),
    (r"^((?:19|20)\d{6})[T _-]?(\d\d)(\d\d)$", r"\1 \2:\3"),
    (r"^([^:]{6,}[ T])(\d\d?)[.-]?(\d\d)[.-]?(\d\d)([.,]\d+)?( ?[AP]M|Z)?$", r"\1\2:\3:\4\5\6"),
    (r"^([^:]{6,}[ T])(\d\d?)\.(\d\d)( ?[AP]M)?$", r"\1\2:\3\4"),
]
_NUMBER = r"^\d+([.,]\d+)?([eE]\+?\d\d?)?$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(?P<offset>Z|[-+]\d\d(:?\d\d)?)?")


@dataclass(frozen=True)
class Times:
    values: np.ndarray  # NO_TIME where missing or unreadable
    wall: np.ndarray | bool  # read off a clock, with no offset
    dates_only: bool = False  # no value has a time of day


def iso_type(text: str) -> pa.DataType | None:
    """The type as which Arrow reads times written like this one, if it does."""
    found = _ISO.fullmatch(text)
    return None if found is None else UTC if found["offset"] else WALL


def parse_times(column: pa.Array, lines: np.ndarray, conventions: Conventions, zone: str) -> Times:
    if pa.types.is_timestamp(column.type):
        micro = column.cast(pa.timestamp("us", column.type.tz), safe=False).cast(pa.int64())
        return Times(micro.fill_null(NO_TIME).to_numpy(), column.type.tz is None)
    if pa.types.is_integer(column.type) and all(
        10**9 <= (end or 0) < 4e9 for end in pc.min_max(column).as_py().values()
    ):
        return Times(pc.multiply(column.cast(pa.int64()), SECOND).fill_null(NO_TIME).to_numpy(), False)
    found = used(column, lines)
    text = pc.utf8_trim_whitespace(found.values)
    if len(text) and (kind := iso_type(text[0].as_py())) and pc.min(pc.binary_length(text)).as_py() >= 16:
        with suppress(pa.ArrowInvalid):
            return Times(text.cast(kind).cast(pa.int64()).to_numpy()[found.codes], kind == WALL)
    times = _read(Distinct(text, found.codes, lines), conventions, zone)
    return Times(times.values[found.codes], np.asarray(times.wall)[found.codes], times.dates_only)


def join_times(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """Two columns as one. Spreadsheets give a date a midnight, and a time of day a date in 1899."""
    day = pc.replace_substring_regex(_text(dates), r"(?i)[ T](0?0:00(:00(\.0+)?)?Z?|12:00(:00)? AM)$", "")
    if pa.types.is_duration(clocks.type):
        clocks = clocks.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.time64("us"))
    found = used(clocks, np.arange(len(clocks)))
    clock = pa.array([_clock(text.strip()) for text in found.values.to_pylist()], pa.string()).take(found.codes)
    # A time that has its own date knows better than, say, the gaming day beside it.
    whole = pc.match_substring_regex(clock, r"^\d+[-/.]\w+[-/.]\d+[ T]+\d\d?:|^\d{9}")
    return pc.if_else(whole, clock, pc.binary_join_element_wise(day, clock, " "))


def _text(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(column_text(column).fill_null(""))


def _clock(text: str) -> str:
    text = re.sub(r"^(1899-12-3[01]|1900-01-01|1904-01-01|1970-01-01|0 days)[ T]", "", text)
    if re.fullmatch(r"0[.,]\d{3,}|0[.,]\d|\d\.\d+e-\d+", text):  # a share of the day
        milliseconds = round(float(text.replace(",", ".")) * 86_400, 3 if len(text) > 10 else 0) * 1000
        return np.datetime_as_string(np.datetime64(round(milliseconds), "ms"))[11:]
    return text or "no time"  # a date alone must not pass for midnight


def _read(found: Distinct, conventions: Conventions, zone: str) -> Times:
    text = found.values
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    if not matching(text, r"\d[:h]\d").all():
        for pattern, replacement in _COLONLESS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    counted = matching(text, _NUMBER) & ~matching(text, r"^(19|20)\d{6}$")
    timed = matching(text, r"\d[:h]\d")
    parts = pc.extract_regex(pc.if_else(timed, text, pc.binary_join_element_wise(text, " 0:00", "")), _WRITTEN)
    written = parts.is_valid().to_numpy(zero_copy_only=False) & ~counted

    def number(name: str) -> np.ndarray:
        digits = parts.field(name)
        if name == "fraction":
            digits = pc.utf8_slice_codeunits(pc.utf8_rpad(digits, 6, "0"), 0, 6)
        return pc.utf8_lpad(digits, 1, "0").cast(pa.int64()).fill_null(0).to_numpy()

    suffixes = used(parts.field("suffix"), found.lines)
    meanings = [read_suffix(suffix, zone) for suffix in suffixes.values.to_pylist()]
    halves, offsets, years = zip(*[meaning or ("", None, "") for meaning in meanings], ("", None, ""), strict=True)
    half = np.array(halves)[suffixes.codes]
    hour, minute, second = number("hour"), number("minute"), number("second")
    written &= np.array([meaning is not None for meaning in meanings], bool)[suffixes.codes]
    written &= (
        (minute < 60) & (second < 61) & np.where(half == "", hour * 3600 + minute * 60 + second <= 86_400, hour <= 12)
    )
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "P"))
    dates = parts.field("date")
    if any(years):
        dates = pc.binary_join_element_wise(dates, pa.array(years).take(suffixes.codes), " ")
    days = _days(pc.if_else(written, dates, ""), found, conventions)
    seconds = hour * 3600 + minute * 60 + second - np.array([offset or 0 for offset in offsets])[suffixes.codes]
    values = np.where(days == NO_TIME, NO_TIME, days * DAY + seconds * SECOND + number("fraction"))
    wall = np.array([offset is None for offset in offsets])[suffixes.codes]
    if counted.any():
        values[counted], wall[counted] = _from_counts(text.filter(counted))
    read = values != NO_TIME
    return Times(values, wall, bool(read.any() and (wall & ~timed & (values % DAY == 0))[read].all()))


def _days(texts: pa.Array, found: Distinct, conventions: Conventions) -> np.ndarray:
    dates = used(texts, found.lines)
    days = np.full(len(dates.values), NO_TIME)
    doubtful = []
    for place, text in enumerate(dates.values.to_pylist()):
        readings = read_date(text)

        def where(place: int = place) -> str:
            return found.where(int(np.argmax(dates.codes == place)))()

        # 05/05/2021 tells nothing, and is the same date either way.
        telling = len(readings) == 1 or (len(readings) == 2 and re.fullmatch(r"\d\d-\d\d?-\d\d", text) is not None)
        if not readings or (telling and not conventions.saw("date_order", readings, where)):
            continue
        if len(set(readings.values())) == 1:
            days[place] = next(iter(readings.values()))
        else:
            doubtful.append((place, readings, where, "dmy" if "." in text else None))  # 3.4.2021 is always 3 April
    for place, readings, where, usual in doubtful:
        days[place] = readings.get(conventions.decide("date_order", where, usual), NO_TIME)
    return days[dates.codes]


def _from_counts(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Spreadsheet days, or seconds since 1970 down to nanoseconds: their sizes cannot be confused."""
    counts = pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()
    values = np.full(len(counts), NO_TIME)
    for per_second in (1, 10**3, 10**6, 10**9):
        fits = (counts >= 2e8 * per_second) & (counts < 4.1e9 * per_second)
        values[fits] = np.rint(counts[fits] * (SECOND / per_second))
    serial = (counts >= SERIALS.start) & (counts < SERIALS.stop)
    step = np.where(pc.binary_length(text).to_numpy()[serial] > 15, 1000, SECOND)  # as fine as its digits go
    values[serial] = np.rint((counts[serial] + EXCEL_EPOCH) * DAY / step).astype(np.int64) * step
    return values, serial
