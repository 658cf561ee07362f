"""The money on a machine's meter: win rows fold into their plays, and credit is filled in and checked.

Each kernel takes rows ordered by lane and time.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT, WIN

VACANT = 180 * 1_000_000  # a machine that stands for longer and is then given money may have been empty
SMALL_CHANGE = 100  # less than this may really have been left in it, and have gone unspent


@njit(cache=True, nogil=True)
def fold_wins(
    lane: np.ndarray, event: np.ndarray, win: np.ndarray, hand_paid: np.ndarray, credit: np.ndarray
) -> np.ndarray:
    """Add each win row to the play before it, and mark it. One with no play before it stays a row."""
    folded = np.zeros(len(lane), np.bool_)
    play = -1
    for row in range(len(lane)):
        if event[row] == BET or event[row] == BONUS:
            play = row
        elif event[row] == WIN and play >= 0 and lane[play] == lane[row]:
            folded[row] = True
            win[play] += win[row]
            hand_paid[play] += hand_paid[row]
            for earlier in range(play, row):
                if credit[earlier] != UNKNOWN:
                    credit[earlier] += win[row] - hand_paid[row]
            if play == row - 1 and credit[row] != UNKNOWN:
                credit[play] = credit[row]
    return folded


@njit(cache=True, nogil=True)
def credit_after(before: int, event: int, amount: int, win: int) -> int:
    """The credit that follows from one row, where `win` is what reached the meter.

    It never goes below zero: a log that starts in mid-session pays out money that it never saw go in.
    """
    return before + amount if event == CASH_IN else max(before - amount, 0) + win


@njit(cache=True, nogil=True)
def visit_ends(lane: np.ndarray, start: np.ndarray, end: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Which rows or stretches may leave the machine empty: money comes next, after a cash-out or a vacant spell.

    `first` and `last` are the events with which each begins and ends.
    """
    ends = np.zeros(len(lane), np.bool_)
    for row in range(len(lane) - 1):
        left = last[row] == CASH_OUT or start[row + 1] - end[row] > VACANT
        ends[row] = left and first[row + 1] == CASH_IN and lane[row + 1] == lane[row]
    return ends


def follow_credit(
    edges: np.ndarray, opening: np.ndarray, ends: np.ndarray, event: np.ndarray, amount: np.ndarray, paid: np.ndarray,
    credit: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Fill in unknown credit. Returns what the amounts lead one to expect on each row, and where it was filled in.

    `opening` is each lane's credit before its first row here, or UNKNOWN, and `paid` is the part of a win that
    reached the meter. At the `ends` of visits, rebuilt credit recovers from lost rows.
    """
    expected, rebuilt = np.empty(len(credit), np.int64), credit == UNKNOWN
    _follow(expected, rebuilt, edges, opening, ends, event, amount, paid, credit)
    return expected, rebuilt


@njit(cache=True, nogil=True)
def _follow(
    expected: np.ndarray, rebuilt: np.ndarray, edges: np.ndarray, opening: np.ndarray, ends: np.ndarray,
    event: np.ndarray, amount: np.ndarray, paid: np.ndarray, credit: np.ndarray,
) -> None:  # fmt: skip
    for lane in range(len(edges) - 1):
        before = opening[lane]
        for row in range(edges[lane], edges[lane + 1]):
            follows = credit_after(max(before, 0), event[row], amount[row], paid[row])
            if rebuilt[row]:
                credit[row] = follows
                if ends[row] and follows > 0:
                    credit[row] -= _never_there(row, edges[lane + 1], ends, event, amount, paid, credit)
                elif event[row] == CASH_OUT:
                    follows = max(before, 0) - amount[row]  # below zero if a cash-in or a win was lost
            expected[row] = credit[row] if before == UNKNOWN else follows
            before = credit[row]


@register_jitable
def _never_there(
    end: int, stop: int, ends: np.ndarray, event: np.ndarray, amount: np.ndarray, paid: np.ndarray, credit: np.ndarray
) -> int:
    """How much of the credit at a visit's end the whole next visit neither stakes nor cashes out."""
    level = unspent = credit[end]
    emptied = event[end] == CASH_OUT
    for row in range(end + 1, stop):
        if credit[row] != UNKNOWN:
            return 0
        if event[row] != CASH_IN:
            unspent = min(unspent, max(level - amount[row], 0))
        level = credit_after(level, event[row], amount[row], paid[row])
        if ends[row]:
            emptied |= event[row] == CASH_OUT
            break
    return unspent if emptied or unspent >= SMALL_CHANGE else 0
