"""Seat each arriving player at a machine and play their session, one transaction at a time.

Compiled, since a jurisdiction's log has 150 million rows. Money is in cents and time in whole seconds.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT
from egm_core.simulation.games import CUMULATIVE_CHANCES, GAMES, GAMES_PER_MACHINE, NOTES, PRIZES, STAKES
from egm_core.simulation.styles import EARLY_WINNER, OUTLIER

VISIT = np.dtype(
    [(name, np.int64) for name in ("arrival", "player", "venue", "style", "plays", "machine", "favourite", "cap")]
)
MACHINE = np.dtype([("free_at", np.int64), ("credit", np.int64)])
ROW = np.dtype(
    [("time", np.int64), ("amount", np.int64), ("win", np.int64), ("credit", np.int64), ("event", np.int64),
     ("game", np.int64)]
)  # fmt: skip

NO_GAME = -1
SMALL_CHANGE = 100  # most players do not bother to collect less
HANDOVER = 0.10  # of players who find a machine in use, the share who wait for it
LONGEST_WAIT = 900
FETCHES_CASH = 0.03  # the share of refills that need a walk to the cash machine
BANKS_A_WIN = 0.25  # the chance of a partial cash-out after a large prize
ABANDONS_CREDIT = 0.02  # the share of players who walk away from a few dollars


def most_rows(plays: np.ndarray) -> int:
    """A play brings at most one refill and one partial cash-out, and a session has two cash rows of its own."""
    return int((3 * plays + 2).sum())


@njit(cache=True, nogil=True)
def play_in_turn(
    ends: np.ndarray, visits: np.ndarray, opening: np.ndarray, closing: np.ndarray, venue_starts: np.ndarray,
    machines: np.ndarray, player_free_at: np.ndarray, rows: np.ndarray, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Fill `rows`, each visit's machine, and `ends` with the row after each visit's last."""
    at: Any = np.int64(0)  # a plain 0 has a type of its own, for which all that follows would be compiled again
    for i in range(len(visits)):
        visit = visits[i]
        ready = max(visit.arrival, player_free_at[visit.player])
        visit.machine, start = _seat(machines, venue_starts[visit.venue], venue_starts[visit.venue + 1], ready, rng)
        machine = machines[visit.machine]
        if visit.style == OUTLIER:
            at = _stray_event(rows, at, start, machine.credit, visit.machine, rng)
        else:
            at = _session(rows, at, start, machine.credit, visit, opening[i], closing[i], rng)
        machine.credit = rows[at - 1].credit
        machine.free_at = rows[at - 1].time + 5
        player_free_at[visit.player] = rows[at - 1].time + 30
        ends[i] = at


@register_jitable
def _seat(machines: np.ndarray, first: int, end: int, ready: int, rng: np.random.Generator) -> tuple[int, int]:
    """A free machine of the venue, or the one that falls free soonest, and when play starts there."""
    chosen, soonest, free = -1, -1, 0
    for machine in range(first, end):
        if machines[machine].free_at <= ready:
            free += 1
            if rng.random() * free < 1:
                chosen = machine
        elif soonest < 0 or machines[machine].free_at < machines[soonest].free_at:
            soonest = machine
    if soonest >= 0:
        free_at = machines[soonest].free_at
        if chosen < 0 or (free_at - ready < LONGEST_WAIT and rng.random() < HANDOVER):
            return soonest, free_at + _seconds(60.0, 0.9, rng)
    return chosen, ready


@register_jitable
def _session(
    rows: np.ndarray, at: int, time: int, credit: int, visit: Any, opening: Any, closing: Any, rng: np.random.Generator
) -> int:
    note = _nearest(NOTES, 100 * opening.note)
    inserted = note
    at, credit = _write(rows, at, time, CASH_IN, note, 0, credit, NO_GAME)
    slot = int(rng.random() * GAMES_PER_MACHINE)
    if visit.favourite:
        wanted = visit.favourite - 1
        for other in range(GAMES_PER_MACHINE):
            if abs(_game(visit.machine, other) - wanted) < abs(_game(visit.machine, slot) - wanted):
                slot = other
    stake = _nearest(STAKES, 100 * opening.stake)
    losses = bonus_games = net = 0
    pace = 1.0
    for play in range(visit.plays):
        done = play / visit.plays
        usual = 100 * _between(opening.stake, closing.stake, done)
        if rng.random() < _between(opening.restake, closing.restake, done):
            stake = _nearest(STAKES, usual * rng.lognormal(0, 0.35))
        stake = min(stake, visit.cap or stake)
        if credit < stake and play > 0 and rng.random() * (1 + opening.refill) < opening.refill:
            time += _seconds(240.0 if rng.random() < FETCHES_CASH else 18.0, 0.6, rng)
            refill = _nearest(NOTES, note * rng.lognormal(0, 0.35))
            inserted += refill
            at, credit = _write(rows, at, time, CASH_IN, refill, 0, credit, NO_GAME)
        elif credit < stake and play > 0:
            break

        if play % 16 == 0:
            pace = pace**0.8 * rng.lognormal(0, 0.06)
        time += _seconds(pace * _between(opening.gap, closing.gap, done), 0.25, rng)
        if rng.random() < _between(opening.breaks, closing.breaks, done):
            time += _seconds(100.0, 0.8, rng)
        if bonus_games == 0 and rng.random() < _between(opening.switch, closing.switch, done):
            slot = (slot + 1 + int(rng.random() * (GAMES_PER_MACHINE - 1))) % GAMES_PER_MACHINE
            time += _seconds(8.0, 0.5, rng)

        if bonus_games:
            event, amount = BONUS, _nearest(STAKES, stake * _between(opening.bonus_stake, closing.bonus_stake, done))
            bonus_games -= 1
        else:
            event, amount = BET, stake
            if rng.random() < _between(opening.bonus, closing.bonus, done):
                bonus_games = 1 + int(rng.random() * 5)
        amount = min(amount, credit, visit.cap or amount)
        game = _game(visit.machine, slot)
        win = _prize(game, amount, rng)
        # This style is named for its outcome: of all who mean to leave on a win, it is those who got one.
        while visit.style == EARLY_WINNER and play == visit.plays - 1 and win < 2 * amount:
            win = _prize(game, amount, rng)
        at, credit = _write(rows, at, time, event, amount, win, credit, game)

        net += win - amount
        if win >= opening.stop_win * stake or -net >= opening.stop_loss * inserted:
            break
        losses = 0 if win else losses + 1
        if losses == 5:
            stake = _react(stake, usual, _between(opening.after_loss, closing.after_loss, done))
        elif win >= 3 * stake:
            stake = _react(stake, usual, _between(opening.after_win, closing.after_win, done))
        if win >= 20 * stake and credit >= 3 * note and rng.random() < BANKS_A_WIN:
            time += _seconds(12.0, 0.5, rng)
            at, credit = _write(rows, at, time, CASH_OUT, (credit - note) // 500 * 500, 0, credit, NO_GAME)

    collects = 0.15 if credit < SMALL_CHANGE else 1 - ABANDONS_CREDIT if credit < 3 * SMALL_CHANGE else 1.0
    if credit > 0 and rng.random() < collects:
        at, credit = _write(rows, at, time + _seconds(8.0, 0.6, rng), CASH_OUT, credit, 0, credit, NO_GAME)
    return at


@register_jitable
def _stray_event(rows: np.ndarray, at: int, time: int, credit: int, machine: int, rng: np.random.Generator) -> int:
    """A bet with someone's leftover credit, a faulty cash-in, or a note swapped for a receipt."""
    if credit >= STAKES[0]:
        stake, game = STAKES[0], _game(machine, 0)
        at, credit = _write(rows, at, time, BET, stake, _prize(game, stake, rng), credit, game)
    elif rng.random() < 0.85:
        at, credit = _write(rows, at, time, CASH_IN, 5 * (1 + int(rng.random() * 10)), 0, credit, NO_GAME)
    else:
        at, credit = _write(rows, at, time, CASH_IN, NOTES[2], 0, credit, NO_GAME)
    if credit >= SMALL_CHANGE:
        at, credit = _write(rows, at, time + _seconds(8.0, 0.6, rng), CASH_OUT, credit, 0, credit, NO_GAME)
    return at


@register_jitable
def _write(
    rows: np.ndarray, at: int, time: int, event: int, amount: int, win: int, credit: int, game: int
) -> tuple[int, int]:
    """The only place where credit changes. Returns the next row and the new credit."""
    row = rows[at]
    row.time, row.event, row.amount, row.win, row.game = time, event, amount, win, game
    row.credit = credit + amount if event == CASH_IN else credit - amount + win
    return at + 1, row.credit


@register_jitable
def _react(stake: int, usual: float, factor: float) -> int:
    """The stake after a win or a run of losses: moved by `factor`, and drawn back towards the usual one."""
    return _nearest(STAKES, factor * np.sqrt(stake * usual))


@register_jitable
def _prize(game: int, stake: int, rng: np.random.Generator) -> int:
    draw = rng.random()
    if draw >= CUMULATIVE_CHANCES[game, -1]:
        return 0
    prize = np.int64(0)
    while CUMULATIVE_CHANCES[game, prize] < draw:  # np.searchsorted takes most of a second to compile
        prize += 1
    return round(stake * PRIZES[prize])


@register_jitable
def _game(machine: int, slot: int) -> int:
    return (5 * machine + 7 * slot) % GAMES


@register_jitable
def _nearest(ladder: np.ndarray, wanted: float) -> int:
    for step in range(len(ladder) - 1):
        if wanted * wanted < ladder[step] * ladder[step + 1]:
            return ladder[step]
    return ladder[-1]


@register_jitable
def _seconds(median: float, spread: float, rng: np.random.Generator) -> int:
    """At least a second, so that no two rows of a machine share a time."""
    return max(1, round(median * rng.lognormal(0, spread)))


@register_jitable
def _between(opening: float, closing: float, done: float) -> float:
    return opening + (closing - opening) * done
