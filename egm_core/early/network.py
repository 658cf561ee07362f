"""MCLSTM (Latifi 2021, section 4.4.5) in Keras. Importing this module imports TensorFlow.

Every layer looks only backwards, so one pass over a session answers after each of its transactions.
Training on all those answers is training on prefixes of every length. Padding comes after the last
transaction, where it can reach no answer, and has no weight in the loss.
"""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import tensorflow as tf
from keras import layers, ops

from egm_core.early.forward import Weights

CONVOLUTIONS = ((32, 5), (32, 3), (32, 3))  # filters, width
EMBEDDING, LSTM_UNITS, DENSE_UNITS = 6, 32, 64
LEARNING_RATE = 0.005
PATIENCE = 4  # checks on the validation data without a better loss


class Batch(NamedTuple):
    series: np.ndarray  # session, step, channel
    games: np.ndarray  # session, step
    labels: np.ndarray  # session, step
    weights: np.ndarray  # session, step; 0 on padding


def build(steps: int, channels: int, games: int, classes: int, dropout: float = 0.0) -> keras.Model:
    series = keras.Input((steps, channels))
    game = keras.Input((steps,), dtype="int32")
    embedded = layers.Embedding(games, EMBEDDING, name="embedding")(game)
    memory = layers.LSTM(LSTM_UNITS, return_sequences=True, name="lstm")(ops.concatenate([series, embedded], -1))
    local = series
    for number, (filters, width) in enumerate(CONVOLUTIONS):
        local = layers.Conv1D(filters, width, padding="causal", activation="relu", name=f"convolution{number}")(local)
    pooled = ops.cumsum(local, axis=1) / np.arange(1, steps + 1, dtype="float32")[:, None]
    joined = ops.concatenate([memory, pooled, series], -1)
    if dropout:
        joined = layers.Dropout(dropout, noise_shape=(None, 1, joined.shape[-1]))(joined)
    hidden = layers.Dense(DENSE_UNITS, activation="relu", name="hidden")(joined)
    return keras.Model([series, game], layers.Dense(classes, name="output")(hidden))


def weights_of(model: keras.Model) -> Weights:
    """The model as plain arrays, which `forward.logits` runs without TensorFlow."""
    return {f"{layer.name}_{weight.name}": weight.numpy() for layer in model.layers for weight in layer.weights}


def train(
    batches: Iterator[Batch],
    validation: list[Batch],
    *,
    games: int,
    classes: int,
    rounds: int,
    batches_per_round: int,
    seed: int,
    dropout: float = 0.0,
    report: Callable[[float, list[dict[str, float]]], None] = lambda share, curve: None,
) -> tuple[Weights, list[dict[str, float]]]:
    """The weights with the lowest validation loss, and both losses after each round."""
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    _, steps, channels = validation[0].series.shape
    model = build(steps, channels, games, classes, dropout)
    total = rounds * batches_per_round
    rate = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, total, alpha=0.02)
    model.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.05, global_clipnorm=1.0),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="mean_with_sample_weight"),
    )
    curve: list[dict[str, float]] = []
    best, best_round = weights_of(model), 0
    for number in range(rounds):
        losses = []
        for step in range(batches_per_round):
            losses.append(_loss(model, model.train_on_batch, next(batches)))
            report((number * batches_per_round + step) / total, curve)
        checked = [_loss(model, model.test_on_batch, batch) for batch in validation]
        held_out = np.average(checked, weights=[batch.weights.sum() for batch in validation])
        curve.append({"round": number + 1, "training": float(np.mean(losses)), "validation": float(held_out)})
        if held_out <= curve[best_round]["validation"]:
            best, best_round = weights_of(model), number
        elif number - best_round >= PATIENCE:
            break
    return best, curve


def _loss(model: keras.Model, run: Callable[..., float], batch: Batch) -> float:
    model.reset_metrics()  # Keras would otherwise return a running mean
    return float(run([batch.series, batch.games], batch.labels, batch.weights))
