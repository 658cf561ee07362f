"""Columns of a year's sessions, put in place by id, so that each layer is opened once and nothing is sorted."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core import parallel
from egm_core.ledger.layers import Layers


def gathered(layers: Layers, names: Sequence[str], ids: np.ndarray) -> dict[str, pd.Series]:
    """These columns of the sessions with these `ids`, in that order, with text as sorted categories.

    Each id must stand in the layers, and come once. Its newest row is written last, and so is the one that stays.
    """
    nowhere = len(ids)  # a last place takes the rows that nobody asked for
    place_of = np.full(ids.max(initial=0) + 2, nowhere)
    place_of[ids] = np.arange(len(ids))

    def read(piece: Callable[[], pa.Table]) -> tuple[np.ndarray, dict[str, pa.Array]]:
        table = piece()
        places = place_of.take(table["session_id"].to_numpy(), mode="clip")
        columns = {name: table[name].combine_chunks() for name in names}
        return places, {n: one.dictionary_encode() if one.type == pa.string() else one for n, one in columns.items()}

    found: dict[str, _Column] = {}
    for places, columns in parallel.each(read, layers.stacked(["session_id", *names]) if names else ()):
        for name, values in columns.items():
            if name not in found:
                found[name] = (_Texts if pa.types.is_dictionary(values.type) else _Column)(values, nowhere + 1)
            found[name].put(places, values)
    return {name: found.pop(name).whole() for name in names}


class _Column:
    def __init__(self, like: pa.Array, size: int) -> None:
        self.type, self.values = like.type, np.zeros(size, like[:0].to_numpy(zero_copy_only=False).dtype)

    def put(self, places: np.ndarray, values: pa.Array) -> None:
        self.values[places] = values.cast(self.type).to_numpy(zero_copy_only=False)

    def whole(self) -> pd.Series:
        values = pd.Series(self.values[:-1], copy=False)
        return values.dt.tz_localize(self.type.tz) if pa.types.is_timestamp(self.type) else values


class _Texts(_Column):
    """Values are positions in all the pieces' dictionaries, one after another. The first position is for none."""

    def __init__(self, like: pa.Array, size: int) -> None:
        self.values, self.texts, self.count = np.zeros(size, np.int32), [pa.nulls(1, pa.string())], 1

    def put(self, places: np.ndarray, values: pa.Array) -> None:
        self.values[places] = values.indices.fill_null(-self.count).to_numpy() + self.count
        self.texts.append(values.dictionary)
        self.count += len(values.dictionary)

    def whole(self) -> pd.Series:
        used = np.zeros(self.count, bool)
        used[self.values[:-1]] = True
        texts = pa.chunked_array(self.texts).filter(used).combine_chunks().dictionary_encode().to_pandas()
        texts = texts.cat.reorder_categories(texts.cat.categories.sort_values())
        codes = np.zeros(self.count, texts.cat.codes.dtype)
        codes[used] = texts.cat.codes
        return pd.Series(pd.Categorical.from_codes(codes[self.values[:-1]], dtype=texts.dtype, validate=False))
