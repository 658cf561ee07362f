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
    known, (members, firsts) = np.flatnonzero(person >= 0), (np.count_nonzero(one) for one in (member, first))
    weights = np.where(first[known], 1 / np.float64(firsts), -1 / np.float64(len(first) - firsts))
    return shared_variance((member[known] - members / len(member)) * weights, person[known])


def shared_by_delta(before: np.ndarray, after: np.ndarray, delta: float, person: np.ndarray) -> float:
    """What regulars add to the variance of a `cliffs_delta`, were it only small. `person` has the earlier first."""
    centre, parts, carded = (delta + np.copysign(SMALL_DELTA, delta)) / 2, [], person >= 0
    sides = zip((before, after), (after, before), (-1, 1), np.split(carded, [len(before)]), strict=True)
    for own, other, sign, cards in sides:
        other, size, own = known_in_order(other), np.count_nonzero(~np.isnan(own)), own[cards]
        order, above = np.argsort(own), np.empty(len(own))  # a search for values in order is much the quicker
        above[order] = _above(own[order], other)
        parts.append(np.where(np.isnan(own), np.nan, (sign * above - centre) / size))
    return shared_variance(np.concatenate(parts), person[carded])


def known_in_order(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def cliffs_delta(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """How far the later values lie above the earlier, from -1 to 1, and its standard error. Both are in order."""
    delta = _above(after, before).mean() if len(after) < len(before) else -_above(before, after).mean()
    return float(delta), float(np.sqrt((1 / len(after) + 1 / len(before)) / 3))


def _above(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each value, the share of the ordered ones below it, less the share above it."""
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(ordered) - 1


def has_shifted(delta: float, error: float, level: float) -> bool:
    """Whether a `cliffs_delta` is surely more than small."""
    from scipy.special import ndtri

    return bool(abs(delta) + ndtri(level) * error > SMALL_DELTA)
