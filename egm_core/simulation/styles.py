"""The seven playstyles of Latifi (2021), Table 4.2, as habits that a simulated player follows.

Shares and mean transaction counts are the table's. Habits follow its descriptions, with stakes, pace and
cash-ins of the size in Tables 3.4 and 3.5. `plays` is set so that sessions reach the table's mean length.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Habits(NamedTuple):
    plays: float  # how many the player means to make; money or luck may end the session sooner
    note: float  # dollars inserted at a time
    stake: float  # dollars
    gap: float  # seconds between plays
    restake: float  # chance of choosing the stake anew before a play
    after_loss: float  # factor on the stake once five plays in a row have lost
    after_win: float  # factor on the stake after a win of three stakes or more
    switch: float  # chance of changing game before a play
    bonus: float  # chance that a bet leads to a bonus round
    bonus_stake: float  # over the stake of a bet
    refill: float  # odds of inserting more when the credit runs out
    stop_loss: float  # leaves on losing this share of the money inserted; above 1, never
    stop_win: float  # leaves on a prize of this many stakes
    breaks: float  # chance of a break before a play


@dataclass(frozen=True)
class Style:
    name: str
    share: float
    transactions: float
    habits: Habits


# fmt: off
STYLES = (
    # name, share, transactions; then the habits in the order above
    Style("Casual Entertainers", 0.66, 148,
          Habits(185,  20, 0.80, 6.0, 0.02, 0.90, 1.00, 0.030, 0.003, 0.5,  3.0,  9.0,   60, 0.002)),
    Style("Engaged Entertainers", 0.13, 260,
          Habits(261,  20, 0.40, 7.5, 0.01, 0.85, 1.00, 0.003, 0.015, 0.5,  6.0,  9.0,  150, 0.004)),
    Style("Less-engaged Players", 0.13, 31,
          Habits( 33,  20, 1.50, 5.5, 0.08, 1.00, 0.60, 0.006, 0.050, 0.8,  0.4,  9.0,   60, 0.001)),
    Style("Risk Seekers", 0.03, 228,
          Habits(247,  50, 1.75, 4.0, 0.10, 1.40, 1.20, 0.012, 0.080, 2.0, 15.0,  9.0,  200, 0.001)),
    Style("Cautious Players", 0.03, 15,
          Habits( 16,  10, 0.60, 14., 0.05, 0.55, 1.00, 0.008, 0.004, 0.4,  0.05, 0.5,   15, 0.004)),
    Style("Early Winners", 0.019, 3,
          Habits(1.1,  10, 2.00, 7.0, 0.30, 0.50, 1.00, 0.004, 0.002, 0.5,  0.05, 9.0,    2, 0.001)),
    Style("Outlier Events", 0.001, 1,
          Habits(  1,  20, 0.20, 8.0, 0.01, 1.00, 1.00, 0.001, 0.001, 0.5,  0.05, 9.0,  0.3, 0.001)),
)

# How far each habit varies between visits of one style: the standard deviation of its logarithm.
_SPREAD = Habits(0.45, 0.40, 0.30, 0.15, 0.40, 0.05, 0.05, 0.40, 0.35, 0.20, 0.50, 0.20, 0.40, 0.50)
# fmt: on

STYLE_NAMES = tuple(style.name for style in STYLES)
EARLY_WINNER = STYLE_NAMES.index("Early Winners")
OUTLIER = STYLE_NAMES.index("Outlier Events")
HABITS = np.dtype([(name, np.float64) for name in Habits._fields])

_LOG_HABITS = np.log([style.habits for style in STYLES])
_LASTING_STYLES = 5  # the others are over too soon to lend habits to anyone
_MOST_BORROWED = 0.4
# The length of a visit and the reasons to leave are what a style is, so they are never borrowed.
_BORROWED = ~np.isin(Habits._fields, ["plays", "stop_loss", "stop_win"])


def draw_habits(styles: np.ndarray, overlap: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each visit's habits as it opens and as it closes, as records of `HABITS`.

    A visit has its own variation of its style, mixed with a second style. The weight of that second style
    differs between the opening and the close, so play drifts.
    """
    own = _LOG_HABITS[styles]
    pull = (_LOG_HABITS[rng.integers(_LASTING_STYLES, size=len(styles))] - own) * _BORROWED
    varied = own + overlap * rng.normal(size=own.shape) * _SPREAD
    weights = overlap * _MOST_BORROWED * rng.random((2, len(styles), 1))
    opening, closing = (np.exp(varied + weight * pull).view(HABITS)[:, 0] for weight in weights)
    return opening, closing
