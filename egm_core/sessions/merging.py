"""Merge each session's stretches into the totals that features are computed from."""

import numpy as np
import pyarrow as pa
from numba import njit

from egm_core.ledger.ids import NOBODY
from egm_core.ledger.lanes import Columns, pick
from egm_core.logs.schema import CASH_OUT
from egm_core.sessions.stretches import COUNTED, MEASURED

_FIELDS = ("max_stake", "top_bets", "max_credit", "bet_gap", "game_changes")
_ORDERED = np.dtype([*((name, np.int64) for name in _FIELDS), ("gap_squares_between", np.float64)])


def merge(stretches: Columns, sessions: Columns) -> Columns:
    """The outline of sessions with their totals added, and the ids that hold most of their rows."""
    first, stop = sessions["first"], sessions["stop"]
    totals = sessions | {name: _sums(stretches[name], first, stop) for name in COUNTED + MEASURED}
    ordered = np.zeros(len(first), _ORDERED)
    names = ("bets", "first_bet", "last_bet", "max_stake", "top_bets", "max_credit", "game_id")
    _in_order(ordered, first, stop, *pick(stretches, *names))
    totals |= {name: np.ascontiguousarray(ordered[name]) for name in _FIELDS}
    totals["bet_gap_squares"] += ordered["gap_squares_between"]
    totals["bet_gaps"] = np.maximum(totals["bets"] - 1, 0)
    totals["lane"], totals["start"] = stretches["lane"][first], stretches["start"][first]
    totals["end"], totals["last_credit"] = stretches["end"][stop - 1], stretches["last_credit"][stop - 1]
    totals["cashed_out"] = stretches["last_event"][stop - 1] == CASH_OUT
    for name in ("machine_id", "player_id", "venue_id"):
        totals[name], _ = commonest(stretches[name], stretches["rows"], first, stop)
    plays = stretches["bets"] + stretches["bonus_games"]
    totals["game_id"], totals["games"] = commonest(stretches["game_id"], plays, first, stop)
    return totals


def _sums(values: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    _add(sums := np.zeros(len(first), values.dtype), values, first, stop)
    return sums


@njit(cache=True, nogil=True)
def _add(sums: np.ndarray, values: np.ndarray, first: np.ndarray, stop: np.ndarray) -> None:
    for session in range(len(first)):
        for stretch in range(first[session], stop[session]):
            sums[session] += values[stretch]


@njit(cache=True, nogil=True)
def _in_order(
    totals: np.ndarray, first: np.ndarray, stop: np.ndarray, bets: np.ndarray, first_bet: np.ndarray,
    last_bet: np.ndarray, max_stake: np.ndarray, top_bets: np.ndarray, max_credit: np.ndarray, game: np.ndarray,
) -> None:  # fmt: skip
    for session in range(len(first)):
        total = totals[session]
        total.max_credit = max_credit[first[session]]
        previous, playing = -1, NOBODY
        for stretch in range(first[session], stop[session]):
            total.max_credit = max(total.max_credit, max_credit[stretch])
            if game[stretch] != NOBODY:
                total.game_changes += playing != NOBODY and game[stretch] != playing
                playing = game[stretch]
            if bets[stretch] == 0:
                continue
            between = first_bet[stretch] - last_bet[previous] if previous >= 0 else 0
            total.bet_gap += between + last_bet[stretch] - first_bet[stretch]
            total.gap_squares_between += float(between) ** 2
            previous = stretch
            if max_stake[stretch] > total.max_stake:
                total.max_stake, total.top_bets = max_stake[stretch], 0
            if max_stake[stretch] == total.max_stake:
                total.top_bets += top_bets[stretch]


def commonest(ids: np.ndarray, weights: np.ndarray, first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each session, the id of greatest weight (the first to reach it), and how many ids it has."""
    encoded = pa.array(ids).dictionary_encode()
    distinct = encoded.dictionary.to_numpy().copy()
    winners, counts, seen_in, weight = (np.zeros(len(one), np.int64) for one in (first, first, distinct, distinct))
    _commonest(winners, counts, seen_in, weight, encoded.indices.to_numpy().copy(), distinct, weights, first, stop)
    return winners, counts


@njit(cache=True, nogil=True)
def _commonest(
    winners: np.ndarray, counts: np.ndarray, seen_in: np.ndarray, weight: np.ndarray,
    codes: np.ndarray, distinct: np.ndarray, weights: np.ndarray, first: np.ndarray, stop: np.ndarray,
) -> None:  # fmt: skip
    for session in range(len(first)):
        best = -1
        for stretch in range(first[session], stop[session]):
            code = codes[stretch]
            if distinct[code] == NOBODY:
                continue
            if seen_in[code] != session + 1:
                seen_in[code], weight[code] = session + 1, 0
                counts[session] += 1
            weight[code] += weights[stretch]
            if weight[code] > best:
                best, winners[session] = weight[code], distinct[code]
