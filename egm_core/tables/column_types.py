"""What a column of a user's table holds. Clustering, prototypes and risk models all ask here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from egm_core.tables import column_names

MOST_CATEGORIES = 50  # text with more different values is taken for names or notes
LEAST_FOR_A_COUNTER = 10
MOST_STRAY = 0.2  # of the filled cells. With more that are no numbers, a column is text
_NUMBER = r"[\s$€£(+−-]*[.,]?\d[\d\s.,']*([eE][+-]?\d+)?[\s$€£%)]*"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
_DATE = rf"(?i)({_DAY})([T, ]+\d\d?[:.]\d\d.*)?"

Kind = Literal["id", "number", "category", "date", "text", "constant"]


@dataclass(frozen=True)
class ColumnType:
    kind: Kind
    reason: str  # completes "it is ..."
    demographic: bool  # it says who someone is, whichever its kind


def type_of(column: pd.Series) -> ColumnType:
    """The type that the column's name and its values show together."""
    name = str(column.name)
    return ColumnType(*_kind(name, column.dropna()), column_names.is_demographic(name))


def holds_numbers(column: pd.Series) -> bool:
    """Whether every cell was read as a number. It may still be an id or a code."""
    return pd.api.types.is_any_real_numeric_dtype(column.dtype)


def stray_cells(column: pd.Series) -> pd.Series:
    """The few cells that spoil a column of numbers. One slip must not quietly turn a measurement into text."""
    filled = column.dropna()
    if holds_numbers(filled):
        return filled[np.isinf(filled.astype(float))]
    if pd.api.types.infer_dtype(filled) != "string" or _are_dates(filled):
        return filled[:0]
    stray = filled[~filled.str.fullmatch(_NUMBER)]
    return stray if len(stray) <= MOST_STRAY * len(filled) else filled[:0]


def _kind(name: str, filled: pd.Series) -> tuple[Kind, str]:
    if filled.empty:
        return "constant", "empty"
    if not pd.api.types.is_scalar(filled.iloc[0]):
        return "text", "lists or records"
    different = filled.nunique()
    if different == 1 and len(filled) > 1:
        return "constant", "constant"
    if holds_numbers(filled):
        return _kind_of_numbers(name, filled.to_numpy(float))
    if _are_dates(filled):
        return "date", "a date or time"
    if column_names.is_id(name):
        return "id", "an id, by its name"
    if len(stray_cells(filled)) and not column_names.is_code(name):
        return "number", "numbers"
    if different == len(filled):
        return "text", "different in every row"
    if different > MOST_CATEGORIES:
        return "text", f"text with over {MOST_CATEGORIES} different values"
    return "category", "categories"


def _kind_of_numbers(name: str, numbers: np.ndarray) -> tuple[Kind, str]:
    if column_names.is_moment(name) and numbers.min() > 10_000:  # 20240131, a spreadsheet's days or Unix time
        return "date", "a date or time"
    if (numbers != np.round(numbers)).any():
        return "number", "numbers"
    if column_names.is_label(name):
        return "category", "a label, by its name"
    if column_names.is_id(name):
        return "id", "an id, by its name"
    if column_names.is_code(name):
        return "category", "a code, by its name"
    if len(numbers) >= LEAST_FOR_A_COUNTER and np.isfinite(numbers).all() and (np.diff(np.sort(numbers)) == 1).all():
        return "id", "a row number"
    return "number", "numbers"


def _are_dates(filled: pd.Series) -> bool:
    held = pd.api.types.infer_dtype(filled)
    if held == "string":
        return bool(filled[:1_000].str.fullmatch(_DATE).mean() >= 1 - MOST_STRAY)
    return held in ("datetime64", "datetime", "date", "time")
