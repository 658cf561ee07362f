"""How far a difference between groups of venues could be off by chance.

A venue's change varies for two reasons: the luck of who came, which is larger where play is scarce, and the venue's own
drift, which is not. Few venues cannot tell how much is which (Ferman and Pinto 2019 fit the two), so Student's t is
averaged over every mix, each by its restricted likelihood. Where all are equally noisy, that is Student's t itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEVEL, POWER = 0.05, 0.8
# Drift's share of a usual venue's variance. The steps are finest near none and all, where the answer changes most.
_DRIFT = np.sin(np.pi / 2 * (np.arange(40)[:, None] + 0.5) / 40) ** 2


@dataclass(frozen=True)
class Chance:
    """The distribution of an estimate's error."""

    errors: np.ndarray  # the standard error under each mix
    weights: np.ndarray
    degrees: int
    floor: float  # the standard error from luck alone. A few venues that happen to agree prove no more than that allows

    def p(self, effect: float) -> float:
        """Two-sided."""
        from scipy.special import ndtr, stdtr

        between = self.weights @ stdtr(self.degrees, -abs(effect) / self.errors)
        return 2 * float(max(between, ndtr(-abs(effect) / self.floor)))

    def margin(self, level: float = LEVEL) -> float:
        from scipy.optimize import brentq
        from scipy.special import stdtrit

        most = 1.01 * max(self.errors.max(), self.floor) * stdtrit(self.degrees, 1 - level / 2)
        return most * brentq(lambda part: self.p(part * most) - level, 0, 1)

    def detectable(self, tests: int = 1) -> float:
        """The smallest effect that would be found four times in five, as one of so many tests."""
        return self.margin(LEVEL / tests) + self.margin(2 * (1 - POWER))


def chance_of(
    changes: np.ndarray, luck: np.ndarray, contrast: np.ndarray, group: np.ndarray, floor: float, least: float
) -> Chance | None:
    """Of `contrast @ changes`, given each change's variance by `luck`. None if no `group` has two members.

    No error is below `least`, which is that of the arithmetic.
    """
    group = np.unique(group, return_inverse=True)[1]
    degrees = len(changes) - int(group.max()) - 1
    if degrees < 1:
        return None
    usual = np.median(luck)
    shapes = _DRIFT + (1 - _DRIFT) * (luck / usual if usual > least**2 else np.ones(len(luck)))
    totals = np.array([np.bincount(group, 1 / shape) for shape in shapes])
    means = np.array([np.bincount(group, changes / shape) for shape in shapes]) / totals
    squares = np.maximum(((changes - means[:, group]) ** 2 / shapes).sum(axis=1), least**2)
    likelihood = -(np.log(shapes).sum(axis=1) + np.log(totals).sum(axis=1) + degrees * np.log(squares)) / 2
    weights = np.exp(likelihood - likelihood.max())
    errors = np.sqrt(squares / degrees * (shapes @ contrast**2))
    return Chance(np.maximum(errors, least), weights / weights.sum(), degrees, max(floor, least))


def holm(p: Sequence[float | None]) -> list[bool]:
    """Which tests stand by Holm's rule, under which chance gives any finding at all one time in twenty."""
    tested = sorted((value, place) for place, value in enumerate(p) if value is not None)
    stands = [False] * len(p)
    for rank, (value, place) in enumerate(tested):
        if value >= LEVEL / (len(tested) - rank):
            break
        stands[place] = True
    return stands
