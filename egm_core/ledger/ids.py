"""Ids as numbers.

A name's number is a hash of its text, so files that were read apart, even on different computers,
agree without a shared dictionary. Stored transactions hold these numbers: the hash must never change.
"""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numba import njit

from egm_core.errors import UserError
from egm_core.ledger import ID_BITS

NOBODY = 0  # the number of a missing id
NAMES = pa.schema([("field", pa.string()), ("id", pa.int64()), ("name", pa.string())])


def numbers(field: str, names: pa.Array) -> np.ndarray:
    """The number of each name. The same text is another number in another field."""
    text = names.cast(pa.large_string()).fill_null("")
    offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text) + 1]
    letters = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    hashes = np.zeros(len(text), np.int64)
    _hash(hashes, letters.copy(), offsets.copy(), zlib.crc32(field.encode()))
    return hashes


@njit(cache=True, nogil=True)
def _hash(hashes: np.ndarray, letters: np.ndarray, offsets: np.ndarray, salt: int) -> None:
    for name in range(len(hashes)):
        state = np.uint64(salt)
        for position in range(offsets[name], offsets[name + 1]):
            # SplitMix64's mixing step, so that names alike spread evenly over the shards.
            state += np.uint64(letters[position]) + np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
            hashes[name] = np.int64(state >> np.uint64(64 - ID_BITS)) | 1


def merge_names(tables: Iterable[pa.Table]) -> pa.Table:
    """One NAMES table, ordered by number, from several."""
    names = pa.concat_tables([NAMES.empty_table(), *tables]).sort_by("id")
    if len(names) < 2:
        return names
    repeats = np.diff(names["id"].to_numpy()) == 0
    clashes = repeats & pc.not_equal(names["name"][1:], names["name"][:-1]).to_numpy()
    if clashes.any():
        first, second = names["name"].slice(int(clashes.argmax()), 2).to_pylist()
        raise UserError(f"By a very rare chance, the ids {first} and {second} cannot be told apart. Rename one.")
    return names.filter(np.append(True, ~repeats))


def write_names(names: pa.Table, path: Path) -> None:
    pq.write_table(names, path, write_statistics=False, store_schema=False)


class Names:
    """Turns numbers back into names."""

    def __init__(self, table: pa.Table) -> None:
        self._numbers = np.append(NOBODY, table["id"].to_numpy())
        self._names = pa.concat_arrays([pa.nulls(1, pa.string()), table["name"].combine_chunks()])

    def of(self, ids: np.ndarray) -> pa.Array:
        return self._names.take(np.searchsorted(self._numbers, ids))
