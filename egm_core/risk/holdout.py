"""Who is kept back to judge a model (specification 3)."""

from collections.abc import Iterable
from hashlib import sha256

import numpy as np

HOLDOUT_SHARE = 0.3


def held_out(ids: Iterable[str]) -> np.ndarray:
    """Whether each id is in the holdout.

    That depends on the id alone, so no seed, setting, order of rows or added screen can draw it again.
    Changing this function would move players that stored models were trained on into the holdout.
    """
    draws = [int.from_bytes(sha256(name.encode()).digest()[:4], "big") for name in ids]
    return np.array(draws, float) / 2**32 < HOLDOUT_SHARE
