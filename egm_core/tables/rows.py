"""Which rows of a table are records. A name such as “Sum” proves nothing: a total is known by adding up."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import Question
from egm_core.logs.files.header import holds_no_record
from egm_core.logs.values.distinct import matching
from egm_core.logs.values.numbers import read_number
from egm_core.tables.column_types import holds_numbers

ANSWERS = {"drop": "It sums up other rows: leave it out", "keep": "It is a record like the others"}
ROUNDING = 0.005  # how far a printed total may be from the sum of the printed rows, as a share
_MEAN = "average|avg|mean"
_TOTAL = (
    rf"(?i)^\W*((grand|sub|report|overall)[ -]?)?(totals?|sum|summe|gesamt|totaal|totale|totalt|{_MEAN})"
    r"(\W*$|\s*[:(]| (for|of|rows|all)\b)|^\S.* (sub)?total\s*$"
)
_EMPTY = r"^\s*$"

Row = Mapping[str, str]
Verdict = Literal["empty", "no record", "record", "record named like a total"]


def doubtful_rows(written: pa.Table) -> dict[int, Row]:
    """The rows of text that may be no record, by their place."""
    first, second = (written.column(place).combine_chunks() for place in (0, min(1, written.num_columns - 1)))
    blank, labelled = matching(first, _EMPTY), matching(first, _TOTAL) | matching(second, _TOTAL)
    marked = labelled & (labelled.mean() < 2 / 3)  # in more rows than that, the word is a category
    marked |= matching(first, rf"^```|^[-= ]{{3,}}$|^{re.escape(written.column_names[0])}$")
    empty = np.all([matching(column.combine_chunks(), _EMPTY) for column in written.filter(blank).columns], axis=0)
    marked[np.flatnonzero(blank)[empty]] = True
    last = np.flatnonzero(~marked & ~labelled)[-3:]
    for place, row in zip(last, written.take(last).to_pylist(), strict=True):
        marked[place] = holds_no_record(list(row.values()), list(row)) or (blank[place] and place == last[-1])
    return dict(zip(np.flatnonzero(marked).tolist(), written.filter(marked).to_pylist(), strict=True))


def judge(rows: Mapping[int, Row], records: pd.DataFrame, answer: str | None) -> Iterator[Verdict]:
    """What each of these rows is, given by its line, beside the sure `records`."""
    sums, since = _Sums(records), 0
    for line, row in rows.items():
        filled = [cell.strip() for cell in row.values() if cell.strip()]
        label = next((cell for cell in filled[:2] if re.search(_TOTAL, cell)), "")
        # A row with every cell filled, some with digits, is no footer, whatever its first words are.
        full = len(filled) == len(row) and filled != list(row) and any(cell[-1].isdigit() for cell in filled[1:])
        footer = not label and not full and holds_no_record(list(row.values()), list(row))
        if not filled:
            yield "empty"
        elif footer or sums.explain(row, label, since, line):
            since = line
            yield "no record"
        elif not label:
            yield "record"
        elif sums.is_usual(row) or answer == "keep":
            yield "record named like a total"
        elif answer == "drop":
            yield "no record"
        else:  # a total of other rows than these, as under a filter, would be the most extreme record of all
            cause = f"Line {line:,}, “{label[:40]}”, looks like a total, but the other rows do not add up to it."
            raise Question(cause, "totals", ANSWERS)


class _Sums:
    """The running totals of a table's columns of numbers."""

    def __init__(self, records: pd.DataFrame) -> None:
        numbers = records[[name for name in records if holds_numbers(records[name])]].astype(float)
        self.lines, self.largest = records.index, numbers.abs().max().to_dict()
        self.always_filled = records.columns[records.notna().all()]
        self.totals = {name: np.append(0, np.nancumsum(numbers[name])) for name in numbers}
        self.counts = {name: np.append(0, numbers[name].notna().cumsum()) for name in numbers}

    def explain(self, row: Row, label: str, since: int, line: int) -> bool:
        """Whether the row sums up the records above it, those after line `since`, or all of them."""
        cells, means = self._numbers(row), re.search(_MEAN, label.lower())
        if label and not cells:
            return self._lacks_cells(row)
        start, end = self.lines.searchsorted([since, line])
        for first, last in ((start, end), (0, end), (0, len(self.lines))):
            fits = []
            for name, readings in cells.items():
                total, count = (running[name][last] - running[name][first] for running in (self.totals, self.counts))
                if total:
                    fits.append(np.isclose(readings, total / count if means else total, ROUNDING, 0).any())
            if fits and (2 * sum(fits) >= len(fits) if label else all(fits) and last - first > 2):
                return True
        return False

    def is_usual(self, row: Row) -> bool:
        sizes = {name: min(map(abs, readings)) for name, readings in self._numbers(row).items()}
        return not self._lacks_cells(row) and all(size <= 2 * self.largest[name] for name, size in sizes.items())

    def _numbers(self, row: Row) -> dict[str, list[float]]:
        """Each number of the row, under either decimal mark."""
        readings = {name: list(read_number(row[name])[0].values()) for name in self.totals}
        return {name: found for name, found in readings.items() if not np.isnan(found).all()}

    def _lacks_cells(self, row: Row) -> bool:
        return not all(row[name].strip() for name in self.always_filled)
