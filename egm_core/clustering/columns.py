"""Which columns of a user's table are measurements."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.errors import UserError

# fmt: off
ID_WORDS = {"id", "ids", "index", "idx", "key", "code", "uuid", "guid", "unnamed", "serial", "zip", "postcode"}
ID_ENDINGS = {"no", "nr", "number"}
LABEL_WORDS = {"class", "label", "labels", "cluster", "target", "category", "group", "segment", "persona", "type",
               "species", "truth", "outcome"}
# fmt: on
LEAST_FOR_A_COUNTER = 10
STRAY_SHARE = 0.2


def choose_columns(
    table: pd.DataFrame, columns: Sequence[str] = (), exclude: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The columns to measure distances on, and each of the others with the reason it is left out.

    Columns that are asked for are used whatever they look like. Otherwise ids, labels, text and constants stay out.
    Messages take the table's index for line numbers.
    """
    asked, excluded = named(table, columns), named(table, exclude)
    left_out = {}
    for name in table.columns:
        if name in excluded or (asked and name not in asked):
            left_out[name] = "excluded" if name in excluded else "not chosen"
        elif reason := _unusable(table[name]):
            if asked or not _id_or_label(str(name)):
                _refuse_stray_text(table[name])
            if asked:
                raise UserError(f"The column {name} cannot be used: it is {reason}.")
            left_out[name] = reason
        elif not asked and (reason := no_measurement(str(name), table[name])):
            left_out[name] = reason
    used = [name for name in table.columns if name not in left_out]
    if not used:
        reasons = "; ".join(f"{name} is {reason}" for name, reason in list(left_out.items())[:12])
        raise UserError(f"No column is left to measure distances on: {reasons}. Name the columns to use.")
    return used, left_out


def named(table: pd.DataFrame, names: Sequence[str]) -> set[str]:
    """The columns meant by names, or by lists of names with commas between, whatever their case."""
    exact = set(table.columns)
    loose = {str(name).strip().casefold(): name for name in table.columns}
    wanted = [part for name in names for part in ([name] if name in exact else name.split(",")) if part.strip()]
    unknown = [name for name in wanted if name not in exact and name.strip().casefold() not in loose]
    if unknown:
        raise UserError(f"There is no column {unknown[0]}. The columns are: {', '.join(map(str, table.columns))}.")
    return {name if name in exact else loose[name.strip().casefold()] for name in wanted}


def _unusable(values: pd.Series) -> str | None:
    if values.isna().all():
        return "empty"
    return None if pd.api.types.is_numeric_dtype(values.dtype) else "not numbers"


def no_measurement(name: str, values: pd.Series) -> str | None:
    numbers = values.dropna().to_numpy(float)
    if len(numbers) > 1 and np.ptp(numbers) == 0:
        return "constant"
    if (numbers != np.round(numbers)).any():
        return None
    if reason := _id_or_label(name):
        return reason
    if len(numbers) >= LEAST_FOR_A_COUNTER and (np.diff(np.sort(numbers)) == 1).all():
        return "a row number"
    return None


def _id_or_label(name: str) -> str | None:
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if LABEL_WORDS.intersection(words[-1:]) or (
        LABEL_WORDS.intersection(words[:1]) and ID_ENDINGS.issuperset(words[1:])
    ):
        return "a label, by its name"
    if not name.strip() or ID_WORDS.intersection(words[:1] + words[-1:]) or ID_ENDINGS.intersection(words[-1:]):
        return "an id, by its name"
    return None


def _refuse_stray_text(values: pd.Series) -> None:
    """One mistyped cell must not quietly take a whole measurement out of the clustering."""
    if not pd.api.types.is_string_dtype(values.dtype):
        return
    written = values.dropna()
    stray = written[~written.str.fullmatch(r"[\s$€£(+−-]*\d[\d\s.,']*([eE][+-]?\d+)?[\s$€£%)]*")]
    if 0 < len(stray) <= STRAY_SHARE * len(written):
        raise UserError(
            f"The column {values.name} holds numbers, but line {stray.index[0]:,} has “{stray.iloc[0][:40]}”. "
            "Mend or empty that cell, or exclude the column."
        )
