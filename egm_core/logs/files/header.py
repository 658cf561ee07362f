"""Finding a table's header among titles and notes, and telling its rows from what surrounds them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from egm_core.logs import names

SEARCHED_ROWS = 200
_VALUE = re.compile(r"[-+−($€£\s]*[.,]?\d[\d.,:/\sTZ+\-]*(e[-+]?\d+|[AP]M|[)$€£%])?", re.IGNORECASE)
_TOTAL = re.compile(
    r"\W*((grand|sub|report)[ -]?)?(totals?|sum|summe|gesamt|totaal|totale|totalt)(\W*$|\s*[:(]| (for|of|rows|all)\b)",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[]\D*[)\]]|[-$€£%]|USD|CAD|AUD|NZD|EUR|GBP|cents|dollars|count|s|sec|seconds|min|h|kg|c?m")
_FOOTER = re.compile(
    r"```|#\s|[-=_*+| ]+$|\W*(end of|generated|printed|exported|report (run|generated)|page \d)"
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
        labels = set(row) - {"", *_values(row)}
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
    below = [cell for cell in rows[best + 1] if cell] if best + 1 < len(rows) else []
    has_units = any(len(cell) > 1 or not cell.isalpha() for cell in below) and all(map(_UNIT.fullmatch, below))
    return Header(_unique(trimmed(rows[best])), best + 1 + has_units)


def holds_no_record(row: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row is empty, a total, a footer, or the header again."""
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


def _values(row: Sequence[str]) -> list[str]:
    """The cells that are numbers or times, unless they name columns: 0, 1, 2 or 2019, 2020."""
    values = [cell for cell in row if _VALUE.fullmatch(cell)]
    if values and re.fullmatch(r"[01]|(19|20)\d\d", values[0]):
        counted = values == [str(int(values[0]) + step) for step in range(len(values))]
        return [] if counted and (len(values) > 1 or len(values[0]) == 4) else values
    return values


def _is_data(row: Sequence[str]) -> bool:
    values = _values(row)
    return bool(values) and (2 * len(values) >= sum(map(bool, row)) or any(":" in cell for cell in values))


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
