"""Spells of play: what one card, or nobody's, did in one session between breaks. Rules and contacts are judged on them.

They come from stretches, so no transaction is read. Weak sessions and orphans count: a very long session is the point.
"""

import numpy as np
import pyarrow as pa

from egm_core.ledger import layers
from egm_core.ledger.ids import Names
from egm_core.ledger.lanes import Shard, Window
from egm_core.ledger.layers import Layers
from egm_core.outreach import clock
from egm_core.outreach.rules import BREAK_SECONDS
from egm_core.sessions import outline
from egm_core.sessions.building import Stretches
from egm_core.sessions.features import CENTS, SECOND
from egm_core.sessions.rule import SessionRule

_IDS = ("machine_id", "player_id", "venue_id")
_SUMMED = ("stake", "bonus_stake", "primary_win", "bonus_win", "cash_in", "cash_ins")


def spells_in(
    source: Stretches, sessions: Layers, rules: SessionRule, names: Names, since: Window, zone: str, shard: Shard
) -> pa.Table:
    """A shard's spells from `since` on, with all of any session that was open then. Times are in seconds."""
    window = None
    if source.serve(rules):
        window, _ = sessions.moved_back(shard, ["end"], since, layers.back_to_a_start)
        cut = source.stored.columns(shard, [*outline.NEEDED, *_IDS, *_SUMMED], window)
    else:
        cut = source.read(rules, shard)
    found, ids = outline.outline(cut, rules), sessions.table(shard, ["session_id"], window)["session_id"].to_numpy()
    assert len(ids) == len(found["first"])
    session = np.append(ids, 0)[outline.session_of_stretch(found, len(cut["lane"]))]
    opens = np.zeros(len(session), np.int64)
    opens[found["first"]] = 1
    start, end = cut["start"] / SECOND, cut["end"] / SECOND
    day = clock.day_of_play(start, zone)
    new = start - np.roll(end, 1) >= BREAK_SECONDS
    for values in (session, day, cut["lane"], cut["player_id"]):
        new |= values != np.roll(values, 1)
    new[:1] = True
    first = np.flatnonzero(new)
    sums = {name: np.add.reduceat(cut[name], first) for name in (*_SUMMED, "bets", "bonus_games")}
    staked, won = sums["stake"] + sums["bonus_stake"], sums["primary_win"] + sums["bonus_win"]
    refills = np.where(session > 0, cut["cash_ins"] - opens * rules.cash, 0)
    return pa.table(
        {
            "session_id": session[first],  # 0 for orphans
            **{name: names.of(cut[name][first]) for name in _IDS},
            "start": start[first],
            "end": np.maximum.reduceat(end, first),
            "day": day[first],
            "plays": sums["bets"] + sums["bonus_games"],
            "bets": sums["bets"],
            "wagered": staked / CENTS,
            "won": won / CENTS,
            "net_loss": (staked - won) / CENTS,
            "cash_in": sums["cash_in"] / CENTS,
            "cash_ins": sums["cash_ins"],
            "refills": np.add.reduceat(refills, first),
        }
    )
