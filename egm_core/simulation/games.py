"""The games on offer: what they take and what they pay."""

import numpy as np

GAMES = 24
GAMES_PER_MACHINE = 6
RETURN = 0.96

STAKES = np.array([10, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000, 1500, 2000])
NOTES = np.array([500, 1000, 2000, 5000, 10_000])

# Prizes in stakes, and the percentage of wins that pay each, shaped after 10,000 recorded spins of a slot game.
PRIZES = np.array([0.5, 0.8, 1, 1.5, 2, 2.5, 3.5, 5, 7, 10, 15, 25, 50, 100, 200])
_PERCENT = np.array([9.5, 8, 12, 14, 11, 7.5, 12, 9.5, 6, 4.5, 3, 1.9, 0.8, 0.15, 0.05])

# Games range from frequent small prizes to rare large ones, and all have the same return.
_weights = _PERCENT * PRIZES ** np.linspace(-0.15, 0.15, GAMES)[:, None]
CHANCES = RETURN * _weights / (_weights @ PRIZES)[:, None]  # game x prize; the rest of a row is the chance of a loss
CUMULATIVE_CHANCES = CHANCES.cumsum(axis=1)
