"""What a network is shown, and its answers in NumPy, so that scoring and the dashboard need no TensorFlow."""

from collections.abc import Callable, Collection, Iterable
from itertools import count, takewhile

import numpy as np

from egm_core.early.channels import amounts, changes, running
from egm_core.early.prefixes import PADDING, ratio, squash
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT

Weights = dict[str, np.ndarray]
Series = dict[str, list[np.ndarray]]  # the name that people see -> its channels, each by session and step

CLOCK = "Position"
# Channels from the rows and the log's traits, each step's made from that transaction and those before it.
# Stored networks pick their series by name, so a released one never changes.
SERIES: dict[str, Callable[[np.ndarray, Collection[str]], list[np.ndarray]]] = {
    CLOCK: lambda rows, has: [np.log1p(np.indices(rows.shape, np.float32)[1]), rows["event"] == PADDING],
    "Stake": lambda rows, has: [np.log1p(10 * amounts(rows, BET, BONUS))],
    "Time between rows": lambda rows, has: [np.log1p(rows["gap"])],
    "Credit": lambda rows, has: [squash(rows["credit"])] if "credit" in has else [],
    "Event type": lambda rows, has: [
        rows["event"] == BONUS,
        np.log1p(amounts(rows, CASH_IN)),
        rows["event"] == CASH_OUT,
    ],
    "Win": lambda rows, has: [np.log1p(ratio(rows["win"], amounts(rows, BET, BONUS)))] if "wins" in has else [],
    "Running summaries": running,
    "Changes": changes,
}


def series_of(records: np.ndarray, names: Iterable[str], traits: Collection[str]) -> Series:
    return {name: channels for name in names if (channels := SERIES[name](records["rows"], traits))}


def scaler_of(series: Series, used: np.ndarray) -> Weights:
    """Each channel's mean and spread over the steps `used`."""
    values = np.array([channel[used] for channels in series.values() for channel in channels], np.float64)
    return {"mean": values.mean(1).astype(np.float32), "spread": values.std(1).clip(0.2).astype(np.float32)}


def scaled(series: Series, scaler: Weights) -> np.ndarray:
    """The standardised channels side by side: session, step, channel."""
    stacked = np.stack([channel for channels in series.values() for channel in channels], -1, dtype=np.float32)
    return np.clip((stacked - scaler["mean"]) / scaler["spread"], -8, 8)


def network_scores(
    weights: Weights, series: Series, records: np.ndarray, counts: Iterable[int], precision: type = np.float32
) -> np.ndarray:
    """Scores by session, count and persona. A session that is over answers at the step after its last row."""
    steps = np.minimum(np.array(list(counts)) - 1, records["length"][:, None])
    return logits(weights, scaled(series, weights).astype(precision), records["rows"]["game"], steps)


def logits(weights: Weights, series: np.ndarray, games: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each session's class scores at its own row of `steps` (from 0), in the precision of `series`."""
    length = int(steps.max()) + 1
    series, games = series[:, :length], games[:, :length]
    memory = _lstm(weights, np.concatenate([series, weights["embedding_embeddings"][games]], -1))
    local = series
    for name in takewhile(lambda name: f"{name}_bias" in weights, (f"convolution{n}" for n in count())):
        local = _convolve(local, weights[f"{name}_kernel"], weights[f"{name}_bias"])
    wanted = np.arange(len(series))[:, None], steps
    pooled = np.cumsum(local, axis=1)[wanted] / (steps[..., None] + 1).astype(series.dtype)
    joined = np.concatenate([memory[wanted], pooled, series[wanted]], -1)
    joined = joined[..., : len(weights["hidden_kernel"])]  # without a shortcut, the series have no weights here
    hidden = np.maximum(joined @ weights["hidden_kernel"] + weights["hidden_bias"], 0)
    return hidden @ weights["output_kernel"] + weights["output_bias"]


def _convolve(series: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    sessions, steps, channels = series.shape
    flat = series.reshape(-1, channels)
    total = (flat @ kernel[-1] + bias).reshape(sessions, steps, -1)
    for lag in range(1, min(len(kernel), steps)):
        total[:, lag:] += (flat @ kernel[-1 - lag]).reshape(sessions, steps, -1)[:, :-lag]
    return np.maximum(total, 0, out=total)


def _lstm(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    kernel, recurrent, bias = (
        weights[f"lstm_{p}"].astype(inputs.dtype) for p in ("kernel", "recurrent_kernel", "bias")
    )
    sessions, steps, _ = inputs.shape
    state = cell = np.zeros((sessions, len(recurrent)), inputs.dtype)
    states = np.empty((sessions, steps, len(recurrent)), inputs.dtype)
    for step in range(steps):
        enter, keep, candidate, show = np.split(inputs[:, step] @ kernel + state @ recurrent + bias, 4, axis=1)
        cell = _sigmoid(keep) * cell + _sigmoid(enter) * np.tanh(candidate)
        states[:, step] = state = _sigmoid(show) * np.tanh(cell)
    return states


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)  # unlike exp, this cannot overflow
