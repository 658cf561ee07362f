"""How a player responds to what a bet paid: with what stake, and how soon.

A step goes from one bet to the next, with no bonus game between. A stretch adds up its own steps, and keeps enough of
its two ends for the steps between stretches, and the runs of losses across them, to be added when sessions are made.
"""

from math import log

import numpy as np
from numba import njit

from egm_core.ledger.lanes import Columns, Shard, pick
from egm_core.ledger.layers import Layers
from egm_core.logs.schema import BET, BONUS
from egm_core.sessions.features import LOG_UNIT, LONGEST_WAIT, OUTCOMES, RUN

# What came last. A number above 0 is so many bets in a row that paid nothing.
_NOTHING, _WIN, _DISGUISED = 0, -1, -2

# A tally has a row for each of OUTCOMES. A stretch's goes on with a row for each step early in a run of losses that
# opens it, since that counts only if the run began before.
_SUMS = ("steps", "change", "wait")
_TALLIED = [f"{outcome}_{name}" for outcome in OUTCOMES for name in _SUMS]
_EARLY = [f"early_{step}_{name}" for step in range(1, RUN) for name in _SUMS]
_ENDS = ("stake_changes", "first_stake", "last_stake", "last_outcome", "opens_with_bonus")
_AFTER_RUN, _KINDS = len(OUTCOMES) - 1, len(OUTCOMES)
COLUMNS = (*_TALLIED, *_EARLY, *_ENDS)


def added(rows: Columns, stretches: Columns) -> Columns:
    """The stretches that were cut from these rows, with the COLUMNS added."""
    found = np.zeros((len(COLUMNS), len(stretches["rows"])), np.int64)
    tally = np.zeros(len(_TALLIED) + len(_EARLY), np.int64)
    _within(found, tally, stretches["rows"], *pick(rows, "timestamp", "event", "amount", "win"))
    return stretches | dict(zip(COLUMNS, found, strict=True))


def stored_in(stretches: Layers) -> bool:
    """Whether a ledger's stretches have the COLUMNS. Those of earlier releases do not."""
    return set(COLUMNS) <= set(stretches.table(Shard(0, 0)).column_names)


def of_sessions(stretches: Columns, sessions: Columns) -> Columns:
    """Each session's tally, its `stake_changes`, its `last_stake` and its `final_losses`."""
    names = (*_TALLIED, "stake_changes", "last_stake", "final_losses")
    found, tallies = np.zeros((len(names), len(sessions["first"])), np.int64), pick(stretches, *_TALLIED, *_EARLY)
    ends = pick(stretches, "bets", "bonus_games", "first_bet", "last_bet", *_ENDS)
    _across(found, np.zeros(len(_TALLIED), np.int64), sessions["first"], sessions["stop"], np.stack(tallies), *ends)
    return dict(zip(names, found, strict=True))


@njit(cache=True, nogil=True, inline="always")
def _step(tally: np.ndarray, kind: int, before: int, after: int, wait: int) -> None:
    tally[3 * kind] += 1
    if before != after:  # in whole units, so that a stake that comes back leaves exactly no change
        tally[3 * kind + 1] += round(LOG_UNIT * log(max(after, 1))) - round(LOG_UNIT * log(max(before, 1)))
    tally[3 * kind + 2] += min(wait, LONGEST_WAIT)


@njit(cache=True, nogil=True)
def _within(
    found: np.ndarray, tally: np.ndarray, rows: np.ndarray, time: np.ndarray, event: np.ndarray, amount: np.ndarray,
    win: np.ndarray,
) -> None:  # fmt: skip
    stop = 0
    for stretch in range(len(rows)):
        start, stop = stop, stop + rows[stretch]
        plays = changes = first_stake = stake = then = bonus_first = 0
        outcome, staked = _NOTHING, False
        for row in range(start, stop):
            if event[row] == BONUS:
                bonus_first += plays == 0
                plays, outcome = plays + 1, _NOTHING
            elif event[row] == BET:
                if outcome < 0 or outcome >= RUN:
                    _step(tally, -outcome - 1 if outcome < 0 else _AFTER_RUN, stake, amount[row], time[row] - then)
                elif outcome > 0 and outcome == plays:
                    _step(tally, _AFTER_RUN + outcome, stake, amount[row], time[row] - then)
                changes += staked and amount[row] != stake
                first_stake = first_stake if staked else amount[row]
                plays, stake, then, staked = plays + 1, amount[row], time[row], True
                outcome = max(outcome, 0) + 1 if win[row] <= 0 else _DISGUISED if win[row] < stake else _WIN
        for column in range(len(tally)):
            found[column, stretch], tally[column] = tally[column], 0
        for place, value in enumerate((changes, first_stake, stake, outcome, bonus_first)):
            found[len(tally) + place, stretch] = value


@njit(cache=True, nogil=True)
def _across(
    found: np.ndarray, tally: np.ndarray, first: np.ndarray, stop: np.ndarray, tallies: np.ndarray, bets: np.ndarray,
    bonus_games: np.ndarray, first_bet: np.ndarray, last_bet: np.ndarray, stake_changes: np.ndarray,
    first_stake: np.ndarray, last_stake: np.ndarray, last_outcome: np.ndarray, bonus_first: np.ndarray,
) -> None:  # fmt: skip
    for session in range(len(first)):
        outcome, before, changes = _NOTHING, -1, 0
        for stretch in range(first[session], stop[session]):
            plays, losses = bets[stretch] + bonus_games[stretch], max(outcome, 0)
            if plays == 0:
                continue
            if (outcome < 0 or outcome >= RUN) and not bonus_first[stretch]:
                kind, wait = -outcome - 1 if outcome < 0 else _AFTER_RUN, first_bet[stretch] - last_bet[before]
                _step(tally, kind, last_stake[before], first_stake[stretch], wait)
            for kind in range(_AFTER_RUN + RUN):
                if kind < _KINDS or losses + kind - _AFTER_RUN >= RUN:
                    for part in range(3):
                        tally[3 * min(kind, _AFTER_RUN) + part] += tallies[3 * kind + part, stretch]
            outcome = losses + plays if last_outcome[stretch] == plays else last_outcome[stretch]
            if bets[stretch]:
                changes += stake_changes[stretch] + (before >= 0 and first_stake[stretch] != last_stake[before])
                before = stretch
        for column in range(len(tally)):
            found[column, session], tally[column] = tally[column], 0
        for place, value in enumerate((changes, last_stake[before] if before >= 0 else 0, max(outcome, 0))):
            found[len(tally) + place, session] = value
