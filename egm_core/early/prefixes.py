"""Sessions' first transactions as records of one size, which every model's inputs are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.logs.schema import BET, BONUS
from egm_core.sessions.features import CENTS, SECOND

NO_GAME, UNSEEN_GAME, FIRST_GAME = range(3)
MOST_GAMES, LEAST_SESSIONS_A_GAME = 500, 5
PADDING = -1  # as an event

# fmt: off
ROW = np.dtype([
    ("event", "i1"), ("gap", "f4"), ("amount", "f4"), ("win", "f4"), ("credit", "f4"),
    ("game", "i2"), ("other_game", "?"), ("new_game", "?"),
])
# fmt: on


@dataclass(frozen=True)
class Layout:
    """All that decides what a model is shown. It is stored with the model."""

    traits: list[str]  # what the training log could tell
    rules: dict[str, Any]  # its session rule
    games: list[str]  # commonest first


def known_games(games: pd.Series) -> list[str]:
    """The games that are common enough in the training sessions to be told apart."""
    counts = games.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return counts[counts >= LEAST_SESSIONS_A_GAME].index[:MOST_GAMES].tolist()


def record_type(steps: int) -> np.dtype:
    return np.dtype([("session_id", "i8"), ("length", "i2"), ("rows", ROW, (steps,))])


def pad(rows: pd.DataFrame, steps: int, games: Sequence[str]) -> np.ndarray:
    """One record a session, of its first `steps` rows in seconds and currency units.

    `rows` has the columns of `steps.sessions.session_rows`. A `length` under `steps` means that the rows ran out.
    """
    rows = rows[rows["position"] < steps]
    position, event = rows["position"].to_numpy(), rows["event"].to_numpy()
    session = np.cumsum(position == 0) - 1
    flat = np.zeros(len(rows), ROW)
    flat["event"] = event
    time = rows["timestamp"].dt.as_unit("us").astype("int64").to_numpy()
    flat["gap"] = np.where(position > 0, np.diff(time, prepend=time[:1]), 0) / SECOND
    for name in ("amount", "win", "credit"):
        flat[name] = rows[name].to_numpy() / CENTS

    game, names = pd.factorize(rows["game_id"])
    plays = np.flatnonzero(np.isin(event, (BET, BONUS)) & (game >= 0))
    known = pd.Index(games, dtype=object).get_indexer(pd.Index(names, dtype=object))
    flat["game"][plays] = np.where(known >= 0, known + FIRST_GAME, UNSEEN_GAME)[game[plays]]
    flat["other_game"][plays[1:]] = (np.diff(game[plays]) != 0) & (np.diff(session[plays]) == 0)
    flat["new_game"][plays] = ~pd.Series(session[plays] * len(names) + game[plays]).duplicated()

    records = np.zeros(np.count_nonzero(position == 0), record_type(steps))
    records["session_id"] = rows["session_id"].to_numpy()[position == 0]
    records["length"] = np.bincount(session)
    records["rows"]["event"] = PADDING
    records["rows"][session, position] = flat
    return records


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Their quotient, and 0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)


def squash(values: np.ndarray) -> np.ndarray:
    """A logarithm that takes zero and negative values, since money and time are skewed."""
    return np.sign(values) * np.log1p(np.abs(values))
