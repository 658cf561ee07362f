"""The six distances of the paper's Table IV, from one record to all.

A nominal feature differs by 0 or 1, as far as a scaled number can. The cosine takes it as one-of-k coded.
"""

import numpy as np
from numba import njit

from egm_core.prototypes.kernels import DISTANCES
from egm_core.prototypes.records import Records

_SQEUCLIDEAN, _EUCLIDEAN, _MINKOWSKI, _CITYBLOCK, _COSINE, _HAMMING = range(len(DISTANCES))
_BLOCK = 2048  # records whose sums stay in the processor's cache


def distances(records: Records, row: int, name: str, others: Records | None = None) -> np.ndarray:
    """From one of `records` to each of `others`, by default to all of `records`."""
    others = records if others is None else others
    numbers, codes = records.numbers[:, row].copy(), records.codes[:, row].copy()
    return _distances(numbers, codes, others.numbers, others.codes, list(DISTANCES).index(name))


@njit(cache=True, nogil=True, error_model="numpy")
def _distances(own: np.ndarray, own_codes: np.ndarray, numbers: np.ndarray, codes: np.ndarray, kind: int) -> np.ndarray:
    found = np.zeros(numbers.shape[1])
    for first in range(0, len(found), _BLOCK):
        sums = found[first : first + _BLOCK]
        for feature in range(len(codes)):
            values, value = codes[feature, first : first + _BLOCK], own_codes[feature]
            for i in range(len(sums)):
                sums[i] += values[i] != value
        if kind == _COSINE:
            _cosine(sums, own, numbers, first, len(codes))
            continue
        for feature in range(len(numbers)):
            _add(sums, numbers[feature, first : first + _BLOCK], own[feature], kind)
        if kind == _EUCLIDEAN:
            np.sqrt(sums, sums)
        elif kind == _MINKOWSKI:
            np.sqrt(np.sqrt(sums), sums)
        elif kind == _HAMMING:
            sums /= len(numbers) + len(codes)
    return found


@njit(cache=True)
def _add(sums: np.ndarray, values: np.ndarray, own: float, kind: int) -> None:
    if kind == _HAMMING:
        for i in range(len(sums)):
            sums[i] += values[i] != own
    elif kind == _CITYBLOCK:
        for i in range(len(sums)):
            sums[i] += abs(values[i] - own)
    elif kind == _MINKOWSKI:
        for i in range(len(sums)):
            sums[i] += (values[i] - own) ** 4
    else:
        for i in range(len(sums)):
            sums[i] += (values[i] - own) ** 2


@njit(cache=True, error_model="numpy")
def _cosine(sums: np.ndarray, own: np.ndarray, numbers: np.ndarray, first: int, nominal: int) -> None:
    """Replace counts of nominal differences by cosine distances."""
    products, squares, own_square = nominal - sums, np.full(len(sums), float(nominal)), float(nominal)
    for feature in range(len(numbers)):
        values, value = numbers[feature, first : first + _BLOCK], own[feature]
        own_square += value * value
        for i in range(len(sums)):
            products[i] += values[i] * value
            squares[i] += values[i] * values[i]
    for i in range(len(sums)):
        lengths = np.sqrt(squares[i] * own_square)
        # A record at every minimum has no direction, and is taken as unlike all others.
        sums[i] = max(1 - products[i] / lengths, 0) if lengths else squares[i] != own_square
