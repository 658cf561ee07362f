"""A table as the methods see it: numbers between 0 and 1, and nominal values that are only equal or not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.tables.scaling import Recipe, Scaler, full_range, small_size

RECIPES = {"minmax": Recipe(full_range), "log": Recipe(full_range, lambda column: small_size(column, 0.1))}


@dataclass(frozen=True)
class Records:
    """One column a record, so that a feature's values lie together in memory."""

    numbers: np.ndarray  # features x records, float64
    codes: np.ndarray  # nominal features x records, int64

    def __len__(self) -> int:
        return self.numbers.shape[1]

    def take(self, rows: np.ndarray) -> "Records":
        return Records(self.numbers.take(rows, axis=1), self.codes.take(rows, axis=1))


def encode(
    table: pd.DataFrame, numeric: Sequence[str], nominal: Sequence[str] = (), scaling: str = "minmax"
) -> Records:
    """An empty cell takes its column's median or commonest value, so that it makes no record extreme."""
    numbers = np.empty((len(numeric), len(table)))
    for position, name in enumerate(numeric):
        values = table[[name]].astype(float)
        values = values.fillna(values.median())
        numbers[position] = Scaler.fit_by(values, RECIPES[scaling]).transform(values).ravel()
    codes = np.empty((len(nominal), len(table)), np.int64)
    for position, name in enumerate(nominal):
        found = pd.factorize(table[name], sort=True)[0]
        codes[position] = np.where(found < 0, np.bincount(found[found >= 0]).argmax(), found)
    return Records(numbers, codes)
