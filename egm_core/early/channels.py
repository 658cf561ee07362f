"""Channels that sum up a session so far, by session and step. A released one never changes."""

from collections.abc import Collection

import numpy as np

from egm_core.early.prefixes import ratio
from egm_core.logs.schema import BET, BONUS, CASH_IN


def amounts(rows: np.ndarray, *events: int) -> np.ndarray:
    return rows["amount"] * np.logical_or.reduce([rows["event"] == event for event in events])


def running(rows: np.ndarray, has: Collection[str]) -> list[np.ndarray]:
    event, amount = rows["event"], rows["amount"]
    bet, bonus = event == BET, event == BONUS
    bets, stake = _total(bet), amount * bet
    mean_stake = ratio(_total(stake), bets)
    spread = np.sqrt(np.maximum(ratio(_total(stake**2), bets) - mean_stake**2, 0))
    channels = [
        np.log1p(10 * mean_stake),
        np.sqrt(np.round(ratio(spread, mean_stake), 2)),
        np.log1p(ratio(_total(rows["gap"]), bets)),
        ratio(_total(np.log1p(rows["gap"]) * bet), bets),
        np.log1p(_total(bonus)),
        np.log1p(ratio(ratio(_total(amount * bonus), _total(bonus)), mean_stake)),
        np.log1p(_total(event == CASH_IN)),
    ]
    if "wins" in has:
        channels.append(np.log1p(_total(rows["win"] * bet)))
    if "games" in has:
        channels += [np.log1p(_total(rows["new_game"])), np.log1p(_total(rows["other_game"]))]
    if "credit" in has:
        risk = np.minimum(ratio(stake, rows["credit"] - rows["win"] + stake), 1)
        channels += [np.log(ratio(_total(risk), bets) + 0.003), np.log(risk + 0.003)]
    return channels


def changes(rows: np.ndarray, has: Collection[str]) -> list[np.ndarray]:
    """What the player has just changed, and what led up to it. On the scale of all stakes, one step up hardly shows."""
    event = rows["event"]
    bet, bonus = event == BET, event == BONUS
    stake = _latest(rows["amount"], bet)
    earlier = _before(stake)
    change = np.log(np.where((earlier > 0) & (stake > 0), ratio(stake, earlier), 1))
    channels = [
        change,
        change != 0,
        np.log1p(_total(change != 0)),
        np.log1p(10 * stake),
        np.log1p(_latest(rows["amount"], event == CASH_IN)),
        np.log1p(_total(bonus & ~_before(bonus))),
    ]
    if "wins" in has:
        lost = _total(bet & (rows["win"] == 0))
        channels.append(np.log1p(_before(lost - _latest(lost, rows["win"] > 0))))
    if "games" in has:
        channels.append(rows["other_game"])
    if "credit" in has:
        channels.append(np.log1p(np.maximum(ratio(rows["credit"], stake), 0)))
    return channels


def _total(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values, axis=1, dtype=np.float32)


def _latest(values: np.ndarray, when: np.ndarray) -> np.ndarray:
    """The value at the latest step where `when` held, or 0 before the first."""
    return np.take_along_axis(values * when, np.maximum.accumulate(when * np.arange(when.shape[1]), axis=1), 1)


def _before(values: np.ndarray) -> np.ndarray:
    return np.pad(values, ((0, 0), (1, 0)))[:, :-1]
