"""Whether a share or a feature differs between two sets of sessions by more than chance, and by enough to matter."""

import numpy as np

from egm_core.personae.profiles import SIZES

SHARE_RATIO = 1.5  # a share has shifted if it is this many times as large, or as small
SMALL_DELTA = SIZES[-2][0]


def shifted_shares(first: np.ndarray, second: np.ndarray, level: float) -> np.ndarray:
    """The z score of each share that has shifted, and 0 for the others.

    Both tables count sessions, with a row for each comparison and a column for each persona. `level` is the chance of
    any false alarm among them all.
    """
    from scipy.special import ndtri

    sizes = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        ours, theirs, both = first / sizes[0], second / sizes[1], (first + second) / sum(sizes)
        z = np.abs(ours - theirs) / np.sqrt(both * (1 - both) * (1 / sizes[0] + 1 / sizes[1]))
        large = np.maximum(ours, theirs) >= SHARE_RATIO * np.minimum(ours, theirs)
    enough = both * np.minimum(*sizes) >= 5  # for the normal approximation
    return np.where(large & enough & (z > -ndtri(level / 2 / max(enough.sum(), 1))), z, 0)


def shifted_values(ordered: np.ndarray, values: np.ndarray, level: float) -> float:
    """Cliff's delta of the values against the `ordered` ones if it is surely more than small, and else 0."""
    from scipy.special import ndtri

    below = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    delta = below.mean() / len(ordered) - 1
    error = np.sqrt((1 / len(values) + 1 / len(ordered)) / 3)
    return float(delta) if abs(delta) + ndtri(level) * error > SMALL_DELTA else 0.0
