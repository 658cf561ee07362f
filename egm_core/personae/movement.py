"""How carded players move between personae, with small groups already hidden."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.personae.privacy import SMALLEST

STEPS = {"session": "Session to session", "week": "Week to week", "month": "Month to month"}


def movement(sessions: pd.DataFrame, groups: Sequence[int]) -> pd.DataFrame:
    """For each `step` and persona `before`: the `moves` from it, and those to each persona, empty where hidden.

    A player's persona in a week or month is that of most of their sessions, then of most of their time. A move leads
    to the next one in which they played. A count is shown only if enough different players are behind it.
    """
    carded = sessions[sessions["player_id"].notna() & sessions["group"].isin(groups)]
    carded = carded.assign(player=pd.factorize(carded["player_id"])[0])
    tables = []
    for step in STEPS:
        states = carded.sort_values(["player", "start"]) if step == "session" else _main_personae(carded, step)
        player, group = states["player"].to_numpy(), states["group"].to_numpy()
        moves = pd.DataFrame({"player": player[1:], "before": group[:-1], "after": group[1:]})[
            player[1:] == player[:-1]
        ]
        counts, players = (_matrix(frame, groups) for frame in (moves, moves.drop_duplicates()))
        hidden = players < SMALLEST
        # As for sessions, but it is players who must not be told apart by subtraction.
        for row, before in enumerate(groups):
            own = moves[moves["before"] == before]
            while _few_players(own, np.array(groups)[hidden[row]]) and not hidden[row].all():
                hidden[row, np.where(hidden[row], np.inf, counts[row]).argmin()] = True
        table = pd.DataFrame(np.where(hidden, np.nan, counts), columns=list(map(str, groups)))
        tables.append(table.assign(step=step, before=groups, moves=counts.sum(axis=1))[~hidden.all(axis=1)])
    return pd.concat(tables, ignore_index=True)


def _few_players(moves: pd.DataFrame, targets: np.ndarray) -> bool:
    return 0 < moves.loc[moves["after"].isin(targets), "player"].nunique() < SMALLEST


def _main_personae(carded: pd.DataFrame, period: str) -> pd.DataFrame:
    played = carded.groupby(["player", period, "group"])["duration"].agg(["size", "sum"]).reset_index()
    return played.sort_values(["player", period, "size", "sum"]).drop_duplicates(["player", period], keep="last")


def _matrix(moves: pd.DataFrame, groups: Sequence[int]) -> np.ndarray:
    cells = pd.MultiIndex.from_product([groups, groups])
    return (
        moves.groupby(["before", "after"])
        .size()
        .reindex(cells, fill_value=0)
        .to_numpy()
        .reshape(len(groups), len(groups))
    )
