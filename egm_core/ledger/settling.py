"""What turns stored rows into transactions: duplicates go, win rows fold in, credit is filled and checked.

Each kernel takes rows ordered by lane and time.
"""

import numpy as np
from numba import njit

from egm_core.ledger.ids import NOBODY
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import BET, BONUS, CASH_IN, WIN


@njit(cache=True, nogil=True)
def find_duplicates(
    by_source: np.ndarray, lane: np.ndarray, time: np.ndarray, source: np.ndarray, event: np.ndarray,
    amount: np.ndarray, win: np.ndarray, credit: np.ndarray, machine: np.ndarray, player: np.ndarray,
    game: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Mark rows that another file also holds, and count them in `by_source` against the later import.

    A row can stand for one row of each other file, so identical plays within a file all count. Rows
    that share a time must come file by file. What only one copy gives (a card, the credit) is kept.
    """
    duplicate = np.zeros(len(lane), np.bool_)
    matched_by = np.full(len(lane), -1, np.int64)
    owner = source.copy()
    tie_start = file_start = resume = 0
    for row in range(1, len(lane)):
        if lane[row] != lane[row - 1] or time[row] != time[row - 1]:
            tie_start = row
        if row == tie_start or source[row] != source[row - 1]:
            file_start, resume = row, 0
        candidates = file_start - tie_start
        for attempt in range(candidates):
            # Copies come in the same order, so the search goes on from the last match.
            other = tie_start + (resume + attempt) % candidates
            if (
                not duplicate[other]
                and matched_by[other] != source[row]
                and event[other] == event[row]
                and amount[other] == amount[row]
                and win[other] == win[row]
                and _agree(credit[other], credit[row], UNKNOWN)
                and _agree(machine[other], machine[row], NOBODY)
                and _agree(player[other], player[row], NOBODY)
                and _agree(game[other], game[row], NOBODY)
            ):
                duplicate[row] = True
                matched_by[other] = source[row]
                by_source[max(owner[other], source[row])] += 1
                owner[other] = min(owner[other], source[row])
                credit[other] = max(credit[other], credit[row])
                player[other] = max(player[other], player[row])
                game[other] = max(game[other], game[row])
                resume = other - tie_start + 1
                break
    return duplicate


@njit(cache=True, nogil=True)
def _agree(first: int, second: int, missing: int) -> bool:
    return first == second or min(first, second) == missing  # `missing` is below every value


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
def follow_credit(
    edges: np.ndarray, opening: np.ndarray, event: np.ndarray, amount: np.ndarray, win: np.ndarray,
    hand_paid: np.ndarray, credit: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Fill in unknown credit, and return what the amounts lead one to expect on each row.

    `opening` is each lane's credit before its first row here, or UNKNOWN.
    """
    expected = np.empty(len(credit), np.int64)
    for lane in range(len(edges) - 1):
        before = opening[lane]
        for row in range(edges[lane], edges[lane + 1]):
            follows = credit_after(max(before, 0), event[row], amount[row], win[row] - hand_paid[row])
            if credit[row] == UNKNOWN:
                credit[row] = follows
            expected[row] = credit[row] if before == UNKNOWN else follows
            before = credit[row]
    return expected
