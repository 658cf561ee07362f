"""The cells of a table as numbers and times, by the rules for a log's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.errors import Question, UserError
from egm_core.logs.values import zones
from egm_core.logs.values.conventions import MARKS, Conventions
from egm_core.logs.values.distinct import matching
from egm_core.logs.values.ids import parse_ids
from egm_core.logs.values.numbers import Numbers, parse_numbers
from egm_core.logs.values.times import NO_TIME, parse_times
from egm_core.tables.column_names import is_id

Answers = Mapping[str, str] | None
FIRST_LOOK = 100  # cells, which spare reading every name in a long table as a number
_CODE = r"^\s*(0\d+|\d{16,})\s*$"  # digits that a number would not keep
_PERCENT = r"\s*%\s*$"
_PLAINLY = "Write its numbers in one plain way."


def typed_frame(name: str, written: pa.Table, lines: np.ndarray, separator: str, decimal: str | None) -> pd.DataFrame:
    """Each column as numbers if all its cells are, and otherwise as it is stored or as tidy text."""
    columns = {column: written[column].combine_chunks() for column in written.column_names}
    texts = {column: cells for column, cells in columns.items() if cells.type == pa.string()}
    numbers = _number_columns(name, texts, lines, separator, decimal)
    for column, cells in columns.items():
        if column in texts:
            columns[column] = numbers[column] if column in numbers else _text(column, cells, lines)
        elif pa.types.is_decimal(cells.type):
            columns[column] = cells.cast(pa.float64())
    return pa.table(columns).to_pandas().set_axis(lines)


def as_numbers(column: pd.Series) -> pd.Series:
    """A column as floats, with NaN where unreadable. Messages take its index for line numbers."""
    numbers = _parsed(_array(column), _lines(column), Conventions(f"column “{column.name}”", {}))
    return pd.Series(numbers.values, column.index, name=column.name, copy=True)


def as_times(
    column: pd.Series, time_zone: str = "UTC", date_order: str | None = None, answers: Answers = None
) -> pd.Series:
    """A column as UTC times, with NaT where unreadable. A time that clocks showed twice is taken as the first."""
    conventions = Conventions(f"column “{column.name}”", {**(answers or {}), "date_order": date_order})
    times = parse_times(_array(column), _lines(column), conventions, time_zone)
    conventions.check(final=True)
    first, second = (offset * times.wall for offset in zones.offsets(times.values, time_zone))
    values = np.where((times.values == NO_TIME) | (first < second), NO_TIME, times.values - first)
    return pd.Series(values.view("datetime64[us]"), column.index, name=column.name).dt.tz_localize("UTC")


def _text(name: str, cells: pa.Array, lines: np.ndarray) -> pa.Array:
    """A spreadsheet's #DIV/0! is an empty cell among words or ids. Among measurements it stays, to be refused."""
    tidy = parse_ids(cells, lines)[0].dictionary_decode()
    errors = matching(cells.fill_null(""), r"^\s*#") & tidy.is_null().to_numpy(zero_copy_only=False)
    if errors.any() and not is_id(name) and not matching(tidy.drop_null(), r"\pL{2}|^\pL").any():
        return pc.if_else(errors, cells, tidy)
    return tidy


def _number_columns(
    name: str, texts: dict[str, pa.Array], lines: np.ndarray, separator: str, decimal: str | None
) -> dict[str, pa.Array]:
    """Those columns that hold numbers. They settle the decimal mark together."""
    numeric, shown = {}, set()
    for column, cells in texts.items():
        if (percent := matching(cells.fill_null(""), _PERCENT)).any():
            if matching(cells.filter(~percent).fill_null(""), r"\d").any():  # is 0.5 beside 40% a half, or 0.5%?
                continue
            cells = pc.replace_substring_regex(cells, _PERCENT, "")
        trial = Conventions(name, {}, lenient=True)
        readable = all(parse_numbers(cells[:end], lines[:end], trial).unreadable is None for end in (FIRST_LOOK, None))
        if readable and not matching(cells.fill_null(""), _CODE).any():
            numeric[column] = cells
            shown.add(trial.possible("decimal"))
    marks = [mark for mark in shown if mark is not None]
    # With commas between the cells, or in JSON, a point is a decimal point.
    usual = next(iter(marks[0])) if len(marks) == 1 and marks[0] else "." if not marks and separator in "," else None
    for column, cells in numeric.items():
        given = {"decimal": MARKS.get(decimal or "")}
        conventions = Conventions(f"“{column}” of {name}", given, usual={"decimal": usual} if usual else None)
        found = _parsed(cells, lines, conventions, may_ask=True)
        if found.unreadable is not None:
            line = lines[found.unreadable][0]
            raise UserError(f"In “{column}” of {name}, line {line:,} does not fit a decimal {decimal}.", _PLAINLY)
        whole = ((np.abs(found.values) < 2**53) & (found.values == np.floor(found.values))).all()
        numeric[column] = pa.array(found.values.astype(np.int64) if whole else found.values)
    return numeric


def _parsed(cells: pa.Array, lines: np.ndarray, conventions: Conventions, may_ask: bool = False) -> Numbers:
    """Of a log's questions about numbers, a table has only that of the decimal mark."""
    try:
        numbers = parse_numbers(cells, lines, conventions)
        conventions.check(final=True)
    except Question as question:
        if may_ask and question.key == "decimal":
            raise Question(question.text, question.key, question.choices) from None
        raise UserError(question.text, _PLAINLY) from None
    return numbers


def _array(column: pd.Series) -> pa.Array:
    array = pa.array(column.astype("str") if column.dtype == object else column, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _lines(column: pd.Series) -> np.ndarray:
    return column.index.to_numpy() if pd.api.types.is_integer_dtype(column.index) else np.arange(1, len(column) + 1)
