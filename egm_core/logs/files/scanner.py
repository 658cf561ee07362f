"""A compiled parser for the commonest block: no quotes, plain numbers, ISO times, and every row whole.

It is about three times as fast as Arrow's. It gives up at the first byte that it does not expect,
and the block then goes to the parsers that know more.
"""

import numpy as np
import pyarrow as pa
from numba import njit

SKIP, ID, NUMBER, WHOLE, WALL_TIME, UTC_TIME = range(6)
_KINDS = {
    pa.dictionary(pa.int32(), pa.string()): ID,
    pa.float64(): NUMBER,
    pa.int64(): WHOLE,
    pa.timestamp("us"): WALL_TIME,
    pa.timestamp("us", "UTC"): UTC_TIME,
}
_NEWLINE, _RETURN, _MINUS, _PLUS, _POINT, _COLON, _ZERO, _SPACE, _T, _Z = b"\n\r-+.:0 TZ"
_SLOTS = 1 << 17  # of a column's hash table, which is never more than half full
_FAILED = -1
_POWERS = 10.0 ** np.arange(16)
_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def scan(data: bytes, rows: int, separator: str, width: int, types: dict[int, pa.DataType]) -> list[pa.Array] | None:
    """The columns at these places, in these types, or None. A missing number is NaN."""
    if not data.endswith(b"\n") or b'"' in data or not set(types.values()) <= _KINDS.keys():
        return None
    kinds, slots = np.zeros((2, width), np.int64)
    for place, kind in types.items():
        kinds[place] = _KINDS[kind]
    is_id, is_value = kinds == ID, kinds > ID
    slots[is_id], slots[is_value] = np.arange(is_id.sum()), np.arange(is_value.sum())
    codes, values = np.empty((is_id.sum(), rows), np.int32), np.empty((is_value.sum(), rows), np.int64)
    spans, counts = np.empty((len(codes), _SLOTS // 2, 2), np.int32), np.zeros(len(codes), np.int64)
    text = np.frombuffer(data, np.uint8)
    if not _scan(text, rows, ord(separator), kinds, slots, codes, values, values.view(np.float64), spans, counts):
        return None

    def column(place: int) -> pa.Array:
        slot = slots[place]
        if kinds[place] != ID:
            return pa.Array.from_buffers(types[place], rows, [None, pa.py_buffer(values[slot])])
        offsets, joined = map(pa.py_buffer, _gather(text, spans[slot, : counts[slot]]))
        names = pa.Array.from_buffers(pa.string(), counts[slot], [None, offsets, joined])
        return pa.DictionaryArray.from_arrays(codes[slot], names, safe=False)

    return [column(place) for place in types]


@njit(cache=True, nogil=True)
def _scan(
    text: np.ndarray, rows: int, separator: int, kinds: np.ndarray, slots: np.ndarray, codes: np.ndarray,
    wholes: np.ndarray, floats: np.ndarray, spans: np.ndarray, counts: np.ndarray,
) -> bool:  # fmt: skip
    """`text` ends in a newline, which stops every loop before the end of the array."""
    table = np.zeros((len(codes), _SLOTS), np.int32)  # a value's code plus one
    at = 0
    for row in range(rows):
        for place in range(len(kinds)):
            kind, slot, start = kinds[place], slots[place], at
            if kind <= ID:
                mixed, byte = 0, _byte(text, at)
                while byte != separator and byte != _NEWLINE and byte != _RETURN:
                    mixed, at = mixed * 31 + byte, at + 1
                    byte = _byte(text, at)
                if kind == ID:
                    cell = (mixed * 0x2545F4914F6CDD1D >> 40) & (_SLOTS - 1)
                    code = table[slot, cell] - 1
                    while code >= 0 and not _same(text, spans[slot, code, 0], spans[slot, code, 1], start, at):
                        cell = (cell + 1) & (_SLOTS - 1)
                        code = table[slot, cell] - 1
                    if code < 0:
                        code = counts[slot]
                        if code == _SLOTS // 2:
                            return False
                        spans[slot, code, 0], spans[slot, code, 1] = start, at
                        table[slot, cell] = counts[slot] = code + 1
                    codes[slot, row] = code
            elif kind == NUMBER:
                at, floats[slot, row] = _number(text, at)
            elif kind == WHOLE:
                at, wholes[slot, row] = _digits(text, at, 0)
                if not 0 < at - start < 19:
                    return False
            else:
                at, wholes[slot, row] = _time(text, at, kind == UTC_TIME)
            if at == _FAILED:
                return False
            last = place == len(kinds) - 1
            if last and _byte(text, at) == _RETURN:
                at += 1
            if _byte(text, at) != (_NEWLINE if last else separator):
                return False
            at += 1
        if at == len(text):
            return row == rows - 1
    return False


@njit(forceinline=True)
def _byte(text: np.ndarray, at: int) -> int:
    # An unsigned index spares the test for a negative one.
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]


@njit(forceinline=True)
def _same(text: np.ndarray, start: int, end: int, other: int, other_end: int) -> bool:
    if end - start != other_end - other:
        return False
    differs = 0
    for step in range(end - start):
        differs |= _byte(text, start + step) ^ _byte(text, other + step)
    return differs == 0


@njit(forceinline=True)
def _digits(text: np.ndarray, at: int, value: int) -> tuple[int, int]:
    while True:
        digit = _byte(text, at) - _ZERO
        if digit < 0 or digit > 9:
            return at, value
        at, value = at + 1, 10 * value + digit


@njit(forceinline=True)
def _number(text: np.ndarray, start: int) -> tuple[int, float]:
    negative = _byte(text, start) == _MINUS
    point, value = _digits(text, start + negative, 0)
    if point == start + negative:
        return (_FAILED if negative else start), np.nan
    end = point
    if _byte(text, point) == _POINT:
        end, value = _digits(text, point + 1, value)
    # Up to 15 digits, both numbers are exact, so their quotient is the nearest float.
    if end - start > 15:
        return _FAILED, np.nan
    return end, (-value if negative else value) / _POWERS[max(end - point - 1, 0)]


@njit(forceinline=True)
def _pair(text: np.ndarray, at: int) -> int:
    """Two digits, or a number too large for any part of a time."""
    tens, ones = _byte(text, at) - _ZERO, _byte(text, at + 1) - _ZERO
    return 10 * tens + ones if 0 <= tens <= 9 and 0 <= ones <= 9 else 100_000


@njit(forceinline=True)
def _time(text: np.ndarray, at: int, has_offset: bool) -> tuple[int, int]:
    """`2021-03-04 10:00:00`, perhaps with a fraction, and with `Z` or `-04:00` if it `has_offset`."""
    if at + 19 >= len(text):
        return _FAILED, 0
    year, month, day = 100 * _pair(text, at) + _pair(text, at + 2), _pair(text, at + 5), _pair(text, at + 8)
    hour, minute, second = _pair(text, at + 11), _pair(text, at + 14), _pair(text, at + 17)
    if not (
        1901 <= year <= 2099  # every fourth of which is a leap year
        and 1 <= month <= 12
        and 1 <= day <= _MONTH_DAYS[month] + (month == 2 and year % 4 == 0)
        and hour < 24 and minute < 60 and second < 60
        and _byte(text, at + 4) == _MINUS and _byte(text, at + 7) == _MINUS
        and (_byte(text, at + 10) == _SPACE or _byte(text, at + 10) == _T)
        and _byte(text, at + 13) == _COLON and _byte(text, at + 16) == _COLON
    ):  # fmt: skip
        return _FAILED, 0
    # Counted from March, a year ends with its leap day.
    days = 1461 * (year - (month < 3)) // 4 + (153 * ((month + 9) % 12) + 2) // 5 + day - 719_484
    seconds, fraction, at = ((days * 24 + hour) * 60 + minute) * 60 + second, 0, at + 19
    if _byte(text, at) == _POINT:
        end, fraction = _digits(text, at + 1, 0)
        if not 1 < end - at <= 7:
            return _FAILED, 0
        fraction, at = fraction * int(_POWERS[7 - (end - at)]), end
    if has_offset and _byte(text, at) == _Z:
        at += 1
    elif has_offset:
        sign = 1 if _byte(text, at) == _PLUS else -1 if _byte(text, at) == _MINUS else 0
        if not sign or at + 6 >= len(text) or _byte(text, at + 3) != _COLON:
            return _FAILED, 0
        hour, minute = _pair(text, at + 1), _pair(text, at + 4)
        if hour > 19 or minute > 59:
            return _FAILED, 0
        seconds, at = seconds - sign * (hour * 60 + minute) * 60, at + 6
    return at, seconds * 1_000_000 + fraction


@njit(cache=True, nogil=True)
def _gather(text: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These stretches of text end to end, and where each starts."""
    offsets = np.zeros(len(spans) + 1, np.int32)
    for code in range(len(spans)):
        offsets[code + 1] = offsets[code] + spans[code, 1] - spans[code, 0]
    joined = np.empty(offsets[-1], np.uint8)
    for code in range(len(spans)):
        for step in range(offsets[code + 1] - offsets[code]):
            joined[offsets[code] + step] = text[spans[code, 0] + step]
    return offsets, joined
