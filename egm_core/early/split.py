"""Divide sessions into training, validation and test data that share no machine and no player."""

from collections import Counter
from math import ceil

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.early.summary import Split
from egm_core.errors import UserError

TRAINING, VALIDATION, TEST = range(3)
MORE_TRAINING = 3  # training sessions beyond those that the classic models take
SPARE = 4  # and those beyond what any model takes
FOR_TRAINING = (TRAINING, MORE_TRAINING, SPARE)
OUT_OF_TIME, WOULD_LEAK = -1, -2
TEST_SHARE, MOST_TEST = 0.25, 50_000
VALIDATION_SHARE, MOST_VALIDATION = 0.15, 20_000
FEWEST = {TRAINING: 30, VALIDATION: 10, TEST: 1}


def groups(sessions: pd.DataFrame) -> np.ndarray:
    """A number for each session's machine or, if it has none, its player."""
    machines, players = pd.factorize(sessions["machine_id"])[0], pd.factorize(sessions["player_id"])[0]
    return pd.factorize(np.where(machines >= 0, machines, -2 - players))[0]


def split(sessions: pd.DataFrame, cards: pd.DataFrame, seed: int, latest_weeks: int | None = None) -> np.ndarray:
    """Each session's side, or a negative code for why it is left out.

    Whole machines are held out. Carded players roam and would link them all, so a player who turns up
    on several sides keeps the sessions of one, drawn evenly so that every side keeps its regulars.
    `cards` pairs each `session_id` with every `player_id` that appears in it.
    """
    random = np.random.default_rng(seed)
    group = groups(sessions)
    late = early = np.ones(len(sessions), bool)
    if latest_weeks is not None:
        cut = sessions["start"].max() - pd.Timedelta(weeks=latest_weeks)
        late, early = (sessions["start"] >= cut).to_numpy(), (sessions["end"] < cut).to_numpy()
        if not early.any():
            raise UserError(f"No session ends before the latest {7 * latest_weeks} days, so none is left to train on.")

    side_of_group = np.full(group.max() + 1, TRAINING)
    for side, eligible, share, most in (
        (TEST, late, TEST_SHARE, MOST_TEST),
        (VALIDATION, early, VALIDATION_SHARE, MOST_VALIDATION),
    ):
        present = np.unique(group[eligible])
        free = random.permutation(present[side_of_group[present] == TRAINING])
        side_of_group[free[: ceil(len(present) * min(share, most / eligible.sum()))]] = side
    sides = side_of_group[group]
    sides[np.where(sides == TEST, ~late, ~early)] = OUT_OF_TIME

    position = pd.Index(sessions["session_id"]).get_indexer(cards["session_id"])
    used = (position >= 0) & (sides[position] >= 0)
    position, (player, players) = position[used], pd.factorize(cards["player_id"][used])
    lots = np.zeros((len(players), 3))
    lots[player, sides[position]] = 1
    home = (lots * (1 + random.random(lots.shape))).argmax(axis=1)
    sides[position[sides[position] != home[player]]] = WOULD_LEAK
    return sides


def why_untrainable(sessions: pd.DataFrame) -> str | None:
    if sessions["label"].nunique() < 2:
        return "All sessions have the same persona, so there is nothing to tell apart."
    sizes = {part: int((sessions["part"] == part).sum()) for part in FEWEST}
    if any(sizes[part] < fewest for part, fewest in FEWEST.items()):
        return (
            f"With no machine or player on two sides, {wording.count(len(sessions), 'session')} give "
            f"{sizes[TRAINING]:,} to train on, {sizes[VALIDATION]:,} to tune on and {sizes[TEST]:,} to test on. "
            f"Training needs at least {FEWEST[TRAINING]}, {FEWEST[VALIDATION]} and {FEWEST[TEST]}: "
            "load a log with more machines or players."
        )
    if sessions["label"][sessions["part"] == TRAINING].nunique() < 2:
        return "All training sessions have the same persona, so there is nothing to learn."
    return None


def describe_split(sessions: pd.DataFrame) -> Split:
    sizes, test = Counter(sessions["part"].value_counts().to_dict()), sessions[sessions["part"] == TEST]
    return Split(
        training=sum(sizes[part] for part in FOR_TRAINING), validation=sizes[VALIDATION], test=sizes[TEST],
        would_leak=sizes[WOULD_LEAK], out_of_time=sizes[OUT_OF_TIME],
        test_machines=test["machine_id"].nunique(), test_players=test["player_id"].nunique(),
    )  # fmt: skip
