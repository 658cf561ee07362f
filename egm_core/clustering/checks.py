"""Checks that need no known truth: whether people keep their cluster, and how much of it is length or luck."""

from typing import TypedDict

import numpy as np
import pandas as pd

from egm_core.sessions.players import NEW_VISIT

COLUMNS = ("player_id", "start", "bets", "wagered", "won")
FEWEST_PLAYERS = FEWEST_SESSIONS = 30
LENGTH_STEP = 1.25  # sessions count as equally long if their bets are within this factor
LUCK_BANDS = (0.2, 0.4, 0.6, 0.8, 0.95)  # of the rank of a session's payback among those of its length


class Agreement(TypedDict):
    players: int
    pairs: int
    same: float  # the share of pairs with one cluster
    chance: float  # that share if the pairs were of two different people
    kappa: float
    low: float  # the 95% interval
    high: float


class Checks(TypedDict):
    people: bool  # whether the run groups players. It is then checked across halves of the period, and by player
    carded: bool
    returning: Agreement | None  # how far a player keeps their cluster
    length: float | None  # the share of the clustering that the number of bets explains
    luck: float | None  # the further share that payback explains


def agreement(first: np.ndarray, second: np.ndarray, player: np.ndarray) -> Agreement | None:
    """Cohen's kappa between the two labels of each pair. None with too few players, or one label alone.

    One player's pairs are not independent, so the interval sums each pair's influence by player (the delta method).
    """
    person, pairs = pd.factorize(player)[0], len(first)
    codes, labels = pd.factorize(np.concatenate([first, second]))
    if (players := person.max(initial=-1) + 1) < FEWEST_PLAYERS or len(labels) < 2:
        return None
    first, second = codes[:pairs], codes[pairs:]
    before, after = (np.bincount(side, minlength=len(labels)) / pairs for side in (first, second))
    same, chance = float(np.mean(first == second)), float(before @ after)
    kappa = (same - chance) / (1 - chance)
    influence = (first == second) - same - (1 - kappa) * (after[first] + before[second] - 2 * chance)
    error = np.sqrt((np.bincount(person, influence) ** 2).sum() * players / (players - 1)) / pairs / (1 - chance)
    low, high = np.clip([kappa - 1.96 * error, kappa + 1.96 * error], -1, 1).tolist()
    return Agreement(players=int(players), pairs=pairs, same=same, chance=chance, kappa=kappa, low=low, high=high)


def on_another_day(sessions: pd.DataFrame, labels: np.ndarray, zone: str = "UTC") -> Agreement | None:
    """How far a session's label agrees with one from the same player's next day of play.

    One session is drawn from each day, since a day's first and last sessions are not typical of it.
    """
    player = pd.factorize(sessions["player_id"])[0]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(player >= 0))
    start = sessions["start"].iloc[rows].dt.tz_convert(zone).dt.tz_localize(None).to_numpy()
    day = start.astype("datetime64[D]").astype(np.int64)
    drawn = np.unique((player[rows] << 32) + day, return_index=True)[1]
    rows, start = rows[drawn], start[drawn]
    paired = (np.diff(player[rows]) == 0) & (np.diff(start) >= NEW_VISIT)  # not one evening past midnight
    first, second = rows[:-1][paired], rows[1:][paired]
    return agreement(labels[first], labels[second], player[first])


def explained(labels: np.ndarray, groups: np.ndarray) -> float:
    """The share of the labels' variation that lies between the groups: Goodman and Kruskal's tau.

    It is adjusted as R² is, so that many small groups explain nothing by accident.
    """
    (label, kinds), (group, cells) = pd.factorize(labels), pd.factorize(groups)
    rows, spare = len(label), len(label) - len(cells)
    if not spare:
        return 0.0
    counts, sizes = np.unique(group * len(kinds) + label, return_counts=True), np.bincount(group)
    within = rows - (counts[1] ** 2 / sizes[counts[0] // len(kinds)]).sum()
    total = rows - (np.bincount(label) ** 2).sum() / rows
    return float(max(1 - (within / spare) / (total / (rows - 1)), 0))


def length_and_luck(sessions: pd.DataFrame, labels: np.ndarray) -> tuple[float | None, float | None]:
    """The share of the labelling that the number of bets explains, and the further share that payback does.

    Luck is payback, prizes over stakes, among sessions of one length. A log with no prizes has none to show.
    """
    if len(labels) < FEWEST_SESSIONS or (labels == labels[0]).all():
        return None, None
    band = (np.log1p(sessions["bets"].to_numpy(float)) / np.log(LENGTH_STEP)).astype(np.int64)
    length = explained(labels, band)
    if sessions["won"].isna().all():
        return length, None
    payback = (sessions["won"] / sessions["wagered"].where(sessions["wagered"] > 0)).fillna(0).round(6)
    luck = np.searchsorted(LUCK_BANDS, payback.groupby(band).rank(pct=True).to_numpy())
    return length, max(explained(labels, band * (len(LUCK_BANDS) + 1) + luck) - length, 0)
