"""Hide small groups from partners, so that subtracting what is shown from a total does not bring them back."""

import numpy as np
import pandas as pd

SMALLEST = 10  # sessions in a group that partners may see


def pool_small_rows(counts: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series | None]:
    """The rows that are large enough, and the sum of the others, which takes in one more row if it is small itself."""
    totals = counts.sum(axis=1)
    pooled = totals < SMALLEST
    if 0 < totals[pooled].sum() < SMALLEST and not pooled.all():
        pooled[totals[~pooled].idxmin()] = True
    return counts[~pooled], counts[pooled].sum() if totals[pooled].any() else None


def hidden_cells(counts: np.ndarray, also: np.ndarray | None = None) -> np.ndarray:
    """Which cells to hide in a table whose row and column totals are known. `also` are hidden in any case.

    Small cells are hidden, zeros among them. Then further cells are, the smallest first, until the hidden part of each
    row and column is empty or large enough, and each hidden count could be another with every total the same.
    """
    hidden = counts < SMALLEST
    if also is not None:
        hidden |= also
    while (
        _hide_complements(counts, hidden)
        or _hide_complements(counts.T, hidden.T)
        or _complete_rectangle(counts, hidden)
    ):
        pass
    return hidden


def _hide_complements(counts: np.ndarray, hidden: np.ndarray) -> bool:
    """In each row whose hidden part is small, hide the smallest shown cell too. Returns whether there was any."""
    rest = (counts * hidden).sum(axis=1)
    rows = np.flatnonzero((rest > 0) & (rest < SMALLEST) & ~hidden.all(axis=1))
    hidden[rows, np.where(hidden[rows], np.inf, counts[rows]).argmin(axis=1)] = True
    return len(rows) > 0


def _complete_rectangle(counts: np.ndarray, hidden: np.ndarray) -> bool:
    # At a corner of a hidden rectangle whose two neighbouring corners are not empty, a cell could hold one session
    # more, those two one fewer and the far corner one more: no sum of totals can tell.
    filled = hidden & (counts > 0)
    rows_with = filled.T.astype(float) @ hidden  # the first column filled and the second hidden
    np.fill_diagonal(rows_with, 0)
    exposed = filled & (filled.astype(float) @ (rows_with >= 2).T == 0)
    cost = np.where(hidden, 0, counts).astype(float)
    for row, column in np.argwhere(exposed):
        across, down = (np.where(counts[line] > 0, cost[line], np.inf) for line in (np.s_[row, :], np.s_[:, column]))
        across[column] = down[row] = np.inf
        total = cost + across + down[:, None]
        if np.isfinite(total.min()):
            other_row, other_column = np.unravel_index(total.argmin(), total.shape)
            hidden[np.ix_([row, other_row], [column, other_column])] = True
            return True
    return False
