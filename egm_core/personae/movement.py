"""How carded players move between personae, exactly or as partners may see it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.personae import privacy

STEPS = {"session": "Session to session", "week": "Week to week", "month": "Month to month"}


def movement(sessions: pd.DataFrame, groups: Sequence[int], exact: bool = False) -> pd.DataFrame:
    """For each `step` and persona `before`: the `moves` from it, and those to each persona, empty where hidden.

    A player's persona in a week or month is that of most of their sessions, then of most of their time. A move leads
    to the next one in which they played. A count is shown only if enough different players are behind it.
    """
    carded = sessions[["player_id", "group", "start", "week", "month", "duration"]]
    carded = carded[carded["player_id"].notna() & carded["group"].isin(groups)]
    carded = carded.assign(player=pd.factorize(carded["player_id"])[0])
    tables = []
    for step in STEPS:
        states = _in_order(carded) if step == "session" else _main_personae(carded, step)
        player, group = states["player"].to_numpy(), pd.Index(groups).get_indexer(pd.Index(states["group"]))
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


def _in_order(carded: pd.DataFrame) -> pd.DataFrame:
    order = np.lexsort((carded["start"].astype("int64"), carded["player"]))
    return carded[["player", "group"]].take(order)


def _main_personae(carded: pd.DataFrame, period: str) -> pd.DataFrame:
    played = carded.groupby(["player", period, "group"])["duration"].agg(["size", "sum"]).reset_index()
    return played.sort_values(["player", period, "size", "sum"]).drop_duplicates(["player", period], keep="last")
