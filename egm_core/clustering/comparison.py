"""How far two labellings of the same sessions agree."""

import numpy as np
import pandas as pd


def overlaps(first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """A row for each pair of groups that share sessions: `first`, `second` and how many `sessions`."""
    pairs = pd.DataFrame({"first": first, "second": second})
    return pairs.groupby(["first", "second"]).size().rename("sessions").reset_index()


def adjusted_rand_index(shared: pd.DataFrame) -> float:
    """The ARI from a table of `overlaps`: 1 for the same grouping, about 0 for chance.

    It equals scikit-learn's, which a page would wait seconds to import.
    """

    def pairs(sizes: pd.Series) -> int:
        return sum(size * (size - 1) // 2 for size in sizes.tolist())

    first, second = (pairs(shared.groupby(side)["sessions"].sum()) for side in ("first", "second"))
    both, everyone = pairs(shared["sessions"]), pairs(pd.Series([shared["sessions"].sum()]))
    if both == first == second:
        return 1.0
    chance = first * second / everyone
    return (both - chance) / ((first + second) / 2 - chance)
