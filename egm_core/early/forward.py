"""The trained network's answers in NumPy, so that scoring and the dashboard need no TensorFlow."""

from itertools import count, takewhile

import numpy as np

Weights = dict[str, np.ndarray]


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
