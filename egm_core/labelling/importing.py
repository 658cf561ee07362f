"""Labels from a user's table."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa

from egm_core import wording
from egm_core.errors import UserError
from egm_core.labelling.book import checked_label, checked_labeller
from egm_core.personae.persona import name_key
from egm_core.tables.column_names import words
from egm_core.tables.reading import UserTable

MOST_ROWS = 200_000
_HEADINGS = {
    "session_id": ("session id", "session"),
    "labeller": ("labeller", "labeler", "annotator", "rater", "coder"),
    **{name: (name,) for name in ("label", "transactions", "drawn", "settled")},
}
_MARKS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def labels_in(table: UserTable, name: str, labeller: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The labelled rows by their line, in the columns of `_HEADINGS`, and notes. `labeller` stands in for none."""
    if len(table.frame) > MOST_ROWS:
        raise UserError(f"{name} has {len(table.frame):,} rows, and one import takes {MOST_ROWS:,} labels at most.")
    spoken = {" ".join(words(column)): column for column in reversed(table.written.column_names)}
    found = {field: next((spoken[one] for one in names if one in spoken), None) for field, names in _HEADINGS.items()}
    for field in ("session_id", "label"):
        if found[field] is None:
            raise UserError(f"{name} has no column {field}. Its columns are: {', '.join(table.written.column_names)}.")
    if found["labeller"] is None and labeller is None:
        raise UserError(f"{name} has no column labeller.", "Add one, or say whose these are.", option="--labeller NAME")

    def text(field: str) -> pd.Series:
        if (column := found[field]) is None:
            return pd.Series("", table.frame.index)
        cells = table.written[column].cast(pa.string()).to_pandas().set_axis(table.frame.index).fillna("").str.strip()
        return cells.str.replace(r"^'([=+\-@])", r"\1", regex=True)  # as our own CSV files guard such text

    filled = text("label") != ""
    if not filled.any():
        raise UserError(f"Every label in {name} is empty.")

    def read(field: str, check: Callable[[str], object]) -> pd.Series:
        cells, values = text(field), {}
        if field in ("session_id", "transactions") and found[field]:  # as typed, so that 1,234 is a number
            cells = table.frame[found[field]].astype("str").fillna("").str.strip()
        for line, cell in cells[filled].drop_duplicates().items():
            try:
                values[cell] = check(cell)
            except UserError as error:
                raise UserError(f"Line {line:,} of {name}, {field}: {error.text} Nothing was imported.") from None
        return cells[filled].map(values)

    rows = pd.DataFrame(
        {
            "session_id": read("session_id", _whole),
            "labeller": read("labeller", lambda cell: checked_labeller(cell or labeller or "")),
            "label": read("label", checked_label),
            "transactions": read("transactions", lambda cell: _whole(cell or "0")),
            "drawn": read("drawn", _mark),
            "settled": read("settled", _mark),
        }
    )
    empty = [f"Passed over {wording.count(int((~filled).sum()), 'row')} without a label."] * (not filled.all())
    return _once(rows, name), [*table.notes, *empty]


def _whole(cell: str) -> int:
    if not (digits := cell.removesuffix(".0")).isdecimal() or len(digits) > 15:
        raise UserError(f"“{cell[:40]}” is not a whole number." if cell else "It is empty.")
    return int(digits)


def _mark(cell: str) -> bool:
    if cell.lower() not in _MARKS:
        raise UserError(f"“{cell[:40]}” is neither yes nor no.")
    return _MARKS[cell.lower()]


def _once(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    keys = rows.assign(
        labeller=rows["labeller"].map(name_key).mask(rows["settled"], ""), label=rows["label"].map(name_key)
    ).drop_duplicates(["session_id", "labeller", "label"])
    twice = keys[keys.duplicated(["session_id", "labeller"], keep=False)].sort_values(["session_id", "labeller"])
    if len(twice):
        first, second = sorted(twice.index[:2])
        raise UserError(
            f"Lines {first:,} and {second:,} of {name} give session {rows['session_id'][first]} two labels from "
            f"{rows['labeller'][first]}: “{rows['label'][first]}” and “{rows['label'][second]}”.",
            "Keep one. Nothing was imported.",
        )
    return rows.loc[keys.index]
