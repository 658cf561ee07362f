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


def cliffs_delta(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """How far the later values lie above the earlier, from -1 to 1, and its standard error. Both are in order."""
    below = np.searchsorted(before, after).mean() + np.searchsorted(before, after, "right").mean()
    return float(below / len(before) - 1), float(np.sqrt((1 / len(after) + 1 / len(before)) / 3))


def has_shifted(delta: float, error: float, level: float) -> bool:
    """Whether a `cliffs_delta` is surely more than small."""
    from scipy.special import ndtri

    return bool(abs(delta) + ndtri(level) * error > SMALL_DELTA)
