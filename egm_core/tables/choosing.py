"""The columns on which the rows of a table are compared, for clusters and for prototypes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from egm_core.errors import UserError
from egm_core.tables.column_types import holds_numbers, stray_cells, type_of
from egm_core.tables.columns import all_named

_UNUSABLE = ("empty", "lists or records")


@dataclass(frozen=True)
class Choice:
    numeric: list[str] = field(default_factory=list)
    nominal: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    refused: list[UserError] = field(default_factory=list)

    @property
    def used(self) -> list[str]:
        return [*self.numeric, *self.nominal]

    def check(self, notes: Sequence[str] = ()) -> None:
        """Refuse a choice that is empty, or that quietly lacks a column. The table's `notes` may explain it."""
        if self.refused:
            raise self.refused[0]
        if not self.used:
            reasons = "; ".join(f"{name} is {reason}" for name, reason in list(self.left_out.items())[:12])
            cause = " ".join([f"No column is left to compare rows on: {reasons}.", *notes])
            raise UserError(cause, "Name the columns to use.")


def choose_columns(
    table: pd.DataFrame,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    nominal: Sequence[str] | None = None,
) -> Choice:
    """Measurements are used, and the `columns` that are asked for whatever they look like.

    A method that can use categories gives `nominal`: the columns to take as such, beside those of words.
    Messages take the table's index for line numbers.
    """
    asked, excluded, declared = (all_named(table, names) for names in (columns, exclude, nominal or ()))
    choice = Choice()
    for name in table.columns:
        column, wanted = table[name], name in asked | declared
        if name in excluded or (asked and not wanted):
            choice.left_out[name] = "excluded" if name in excluded else "not chosen"
            continue
        found, numeric = type_of(column), holds_numbers(column) and name not in declared
        if name not in declared and (wanted or found.kind == "number") and len(stray := stray_cells(column)):
            reason = f"numbers, but line {stray.index[0]:,} has “{str(stray.iloc[0])[:40]}”"
            remedy = "Correct or empty that cell, or leave the column out."
            choice.left_out[name] = reason
            choice.refused.append(UserError(f"The column {name} holds {reason}.", remedy))
        elif found.reason in _UNUSABLE or (not wanted and found.kind != ("number" if numeric else "category")):
            choice.left_out[name] = found.reason
        elif nominal is not None and not numeric:
            choice.nominal.append(name)
        elif numeric or (wanted and pd.api.types.is_bool_dtype(column)):
            choice.numeric.append(name)
        else:
            choice.left_out[name] = "not numbers"
            if wanted:
                choice.refused.append(UserError(f"The column {name} cannot be used: it is not numbers."))
    return choice
