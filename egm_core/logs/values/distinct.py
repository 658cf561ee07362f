"""A column as its distinct values, so that each is parsed once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.logs.files.cells import column_text

MISSING = frozenset({"", "na", "n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "–", "—"})


@dataclass(frozen=True)
class Distinct:
    values: pa.Array  # text, with no nulls
    codes: np.ndarray  # each row's place in `values`
    lines: np.ndarray

    def where(self, place: int) -> Callable[[], str]:
        return lambda: f"“{self.values[place].as_py().strip()}” on line {self.lines[np.argmax(self.codes == place)]:,}"


def distinct(column: pa.Array, lines: np.ndarray) -> Distinct:
    if not pa.types.is_dictionary(column.type):
        plain = pa.types.is_string(column.type) or pa.types.is_integer(column.type)
        column = (column if plain else column_text(column)).dictionary_encode()
    values, codes = column_text(column.dictionary).fill_null(""), column.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(values))
        values = pa.concat_arrays([values, pa.array([""])])
    return Distinct(values, codes.to_numpy(), lines)


def used(column: pa.Array, lines: np.ndarray) -> Distinct:
    """As `distinct`, without the values that a stored dictionary holds for other rows."""
    found = distinct(column, lines)
    present = np.bincount(found.codes, minlength=len(found.values)) > 0
    if present.all():
        return found
    return Distinct(found.values.filter(present), (np.cumsum(present) - 1)[found.codes], lines)


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)
