"""A kernel minimum enclosing ball by Frank-Wolfe, one column of the kernel matrix at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

STEPS = 100


@dataclass(frozen=True)
class Ball:
    weights: dict[int, float]  # support vector -> its Lagrange multiplier, in the order that they were found
    steps: int  # under STEPS if the solver was stopped early

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def first(self) -> int:
        return next(iter(self.weights))


def frank_wolfe(column: Callable[[int], np.ndarray], first: int, most: int = STEPS) -> Ball:
    """Minimise μᵀKμ - μᵀdiag(K) on the simplex (Kondratiuk and Sifa, section III).

    `first` is the record that the step from uniform μ lands on. Every kernel here has a constant diagonal, so
    each later step moves towards the least entry of Kμ. Steps of 2/(t+2) leave step t's record a weight in
    proportion to t+1. The solver stops once it has more than `most` support vectors, since none ever leaves.
    """
    shares = {first: 1}
    latest = first
    scores = np.zeros(len(column(first)))
    steps = 1
    while steps < STEPS and len(shares) <= most:
        latest = _add_and_find_least(scores, column(latest), steps)
        steps += 1
        shares[latest] = shares.get(latest, 0) + steps
    total = sum(shares.values())
    return Ball({row: share / total for row, share in shares.items()}, steps)


@njit(cache=True, nogil=True)
def _add_and_find_least(scores: np.ndarray, column: np.ndarray, weight: int) -> int:
    least, where = np.inf, 0
    for i in range(len(scores)):
        scores[i] += weight * column[i]
        if scores[i] < least:
            least, where = scores[i], i
    return where
