"""What partners may see: only groups of enough people, none of whom dominates, and only in rounded numbers.

Rounding is what keeps a small group from being had by subtraction, from a total or from another night's figures.
"""

from collections.abc import Callable
from math import floor, log10

import numpy as np
import pandas as pd

SMALLEST = 10  # sessions in a group that partners may see, and the step to which counts are rounded
FEWEST_PEOPLE, FEWEST_IN_A_PERSONA = 5, 10
MOST_SESSIONS, LARGEST_SHARE = 1 / 3, 1 / 2  # what may be one person's: of a group's sessions, of its time or money
SPARSEST = 8  # people's numbers for each session, up to which it is quick to count by them

# For a narrowed page: given the names that a count goes by, whether each session's count must be hidden.
Veil = Callable[..., pd.Series]


def people(cards: pd.Series) -> np.ndarray:
    """A number for the person of each session. One without a card is taken to be somebody else's each time."""
    numbers, known = pd.factorize(cards)
    numbers = numbers.astype(np.int32)
    strangers = np.flatnonzero(numbers < 0)
    numbers[strangers] = np.arange(len(known), len(known) + len(strangers))
    return numbers


def safe_groups(group: np.ndarray, person: np.ndarray, count: int, fewest: int = FEWEST_PEOPLE) -> np.ndarray:
    """Whether each of `count` groups may be shown, given each session's group and person."""
    span, total = int(person.max(initial=0)) + 1, np.bincount(group, minlength=count)
    # A group is safe, whoever is in it, if it is many times all that the keenest player has played.
    keenest = np.bincount(person).max() if span <= SPARSEST * len(person) else len(person) + 1
    sure = (total >= fewest * keenest) & (keenest <= MOST_SESSIONS * total)
    if sure.any():
        rows = np.flatnonzero((~sure)[group])
        group, person = group[rows], person[rows]
    pairs = group.astype(np.int64)
    pairs *= span
    pairs += person
    pairs.sort()
    again, times = np.unique(pairs[1:][pairs[1:] == pairs[:-1]], return_counts=True)
    most = np.ones(count, np.int64)
    np.maximum.at(most, again // span, times + 1)
    distinct = total - np.bincount(again // span, times, count)
    return (total >= SMALLEST) & (sure | ((distinct >= fewest) & (most <= MOST_SESSIONS * total)))


def is_safe(person: np.ndarray, fewest: int = FEWEST_PEOPLE) -> bool:
    return bool(safe_groups(np.zeros(len(person), np.intp), person, 1, fewest)[0])


def exposed(group: np.ndarray, person: np.ndarray, count: int, fewest: int = FEWEST_PEOPLE) -> np.ndarray:
    """Whether each group must not be left by a subtraction: it is not safe, and too large for rounding to cover."""
    return ~safe_groups(group, person, count, fewest) & (np.bincount(group, minlength=count) >= SMALLEST)


def rounded(counts: np.ndarray) -> np.ndarray:
    return (counts + SMALLEST // 2) // SMALLEST * SMALLEST


def roughly(value: float, figures: int = 2) -> float:
    """To so many significant figures, since a median may be one session's own value."""
    return round(value, figures - 1 - floor(log10(abs(value)))) if value and np.isfinite(value) else value


def rows_apart(row: np.ndarray, person: np.ndarray, count: int) -> np.ndarray:
    """Which rows of a table may stand alone. The others are pooled.

    Rounding covers a pool of a few sessions. A larger one takes in the smallest safe rows until it is safe itself.
    """
    apart, sizes = safe_groups(row, person, count), np.bincount(row, minlength=count)
    while apart.any() and sizes[~apart].sum() >= SMALLEST and not is_safe(person[~apart[row]]):
        apart[np.where(apart, sizes, np.inf).argmin()] = False
    return apart


def hidden_cells(
    row: np.ndarray, column: np.ndarray, person: np.ndarray, counts: np.ndarray, also: np.ndarray | bool = False,
    fewest: int = FEWEST_PEOPLE,
) -> np.ndarray:  # fmt: skip
    """Which cells of `counts` to hide, given each session's row, column and person. `also` are hidden in any case.

    Rounding covers a few sessions, but not many sessions of a few people. Where those are all that a row or a column
    hides, its smallest shown cell is hidden too.
    """
    cell = row * counts.shape[1] + column
    hidden = ~safe_groups(cell, person, counts.size, fewest).reshape(counts.shape) | also
    before = -1
    while before < (before := hidden.sum()):
        for line, cells, sizes in ((row, hidden, counts), (column, hidden.T, counts.T)):
            secret = np.flatnonzero(hidden.ravel()[cell])
            lines = np.flatnonzero(exposed(line[secret], person[secret], len(cells), fewest))
            cells[lines, np.where(cells[lines], np.inf, sizes[lines]).argmin(axis=1)] = True
    return hidden


def dominated(amounts: pd.Series, person: pd.Series, most: float = LARGEST_SHARE) -> bool:
    """Whether these sessions' time or money is mostly one person's. `person` has numbers from 0."""
    own = np.bincount(person, amounts.fillna(0), minlength=1)
    return bool(own.max() > most * own.sum())


def shares(amounts: pd.Series, group: pd.Series, person: pd.Series) -> dict[int, float]:
    """Each group's rounded share of an amount. No share, shown or left over, may be mostly one person's."""

    totals = amounts.groupby(group).sum().sort_values()
    heaviest = np.bincount(person, amounts.fillna(0), minlength=1).max()

    def hides_one(groups: list[int]) -> bool:
        if not groups or heaviest < LARGEST_SHARE * totals[groups].sum():
            return False
        member = np.isin(group, groups)
        return dominated(amounts[member], person[member])

    hidden = [number for number in totals.index if hides_one([number])]
    for number in totals.index.drop(hidden):
        hidden += [number] * hides_one(hidden)
    shown = totals.drop(hidden) / totals.sum()
    return {n: round(share, 2) if share >= 0.01 else roughly(share, 1) for n, share in shown.dropna().items()}
