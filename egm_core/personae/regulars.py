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
    known, (rows, columns) = np.flatnonzero(person >= 0), counts.shape
    shares, own, column = counts.sum(axis=0) / counts.sum(), person[known].astype(np.int64), column[known]

    def likeness(unit: np.ndarray, sizes: np.ndarray) -> float:
        """Over all pairs of sessions in a unit, how much more often than by chance they share a column."""
        ordered = np.sort(unit * columns + column)
        (cells, alike), (units, every) = _pairs(ordered), _pairs(ordered // columns)
        found = alike / shares[cells % columns] / sizes[cells // columns % len(sizes)]
        return float(found.sum() - (every / sizes[units % len(sizes)]).sum())

    return max(likeness(own * rows + row[known], counts.sum(axis=1)) - likeness(own, counts.sum()[None]), 0.0)


def _pairs(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values that come more than once, and the ordered pairs that each makes."""
    edges = np.flatnonzero(np.diff(ordered[1:] == ordered[:-1], prepend=False, append=False))
    repeats = edges[1::2] - edges[::2]
    return ordered[edges[::2]], repeats * (repeats + 1)
