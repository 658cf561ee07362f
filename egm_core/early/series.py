"""What a network is shown: a few numbers a transaction, each made from that one and those before it."""

from collections.abc import Iterable

import numpy as np

from egm_core.early import forward
from egm_core.early.prefixes import PADDING, ratio, squash
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT

CLOCK = "Position"
Series = dict[str, list[np.ndarray]]  # the name that people see -> its channels, each by session and step


def series_of(records: np.ndarray, model: str, traits: Iterable[str]) -> Series:
    rows, has = records["rows"], set(traits)
    event, amount = rows["event"], np.ascontiguousarray(rows["amount"])
    stake = amount * ((event == BET) | (event == BONUS))
    steps = np.broadcast_to(np.arange(rows.shape[1], dtype=np.float32), rows.shape)
    # The step after a session's last row says that it is over, as the count of rows tells a classic model.
    series: Series = {
        CLOCK: [np.log1p(steps), event == PADDING],
        "Stake": [np.log1p(10 * stake)],
        "Time between rows": [np.log1p(rows["gap"])],
    }
    if "credit" in has:
        series["Credit"] = [squash(rows["credit"])]
    if model == "mclstm-plus":
        series["Event type"] = [event == BONUS, np.log1p(amount * (event == CASH_IN)), event == CASH_OUT]
        if "wins" in has:
            series["Win"] = [np.log1p(ratio(rows["win"], stake))]
        series["Running summaries"] = _running(rows, has)
    return series


def scaler_of(series: Series, used: np.ndarray) -> forward.Weights:
    """Each channel's mean and spread over the steps `used`."""
    values = np.array([channel[used] for channels in series.values() for channel in channels], np.float64)
    return {"mean": values.mean(1).astype(np.float32), "spread": values.std(1).clip(0.2).astype(np.float32)}


def scaled(series: Series, scaler: forward.Weights) -> np.ndarray:
    """The standardised channels side by side: session, step, channel."""
    stacked = np.stack([channel for channels in series.values() for channel in channels], -1, dtype=np.float32)
    return np.clip((stacked - scaler["mean"]) / scaler["spread"], -8, 8)


def network_scores(
    weights: forward.Weights, series: Series, records: np.ndarray, counts: Iterable[int], precision: type = np.float32
) -> np.ndarray:
    """Scores by session, count and persona. A session that is over answers at the step after its last row."""
    steps = np.minimum(np.array(list(counts)) - 1, records["length"][:, None])
    return forward.logits(weights, scaled(series, weights).astype(precision), records["rows"]["game"], steps)


def _running(rows: np.ndarray, has: set[str]) -> list[np.ndarray]:
    def total(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values, axis=1, dtype=np.float32)

    event, amount = rows["event"], rows["amount"]
    bet, bonus = event == BET, event == BONUS
    bets, stake = total(bet), amount * bet
    mean_stake = ratio(total(stake), bets)
    spread = np.sqrt(np.maximum(ratio(total(stake**2), bets) - mean_stake**2, 0))
    channels = [
        np.log1p(10 * mean_stake),
        np.sqrt(np.round(ratio(spread, mean_stake), 2)),
        np.log1p(ratio(total(rows["gap"]), bets)),
        ratio(total(np.log1p(rows["gap"]) * bet), bets),
        np.log1p(total(bonus)),
        np.log1p(ratio(ratio(total(amount * bonus), total(bonus)), mean_stake)),
        np.log1p(total(event == CASH_IN)),
    ]
    if "wins" in has:
        channels.append(np.log1p(total(rows["win"] * bet)))
    if "games" in has:
        channels += [np.log1p(total(rows["new_game"])), np.log1p(total(rows["other_game"]))]
    if "credit" in has:
        risk = np.minimum(ratio(stake, rows["credit"] - rows["win"] + stake), 1)
        channels += [np.log(ratio(total(risk), bets) + 0.003), np.log(risk + 0.003)]
    return channels
