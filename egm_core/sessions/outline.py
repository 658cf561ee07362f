"""Apply the session rule to stretches: where each session lies, and what the weak-session rules ask about."""

import numpy as np
from numba import njit

from egm_core.ledger.lanes import NEVER, Columns, pick
from egm_core.sessions.features import CENTS, SECOND
from egm_core.sessions.rule import SessionRule, ends_session, opens_session, weak_reasons

NEEDED = ("lane", "start", "end", "first_event", "last_event", "last_credit", "rows", "bets", "bonus_games")

_FIELDS = ("first", "stop", "first_row", "rows", "plays", "duration", "pauses", "paused", "paused_credit",
           "handovers", "unfinished")  # fmt: skip
_SESSION = np.dtype([(name, np.int64) for name in _FIELDS])


def outline(stretches: Columns, rules: SessionRule) -> Columns:
    """One row a session. It spans the stretches from `first` up to `stop`; those in none are orphans.

    `first_row` counts from the first row given, and `weak` is a position in WEAK_REASONS or -1.
    """
    found = np.zeros(len(stretches["lane"]), _SESSION)
    pause, handover = round(rules.pause_seconds * SECOND), round(rules.handover_seconds * SECOND)
    limits = (*rules.limits, pause, handover, round(rules.handover_credit * CENTS))
    count = _walk(found, limits, *pick(stretches, *NEEDED))
    sessions = {name: np.ascontiguousarray(found[name][:count]) for name in _FIELDS}
    return sessions | {"weak": weak_reasons(sessions, rules)}


def session_of_stretch(sessions: Columns, stretches: int) -> np.ndarray:
    """For each stretch, the position of its session, or -1 for an orphan."""
    steps = np.zeros(stretches + 1, np.int64)
    numbers = np.arange(1, len(sessions["first"]) + 1)
    steps[sessions["first"]] += numbers
    steps[sessions["stop"]] -= numbers
    return np.cumsum(steps[:-1]) - 1


@njit(cache=True, nogil=True)
def _walk(
    found: np.ndarray, limits: tuple[bool, int, int, int, int, int],
    lane: np.ndarray, start: np.ndarray, end: np.ndarray, first_event: np.ndarray, last_event: np.ndarray,
    credit: np.ndarray, rows: np.ndarray, bets: np.ndarray, bonus_games: np.ndarray,
) -> int:  # fmt: skip
    cash, idle, min_credit, pause, handover, handover_credit = limits
    count = rows_before = 0
    is_open = False
    for stretch in range(len(lane)):
        last = stretch + 1 == len(lane) or lane[stretch + 1] != lane[stretch]
        session = found[count]
        if not is_open and opens_session(first_event[stretch], cash):
            is_open = True
            session.first, session.first_row = stretch, rows_before
        rows_before += rows[stretch]
        if not is_open:
            continue
        session.rows += rows[stretch]
        session.plays += bets[stretch] + bonus_games[stretch]
        gap = NEVER if last else start[stretch + 1] - end[stretch]
        ends = ends_session(last_event[stretch], credit[stretch], gap, cash, idle, min_credit)
        if ends or last:
            session.stop = stretch + 1
            session.duration = end[stretch] - start[session.first]
            session.unfinished = not ends
            is_open = False
            count += 1
            continue
        if gap > pause:
            session.pauses += 1
            session.paused += gap
            session.paused_credit += credit[stretch]
        session.handovers += gap > handover and credit[stretch] < handover_credit
    return count
