"""Hide small groups from partners, so that subtracting what is shown from a total does not bring them back."""

import numpy as np

SMALLEST = 10  # sessions in a group that partners may see


def pool_small_rows(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table with its small rows summed into a last one, and which rows stayed apart.

    If that sum is small itself, it takes in the next smallest row.
    """
    totals = counts.sum(axis=1)
    large = totals >= SMALLEST
    if large.all():
        return counts, large
    if totals[~large].sum() < SMALLEST:
        large[np.where(large, totals, np.inf).argmin()] = False
    return np.vstack([counts[large], counts[~large].sum(axis=0)]), large


def share_subtotals(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether some rows of one table, short of all, hold just the sessions of some rows of another.

    The arrays give each session's row in each table, from 0.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset, size = first.max() + 1, first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, offset + second)), (size, size))
    return connected_components(links, directed=False, return_labels=False) > 1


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
