"""A stable order by whole numbers, several times quicker than `np.lexsort` on millions of rows."""

import numpy as np


def order_by(*keys: np.ndarray) -> np.ndarray:
    """The rows by the first key, then by the second, and so on. Equal rows keep their order.

    NumPy sorts plain numbers far faster than it finds an order, so each row's place is packed beside its key.
    """
    order = places = np.arange(len(keys[0]))
    low = len(places).bit_length()
    for key in reversed(keys if len(places) else ()):
        key = np.subtract(key, key.min(), dtype=np.int64).view(np.uint64)
        for shift in range(0, int(key.max()).bit_length(), 64 - low):
            packed = key[order] >> np.uint64(shift)
            packed <<= np.uint64(low)
            packed |= places.view(np.uint64)
            packed.sort()
            packed &= np.uint64((1 << low) - 1)
            order = order[packed.view(np.int64)]
    return order
