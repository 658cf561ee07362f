"""The curves of a session: its stake, pace and credit in each tenth of its bets."""

from collections.abc import Iterable

import numpy as np

from egm_core.sessions.features import Feature

POINTS = 10
FEWEST_BETS = 2 * POINTS  # so that every tenth has a wait from one bet to the next
CURVES = {
    "stake": Feature("stake", "Stake", "$", "The mean stake of a bet."),
    "pace": Feature("pace", "Bets per minute", "per minute", "How fast bets follow each other, breaks apart."),
    "credit": Feature("credit", "Credit", "$", "The mean credit after a bet.", needs=("credit",)),
}


def points_of(*curves: str) -> tuple[str, ...]:
    """The names of these curves' points as features, curve by curve."""
    return tuple(f"{curve}_tenth_{tenth}" for curve in curves for tenth in range(1, POINTS + 1))


CURVE_FEATURES = {
    name: Feature(
        name, f"Relative {curve} in tenth {tenth}", "",
        f"The {curve} in that tenth of the bets, over the mean of all ten.", needs=CURVES[curve].needs,
    )
    for curve in CURVES
    for tenth, name in enumerate(points_of(curve), 1)
}  # fmt: skip


def curves_in(names: Iterable[str]) -> list[str]:
    """The curves that these features are, if they are whole curves in order and nothing else."""
    names = tuple(names)
    curves = [name.partition("_")[0] for name in names[::POINTS] if name in CURVE_FEATURES]
    return curves if points_of(*curves) == names else []


def relative(curves: np.ndarray) -> np.ndarray:
    """Each curve over its own mean, which leaves its shape alone. One that stays at 0 is flat."""
    level = curves.mean(axis=-1, keepdims=True)
    return np.divide(curves, level, out=np.ones_like(curves), where=level != 0)
