"""Cut transactions once into stretches: runs of rows that no threshold can part.

A stretch carries counts, sums and squares that merge, so new thresholds never read the rows again.
"""

import numpy as np
from numba import njit

from egm_core.ledger.ids import NOBODY
from egm_core.ledger.lanes import Columns, pick
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT
from egm_core.sessions.features import SECOND

CUT_SECONDS = 30

# Totals that merge by adding. Money is whole cents; only squares and shares are floating point.
COUNTED = ("bets", "bonus_games", "cash_ins", "cash_outs", "stake", "bonus_stake", "cash_in", "cash_out",
           "primary_win", "bonus_win")  # fmt: skip
MEASURED = ("stake_squares", "bonus_stake_squares", "cash_in_squares", "bet_gap_squares", "risk")
_OTHERS = ("max_stake", "top_bets", "max_credit", "first_bet", "last_bet", "game_id")
_TOTALS = np.dtype([*((name, np.int64) for name in COUNTED + _OTHERS), *((name, np.float64) for name in MEASURED)])


def cut(rows: Columns, seconds: float = CUT_SECONDS) -> Columns:
    """Stretches of rows ordered by lane and time.

    One starts at each cash-in, after each cash-out, after each gap of `seconds` or more, and where the
    machine, card or game changes.
    """
    marks = pick(rows, "lane", "timestamp", "event", "machine_id", "player_id", "game_id")
    _mark_starts(starting := np.empty(len(rows["lane"]), bool), round(seconds * SECOND), *marks)
    starts = np.flatnonzero(starting)
    edges = np.append(starts, len(rows["lane"]))
    lasts = edges[1:] - 1
    totals = np.zeros(len(starts), _TOTALS)
    money = pick(rows, "timestamp", "event", "amount", "win", "hand_paid", "credit", "game_id")
    _add_up(totals, edges, *money)
    return {
        **{name: rows[name][starts] for name in ("lane", "machine_id", "player_id", "venue_id")},
        "start": rows["timestamp"][starts],
        "end": rows["timestamp"][lasts],
        "first_event": rows["event"][starts],
        "last_event": rows["event"][lasts],
        "last_credit": rows["credit"][lasts],
        "rows": np.diff(edges),
        **{name: np.ascontiguousarray(totals[name]) for name in COUNTED + MEASURED + _OTHERS},
    }


@njit(cache=True, nogil=True)
def _mark_starts(
    starts: np.ndarray, gap: int, lane: np.ndarray, time: np.ndarray, event: np.ndarray, machine: np.ndarray,
    player: np.ndarray, game: np.ndarray,
) -> None:  # fmt: skip
    playing = NOBODY
    for row in range(len(lane)):
        played = game[row] if event[row] == BET or event[row] == BONUS else NOBODY
        starts[row] = (
            row == 0
            or lane[row] != lane[row - 1]
            or event[row] == CASH_IN
            or event[row - 1] == CASH_OUT
            or time[row] - time[row - 1] >= gap
            or machine[row] != machine[row - 1]
            or player[row] != player[row - 1]
            or (played != NOBODY and playing != NOBODY and played != playing)
        )
        if starts[row] or played != NOBODY:
            playing = played


@njit(cache=True, nogil=True)
def _add_up(
    totals: np.ndarray, edges: np.ndarray, time: np.ndarray, event: np.ndarray, amount: np.ndarray, win: np.ndarray,
    hand_paid: np.ndarray, credit: np.ndarray, game: np.ndarray,
) -> None:  # fmt: skip
    for stretch in range(len(totals)):
        total = totals[stretch]
        total.max_credit = credit[edges[stretch]]
        for row in range(edges[stretch], edges[stretch + 1]):
            value = amount[row]
            total.max_credit = max(total.max_credit, credit[row])
            if event[row] == BET:
                if total.bets == 0:
                    total.first_bet = time[row]
                else:
                    total.bet_gap_squares += float(time[row] - total.last_bet) ** 2
                total.last_bet = time[row]
                total.bets += 1
                total.stake += value
                total.stake_squares += float(value) ** 2
                total.primary_win += win[row]
                total.risk += value / max(credit[row] + value - win[row] + hand_paid[row], value, 1)
                if value > total.max_stake:
                    total.max_stake, total.top_bets = value, 0
                total.top_bets += value == total.max_stake
            elif event[row] == BONUS:
                total.bonus_games += 1
                total.bonus_stake += value
                total.bonus_stake_squares += float(value) ** 2
                total.bonus_win += win[row]
            elif event[row] == CASH_IN:
                total.cash_ins += 1
                total.cash_in += value
                total.cash_in_squares += float(value) ** 2
            elif event[row] == CASH_OUT:
                total.cash_outs += 1
                total.cash_out += value
            else:  # a win with no play before it
                total.primary_win += win[row]
            if (event[row] == BET or event[row] == BONUS) and game[row] != NOBODY:
                total.game_id = game[row]
