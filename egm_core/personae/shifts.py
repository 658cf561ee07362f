"""Whether a share or a feature differs between two sets of sessions by more than chance, and by enough to matter."""

import numpy as np

from egm_core.personae.profiles import SIZES
from egm_core.personae.regulars import shared_variance

SHARE_RATIO = 1.5  # a share has shifted if it is this many times as large, or as small
SMALL_DELTA = SIZES[-2][0]


def shifted_shares(first: np.ndarray, second: np.ndarray, level: float, shared: float = 0) -> np.ndarray:
    """The z score of each share that has shifted, and 0 for the others.

    Both tables count sessions, with a row for each comparison and a column for each persona. `level` is the chance of
    any false alarm among them all. `shared` is added to the variance: see `shared_by_shares`.
    """
    from scipy.special import ndtri

    sizes = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        ours, theirs, both = first / sizes[0], second / sizes[1], (first + second) / sum(sizes)
        z = np.abs(ours - theirs) / np.sqrt(both * (1 - both) * (1 / sizes[0] + 1 / sizes[1]) + shared)
        large = np.maximum(ours, theirs) >= SHARE_RATIO * np.minimum(ours, theirs)
    enough = both * np.minimum(*sizes) >= 5  # for the normal approximation
    return np.where(large & enough & (z > -ndtri(level / 2 / max(enough.sum(), 1))), z, 0)


def shared_by_shares(member: np.ndarray, first: np.ndarray, person: np.ndarray) -> float:
    """What regulars add to the variance of the difference in `member`'s share, between the `first` and the others."""
    parts = (member - member.mean()) * np.where(first, 1 / first.sum(), -1 / (~first).sum())
    return shared_variance(parts, person)


def shared_by_delta(before: np.ndarray, after: np.ndarray, delta: float, person: np.ndarray) -> float:
    """What regulars add to the variance of a `cliffs_delta`, were it only small. `person` has the earlier first."""
    centre, parts = (delta + np.copysign(SMALL_DELTA, delta)) / 2, []
    for own, other, sign in ((before, after, -1), (after, before, 1)):
        other, known = np.sort(other[~np.isnan(other)]), ~np.isnan(own)
        above = (np.searchsorted(other, own) + np.searchsorted(other, own, "right")) / len(other) - 1
        parts.append(np.where(known, (sign * above - centre) / known.sum(), np.nan))
    return shared_variance(np.concatenate(parts), person)


def cliffs_delta(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """How far the later values lie above the earlier, from -1 to 1, and its standard error. Both are in order."""
    below = np.searchsorted(before, after).mean() + np.searchsorted(before, after, "right").mean()
    return float(below / len(before) - 1), float(np.sqrt((1 / len(after) + 1 / len(before)) / 3))


def has_shifted(delta: float, error: float, level: float) -> bool:
    """Whether a `cliffs_delta` is surely more than small."""
    from scipy.special import ndtri

    return bool(abs(delta) + ndtri(level) * error > SMALL_DELTA)
