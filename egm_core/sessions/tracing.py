"""Work out sessions' curves from their transactions, reading each lane only from the first of them on."""

import numpy as np
from numba import njit

from egm_core.ledger import lanes, layers
from egm_core.ledger.lanes import Columns, Shard, Window, pick
from egm_core.logs.schema import BET
from egm_core.sessions import cutting
from egm_core.sessions.building import Stretches
from egm_core.sessions.curves import CURVES, POINTS
from egm_core.sessions.features import CENTS, SECOND
from egm_core.sessions.rows import starts_in
from egm_core.sessions.rule import SessionRule

WAIT_LIMIT = 3  # a wait counts as within this factor of the session's median, so that a break is no change of pace


def trace(source: Stretches, rules: SessionRule, sessions: Columns, shard: Shard) -> np.ndarray:
    """The curves of a shard's `wanted` sessions, by session, curve and tenth. What the log cannot give is NaN.

    `sessions` has the `lane`, `start`, `end` and `transactions` of every session, weak ones too.
    """
    sessions = lanes.take(sessions, lanes.span(sessions["lane"], shard))
    wanted = lanes.take(sessions, sessions["wanted"])
    curves = np.full((len(wanted["lane"]), len(CURVES), POINTS), np.nan)
    if len(curves) == 0:
        return curves
    shard = Shard(wanted["lane"][0], wanted["lane"][-1] + 1)
    window = layers.back_to_a_start(sessions, Window.earliest(wanted["lane"], wanted["start"] + 1))
    rows = cutting.rows_from(source.ledger, source.stored, shard, window)
    read = lanes.take(sessions, sessions["start"] >= window.of(sessions["lane"]))
    read["place"] = np.arange(len(read["lane"])) - np.searchsorted(read["lane"], read["lane"])
    starts = starts_in(rows, rules, lanes.take(read, read["wanted"]))
    _trace(curves, starts, wanted["transactions"], *pick(rows, "timestamp", "event", "amount", "credit"))
    if "credit" not in source.ledger.traits:
        curves[:, 2] = np.nan
    return curves


@njit(cache=True, nogil=True)
def _trace(
    curves: np.ndarray, starts: np.ndarray, counts: np.ndarray, time: np.ndarray, event: np.ndarray, amount: np.ndarray,
    credit: np.ndarray,
) -> None:  # fmt: skip
    bets, waits = np.empty(counts.max(), np.int64), np.empty(counts.max())
    for session in range(len(starts)):
        count = 0
        for row in range(starts[session], starts[session] + counts[session]):
            if event[row] == BET:
                bets[count], count = row, count + 1
        for bet in range(count - 1):
            waits[bet] = time[bets[bet + 1]] - time[bets[bet]]
        usual = np.median(waits[: count - 1])
        for tenth in range(POINTS):
            first, stop = count * tenth // POINTS, count * (tenth + 1) // POINTS
            staked = held = waited = 0.0
            for bet in range(first, stop):
                staked, held = staked + amount[bets[bet]], held + credit[bets[bet]]
                waited += min(max(waits[bet], usual / WAIT_LIMIT), usual * WAIT_LIMIT) if bet < count - 1 else 0
            curves[session, 0, tenth] = staked / (stop - first) / CENTS
            curves[session, 2, tenth] = held / (stop - first) / CENTS
            if usual > 0:  # or the log's clock is too coarse to show a pace
                curves[session, 1, tenth] = (min(stop, count - 1) - first) * 60 * SECOND / waited
