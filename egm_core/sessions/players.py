"""A carded player's habits, pooled over their kept sessions, and the rhythm of their visits.

Each feature is a rate or a mean of the player's own play. So it does not grow with the log, and it changes only when
that player plays again.
"""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from egm_core.sessions.features import Feature, Totals

FEWEST_BETS = 10
TOO_LITTLE_PLAY = f"fewer than {FEWEST_BETS} bets, or never two in one session"
NEW_VISIT = np.timedelta64(6, "h")  # away for this long. Unlike a day, it needs no time zone and spans midnight
SHORTEST_GAP = 1.0  # seconds: many logs keep no finer time
WEEK = 7
COLUMNS = (
    "player_id", "game_id", "start", "end", "bets", "primary_wagered", "stake_fluctuation", "steady_gap",
    "bonus_games", "game_changes",
)  # fmt: skip


def _per(name: str, count: str) -> Callable[[Totals], np.ndarray]:
    return lambda t: t[name] / t[count]


def _weekly_visits(t: Totals) -> np.ndarray:
    return WEEK * t["visits"] / np.maximum(t["days"] + 1, WEEK)


# fmt: off
_TABLE = (
    Feature("player_bet_gap", "Player's time between bets", "s",
            "Geometric mean of the sessions' time between transactions in play. Longer sessions weigh more.",
            lambda t: np.exp(t["log_gap"] / t["gap_weight"])),
    Feature("player_pace", "Player's bets per minute", "per minute",
            "Pace with pauses left out, averaged over sessions of two bets or more.", _per("pace", "paced")),
    Feature("player_session_bets", "Player's bets per session", "", "Bets over sessions.", _per("bets", "sessions")),
    Feature("player_stake", "Player's mean stake", "$", "Mean stake of all their bets.", _per("staked", "bets")),
    Feature("player_stake_fluctuation", "Player's stake fluctuation", "",
            "The sessions' stake fluctuation, averaged by their bets.", _per("fluctuation", "steps"), skewed=False),
    Feature("player_bonus_rate", "Player's bonus games per bet", "", "Secondary games over primary games.",
            _per("bonus_games", "bets"), ("bonus",)),
    Feature("player_game_hopping", "Player's game changes within sessions", "share",
            "Changes of game, over the bets that follow another in a session.", _per("game_changes", "steps"),
            ("games",), skewed=False),
    Feature("player_game_variety", "Player's game changes in all", "share",
            "Changes of game, with those of the main game from one session to the next, over all bets but the first.",
            lambda t: (t["game_changes"] + t["other_game"]) / (t["bets"] - 1), ("games",), skewed=False),
    Feature("player_visit_sessions", "Player's sessions per visit", "",
            "Sessions over visits. A visit ends with 6 hours away.", _per("sessions", "visits")),
    Feature("player_weekly_visits", "Player's visits per week", "",
            "Visits over the weeks from their first play to their last, counted as one week at least.", _weekly_visits),
)
# fmt: on

PLAYER_FEATURES = {feature.name: feature for feature in _TABLE}


def of_people(features: Collection[str]) -> bool:
    """Whether a clustering on these features groups players, and not sessions."""
    return any(name in PLAYER_FEATURES for name in features)


def pool(sessions: pd.DataFrame) -> pd.DataFrame:
    """The features, by `player_id`, of all but players with `TOO_LITTLE_PLAY`. `sessions` has `COLUMNS`."""
    player, names = pd.factorize(sessions["player_id"])
    start, end = (sessions[name].dt.tz_localize(None).to_numpy() for name in ("start", "end"))
    carded = np.flatnonzero(player >= 0)
    rows = carded[np.lexsort((start[carded], player[carded]))]
    play = {name: sessions[name].to_numpy(float)[rows] for name in COLUMNS[4:]}
    player, start, game = player[rows], start[rows], pd.factorize(sessions["game_id"])[0][rows]
    until = pd.Series(end[rows]).groupby(player).cummax().to_numpy()  # one card may be in two machines at once
    returning = np.diff(player, prepend=-1) == 0
    steps = np.maximum(play["bets"] - 1, 0)
    # A session in which every gap is a pause has a steady gap of 0, and is anything but fast.
    whole_gap = (end[rows] - start) / np.timedelta64(1, "s") / np.maximum(steps, 1)
    gap = np.maximum(np.where(play["steady_gap"] > 0, play["steady_gap"], whole_gap), SHORTEST_GAP)
    parts = {
        **{name: play[name] for name in ("bets", "bonus_games", "game_changes")},
        "sessions": np.ones(len(rows)),
        "visits": ~returning | (start - np.roll(until, 1) >= NEW_VISIT),
        "days": np.where(returning, until - np.roll(until, 1), until - start) / np.timedelta64(1, "D"),
        "other_game": returning & (game != np.roll(game, 1)),
        "steps": steps,
        "staked": play["primary_wagered"],
        "fluctuation": steps * play["stake_fluctuation"],
        "gap_weight": np.sqrt(steps),
        "log_gap": np.sqrt(steps) * np.log(gap),
        "paced": steps > 0,
        "pace": (steps > 0) * 60 / gap,
    }
    totals = {name: np.bincount(player, values, len(names)) for name, values in parts.items()}
    enough = (totals["bets"] >= FEWEST_BETS) & (totals["steps"] > 0)
    totals = {name: values[enough] for name, values in totals.items()}
    features = {name: feature.formula(totals) for name, feature in PLAYER_FEATURES.items()}
    return pd.DataFrame(features, pd.Index(names[enough], name="player_id"))


def halves(sessions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features in the first and in the second half of the period, of the players with enough play in each.

    The period leaves out the earliest and latest thousandth of sessions, so that a few wrong dates do not move it.
    """
    first, last = sessions["start"].quantile([0.001, 0.999], interpolation="nearest")
    early = sessions["start"] < first + (last - first) / 2
    return pool(sessions[early]).align(pool(sessions[~early]), join="inner", axis=0)
