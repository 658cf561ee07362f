"""One person's sessions are alike, so many of them are less evidence than as many strangers' would be.

Each function gives what that adds to a test of independent sessions. `person` is a number, or negative with no card.
"""

import numpy as np


def shared_variance(parts: np.ndarray, person: np.ndarray) -> float:
    """What is added to the variance of a sum of these `parts`, one a session, each of which is 0 on average."""
    known = (person >= 0) & ~np.isnan(parts)
    parts = parts[known]
    return max(float(np.square(np.bincount(person[known], parts)).sum() - np.square(parts).sum()), 0.0)


def shared_chi_squared(row: np.ndarray, column: np.ndarray, person: np.ndarray, counts: np.ndarray) -> float:
    """What is added to the mean of Pearson's chi-squared for `counts`, if its rows do not really differ."""
    known, (rows, columns) = person >= 0, counts.shape
    shares = counts.sum(axis=0) / counts.sum()

    def likeness(unit: np.ndarray, sizes: np.ndarray) -> float:
        """Over all pairs of sessions in a unit, how much more often than by chance they share a column."""
        cells, alike = np.unique(unit * columns + column[known], return_counts=True)
        units, every = np.unique(unit, return_counts=True)
        found = alike * (alike - 1) / shares[cells % columns] / sizes[cells // columns % len(sizes)]
        return float(found.sum() - (every * (every - 1) / sizes[units % len(sizes)]).sum())

    own = person[known].astype(np.int64)
    return max(likeness(own * rows + row[known], counts.sum(axis=1)) - likeness(own, counts.sum()[None]), 0.0)
