"""Finding a table's header among titles and notes, and telling its rows from what surrounds them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from egm_core.logs import names

SEARCHED_ROWS = 200
_VALUE = re.compile(r"[-+−($€£\s]*[.,]?\d[\d.,:/\sTZ+\-]*(e[-+]?\d+|[AP]M|[)$€£%])?", re.IGNORECASE)
_TOTAL = re.compile(r"\W*((grand|sub|report)[ -]?)?(totals?|sum|summe|gesamt|totaal|totale|totalt)\b", re.IGNORECASE)
_FOOTER = re.compile(
    r"```|#|[-=_*+| ]+$|\W*(end of|generated|printed|exported|report (run|generated)|page \d)"
    r"|\W*[\d,.]+ (rows?|records?)\b|\W*(rows?|records?)( count)?\s*:",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    rows: int  # how many rows come before the data
    found: bool = True


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """The header is the fullest row of labels above the first row of values. `rows` has some text."""
    rows = [[_label(cell) for cell in row] for row in rows[:SEARCHED_ROWS]]
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_low([count for count in filled if count][-20:])
    best, best_score = filled.index(max(filled)), (0, 0)
    for number, row in enumerate(rows):
        labels = {cell for cell in row if cell and not _VALUE.fullmatch(cell)}
        if 2 * filled[number] <= usual:
            continue
        has_values = len(labels) < len(set(row) - {""})
        if has_values and filled[number] >= usual and best_score[1] >= usual:
            break
        known = 0 if has_values else len({names.field_of(cell) for cell in labels} - {None})
        unnamed_index = not row[0] and all(row[1:])  # as pandas and R write one
        score = (known if known > 2 else 0, len(labels) + unnamed_index)
        if score > best_score:
            best, best_score = number, score
    if _is_data(rows[best]):
        first = next(number for number, row in enumerate(rows) if _is_data(row) and 2 * filled[number] > usual)
        return Header(_unique([""] * max(len(trimmed(row)) for row in rows[first:])), first, found=False)
    return Header(_unique(trimmed(rows[best])), best + 1)


def is_furniture(row: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row that gives no record never was one: it is empty, a total, a footer, or the header again."""
    filled = [cell for cell in map(_label, row) if cell]
    return (
        not filled
        or any(_TOTAL.match(cell) for cell in filled[:2])
        or (len(filled) <= 2 and _FOOTER.match(filled[0]) is not None)
        or all(set(cell) <= set("-=") for cell in filled)
        or _unique(trimmed([_label(cell) for cell in row])) == tuple(header)
    )


def trimmed(row: Sequence[str]) -> Sequence[str]:
    """A row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def _label(cell: str) -> str:
    return " ".join(cell.replace("\ufeff", "").replace("\0", "").split())


def _is_data(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    values = [cell for cell in cells if _VALUE.fullmatch(cell)]
    if values and all(re.fullmatch(r"\d+", cell) for cell in values):
        # Columns may be numbered, or named after years.
        counted = [int(cell) - int(values[0]) for cell in values] == list(range(len(values)))
        return len(values) == len(cells) and not counted
    return bool(values) and (2 * len(values) >= len(cells) or any(":" in cell for cell in values))


def _unique(labels: Sequence[str]) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    unique = []
    for number, label in enumerate(labels, 1):
        name = label = label or f"Column {number}"
        while name in unique:
            seen[label] += 1
            name = f"{label} ({seen[label] + 1})"
        unique.append(name)
    return tuple(unique)
