"""A column as its distinct values, so that each is parsed once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.logs.files.cells import column_text

MISSING = frozenset({"", "na", "n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "--", "---", "–", "—"})


@dataclass(frozen=True)
class Distinct:
    values: pa.Array  # text, with no nulls
    codes: np.ndarray  # each row's place in `values`
    lines: np.ndarray
    name: str  # of the column, for messages

    def where(self, place: int) -> Callable[[], str]:
        return lambda: cell_at(self.values[place].as_py(), self.name, self.lines[np.argmax(self.codes == place)])


def cell_at(value: object, column: str, line: int) -> str:
    """A cell as a message gives it."""
    return f"“{str(value).strip()[:60]}”{f' in “{column}”' * bool(column)} on line {line:,}"


def distinct(column: pa.Array, lines: np.ndarray, name: str = "") -> Distinct:
    if not pa.types.is_dictionary(column.type):
        plain = pa.types.is_string(column.type) or pa.types.is_integer(column.type)
        column = (column if plain else column_text(column)).dictionary_encode()
    values, indices = column_text(column.dictionary).fill_null(""), column.indices.cast(pa.int32())
    if indices.null_count:
        indices, values = indices.fill_null(len(values)), pa.concat_arrays([values, pa.array([""])])
    return Distinct(values, indices.to_numpy(), lines, name)


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)
