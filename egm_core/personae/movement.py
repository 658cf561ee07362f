"""How carded players move between personae, exactly or as partners may see it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.ordering import order_by
from egm_core.personae import privacy

STEPS = {"session": "Session to session", "week": "Week to week", "month": "Month to month"}


def movement(sessions: pd.DataFrame, groups: Sequence[int], exact: bool = False) -> pd.DataFrame:
    """For each `step` and persona `before`: the `moves` from it, and those to each persona, empty where hidden.

    A player's persona in a week or month is that of most of their sessions, then of most of their time. A move leads
    to the next one in which they played. A count is shown only if enough different players are behind it.
    """
    group = pd.Index(groups).get_indexer(sessions["group"])
    rows = np.flatnonzero(sessions["player_id"].notna().to_numpy() & (group >= 0))
    carded = sessions[["player_id", "start", "week", "month", "duration"]].take(rows)
    carded = carded.assign(player=pd.factorize(carded["player_id"])[0], group=group[rows])
    tables = []
    for step in STEPS:
        player, group = _in_order(carded) if step == "session" else _main_personae(carded, step, groups)
        same = player[1:] == player[:-1]
        before, after, shape = group[:-1][same], group[1:][same], (len(groups), len(groups))
        counts = np.bincount(before * len(groups) + after, minlength=len(groups) ** 2).reshape(shape)
        hidden, moves = np.zeros(shape, bool), counts.sum(axis=1)
        if not exact:
            hidden = privacy.hidden_cells(before, after, player[1:][same], counts, fewest=privacy.FEWEST_IN_A_PERSONA)
            counts, moves = privacy.rounded(counts), privacy.rounded(moves)
        table = pd.DataFrame(np.where(hidden, np.nan, counts), columns=list(map(str, groups)))
        tables.append(table.assign(step=step, before=groups, moves=moves)[~hidden.all(axis=1) & (moves > 0)])
    return pd.concat(tables, ignore_index=True)


def _in_order(carded: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The player and group of each session, by player and time."""
    order = order_by(player := carded["player"].to_numpy(), carded["start"].astype("int64").to_numpy())
    return player[order], carded["group"].to_numpy()[order]


def _main_personae(carded: pd.DataFrame, period: str, groups: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The same, of each period in which a player played. A tie in sessions and time goes to the highest number."""
    when, periods = pd.factorize(carded[period], sort=True)
    state, group = carded["player"].to_numpy() * len(periods) + when, carded["group"].to_numpy()
    order = order_by(cell := state * len(groups) + np.argsort(np.argsort(groups))[group])
    firsts = np.flatnonzero(np.diff(cell[order], prepend=-1))
    state, group = state[order[firsts]], group[order[firsts]]
    played = np.diff(firsts, append=len(order)), np.add.reduceat(carded["duration"].fillna(0).to_numpy()[order], firsts)
    starts, leads = np.flatnonzero(np.diff(state, prepend=-1)), np.ones(len(state), bool)
    for amount in (*played, np.arange(len(state))):
        amount = np.where(leads, amount, -1)
        leads = amount == np.repeat(np.maximum.reduceat(amount, starts), np.diff(starts, append=len(state)))
    return state[leads] // max(len(periods), 1), group[leads]
