"""Which columns of a user's table are numbers, which are nominal, and which are neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.clustering.columns import named, no_measurement
from egm_core.errors import UserError

MOST_VALUES = 50  # text with more different values is taken for names, dates or notes
MOST_COLUMNS = 200
_ID_NAME = re.compile(r"(?i:(^|[^a-z])id)$|[a-z]I[Dd]$")
_NUMBER = r"\s*[-+]?\$?[\d.,]*\d([eE][-+]?\d+)?%?\s*"


@dataclass(frozen=True)
class Columns:
    numeric: list[str]
    nominal: list[str]
    left_out: dict[str, str]  # name -> reason
    spoilt: list[str]  # those left out for a cell that is no number

    @property
    def used(self) -> list[str]:
        return [*self.numeric, *self.nominal]

    def check(self) -> None:
        """Refuse a choice that cannot be searched, or that would quietly lack a column of numbers."""
        for name in self.spoilt:
            raise UserError(
                f"The column {name} holds {self.left_out[name]}. "
                "Correct or empty that cell, leave the column out, or mark it as nominal."
            )
        if not self.used:
            reasons = "; ".join(f"{name} is {reason}" for name, reason in list(self.left_out.items())[:12])
            raise UserError(f"No column is left to compare records on: {reasons}. Name the columns to use.")
        if len(self.used) > MOST_COLUMNS:
            raise UserError(f"Prototypes can use {MOST_COLUMNS} columns at most, not {len(self.used):,}. Choose some.")


def sort_columns(
    table: pd.DataFrame, columns: Sequence[str] = (), nominal: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Columns:
    """Text is nominal, and so is any column in `nominal`. What looks like an id stays out unless it is named."""
    asked, declared, excluded = (named(table, names) for names in (columns, nominal, exclude))
    found = Columns([], [], {}, [])
    for name in table.columns:
        values, wanted = table[name], name in asked or name in declared
        is_number = holds_numbers(values) and name not in declared
        if name in excluded or (asked and not wanted):
            found.left_out[name] = "excluded" if name in excluded else "not chosen"
        elif name not in declared and (stray := _stray_value(name, values)):
            found.left_out[name] = stray
            found.spoilt.append(name)
        elif reason := _unusable(values) or (not wanted and _no_feature(name, values, is_number)):
            found.left_out[name] = reason
        else:
            (found.numeric if is_number else found.nominal).append(name)
    return found


def holds_numbers(values: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(values.dtype)


def _unusable(values: pd.Series) -> str | None:
    first = values.dropna().iloc[:1].tolist()
    if not first:
        return "empty"
    if not pd.api.types.is_scalar(first[0]):
        return "lists or records"
    return "constant" if values.nunique() == 1 else None


def _no_feature(name: str, values: pd.Series, is_number: bool) -> str | None:
    if is_number:
        return no_measurement(name, values)
    if _ID_NAME.search(name):
        return "an id, by its name"
    if pd.api.types.is_datetime64_any_dtype(values.dtype):
        return "a date or time"
    if values.nunique() == values.count():
        return "different in every row"
    return f"text with over {MOST_VALUES} different values" if values.nunique() > MOST_VALUES else None


def _stray_value(name: str, values: pd.Series) -> str | None:
    """One bad cell must not turn a column of numbers into text, or squash its other values to nothing."""
    if holds_numbers(values):
        stray = values[np.isinf(values.astype(float))]
    elif pd.api.types.infer_dtype(values) == "string" and not _ID_NAME.search(name):
        distinct = values.dropna().drop_duplicates()
        stray = distinct[~distinct.str.fullmatch(_NUMBER)]
        if len(stray) * 5 > len(distinct):
            return None
    else:
        return None
    return f"numbers, but row {stray.index[0]} (from 0) has “{stray.iloc[0]}”" if len(stray) else None
