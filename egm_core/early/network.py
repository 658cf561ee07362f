"""MCLSTM (Latifi 2021, section 4.4.5) in Keras. Importing this module imports TensorFlow.

Every layer looks only backwards, so one pass over a session answers after each of its transactions.
Training on all those answers is training on prefixes of every length. Padding comes after the last
transaction, where it can reach no answer, and has no weight in the loss.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import tensorflow as tf
from keras import layers, ops

from egm_core.early.calibration import rarity_weights
from egm_core.early.dataset import Dataset
from egm_core.early.fitting import Cost, Fit, finish_fit
from egm_core.early.models import THESIS_COUNT, WIDTHS, label, model_of
from egm_core.early.prefixes import FIRST_GAME, NO_GAME, UNSEEN_GAME
from egm_core.early.series import Weights, network_scores, scaled, scaler_of, series_of
from egm_core.early.split import TEST, VALIDATION
from egm_core.progress import Progress

EMBEDDING, LSTM_UNITS, FILTERS, DENSE_UNITS = 6, 32, 32, 64
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 0.012, 0.05, 0.1
PATIENCE = 4  # checks on the validation data without a better loss
WORSE = 1.05  # a loss within this factor of the best is the noise of a high learning rate, and no reason to stop
BLOCK, BLOCKS_A_POOL = 32, 256  # neighbours on disk share a machine, so blocks are small
ROUNDS = 20
MOST_EPOCHS, FEWEST_EPOCHS, SESSIONS_SEEN = 40, 2, 450_000
CHUNK, CHUNKS_FOR_STOPPING = 256, 24
UNSEEN_SHARE = 0.1  # of training sessions, shown with their games hidden so that a new game is familiar
END_WEIGHT = 4.0  # the step after a session's end answers for every larger count


class Batch(NamedTuple):
    series: np.ndarray  # session, step, channel
    games: np.ndarray  # session, step
    labels: np.ndarray  # session, step
    weights: np.ndarray  # session, step; 0 on padding


def build(
    steps: int, channels: int, games: int, classes: int, dropout: float = 0.0, shortcut: bool = False,
    widths: Sequence[int] = WIDTHS,
) -> keras.Model:  # fmt: skip
    series = keras.Input((steps, channels))
    game = keras.Input((steps,), dtype="int32")
    embedded = layers.Embedding(games, EMBEDDING, name="embedding")(game)
    memory = layers.LSTM(LSTM_UNITS, return_sequences=True, name="lstm")(ops.concatenate([series, embedded], -1))
    local = series
    for number, width in enumerate(widths):
        local = layers.Conv1D(FILTERS, width, padding="causal", activation="relu", name=f"convolution{number}")(local)
    pooled = ops.cumsum(local, axis=1) / np.arange(1, steps + 1, dtype="float32")[:, None]
    joined = ops.concatenate([memory, pooled, series] if shortcut else [memory, pooled], -1)
    if dropout:
        joined = layers.Dropout(dropout, noise_shape=(None, 1, joined.shape[-1]))(joined)
    hidden = layers.Dense(DENSE_UNITS, activation="relu", name="hidden")(joined)
    return keras.Model([series, game], layers.Dense(classes, name="output")(hidden))


def weights_of(model: keras.Model) -> Weights:
    """The model as plain arrays, which `series.logits` runs without TensorFlow."""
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
    shortcut: bool = False,
    widths: Sequence[int] = WIDTHS,
    report: Callable[[float, list[dict[str, float]]], None] = lambda share, curve: None,
) -> tuple[Weights, list[dict[str, float]]]:
    """The weights with the lowest validation loss, and both losses after each round."""
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    _, steps, channels = validation[0].series.shape
    model = build(steps, channels, games, classes, dropout, shortcut, widths)
    total = rounds * batches_per_round
    warm = int(WARM_UP * total)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, total - warm, 0.01, warmup_target=LEARNING_RATE, warmup_steps=warm
    )
    # Given the schedule itself, Keras would copy it into the graph for every weight, and compile that twice.
    optimizer = keras.optimizers.AdamW(0.0, weight_decay=WEIGHT_DECAY, global_clipnorm=1.0)
    optimizer.build(model.trainable_variables)
    set_rate = tf.function(lambda: optimizer.learning_rate.assign(rate(optimizer.iterations)), autograph=False)
    model.compile(
        optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="mean_with_sample_weight")
    )
    curve: list[dict[str, float]] = []
    best, best_round = weights_of(model), 0
    for number in range(rounds):
        losses = []
        for step in range(batches_per_round):
            set_rate()
            losses.append(_loss(model, model.train_on_batch, next(batches)))
            report((number * batches_per_round + step) / total, curve)
        checked = [_loss(model, model.test_on_batch, batch) for batch in validation]
        held_out = np.average(checked, weights=[batch.weights.sum() for batch in validation])
        curve.append({"round": number + 1, "training": float(np.mean(losses)), "validation": float(held_out)})
        if held_out <= curve[best_round]["validation"]:
            best, best_round = weights_of(model), number
        elif number - best_round >= PATIENCE and held_out > WORSE * curve[best_round]["validation"]:
            break
    return best, curve


def _loss(model: keras.Model, run: Callable[..., float], batch: Batch) -> float:
    model.reset_metrics()  # Keras would otherwise return a running mean
    return float(run([batch.series, batch.games], batch.labels, batch.weights))


def fit_network(
    data: Dataset, name: str, parts: Sequence[int], checks: Sequence[int], epochs: float | None, seed: int,
    progress: Progress,
) -> tuple[dict[int, Fit], list[dict[str, float]]]:  # fmt: skip
    """The network's fit at each check, all with the same weights, and its loss curve."""
    began, model = time.perf_counter(), model_of(name)
    feed = _Feed(data, model.series, parts, seed)
    sessions = sum(len(data.labels[part]) for part in parts)
    passes = epochs or np.clip(SESSIONS_SEEN / sessions, FEWEST_EPOCHS, MOST_EPOCHS)
    size = 128 if sessions >= 20_000 else 64
    chunks = list(data.chunks(VALIDATION, CHUNK))
    weights, curve = train(
        feed.batches(size),
        [feed.batch(*chunk) for chunk in chunks[:: ceil(len(chunks) / CHUNKS_FOR_STOPPING)]],
        games=FIRST_GAME + len(data.layout.games),
        classes=data.classes,
        rounds=ROUNDS,
        batches_per_round=ceil(passes * sessions / size / ROUNDS),
        seed=seed,
        dropout=0.0 if sessions >= 20_000 else 0.2,
        shortcut=model.shortcut,
        widths=model.widths,
        report=lambda share, curve: progress(0.95 * share, f"Training {label(name)}", model=name, loss=list(curve)),
    )
    weights |= feed.scaler
    seconds = time.perf_counter() - began

    def scores_of(records: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        return network_scores(weights, feed.series(records), records, counts)

    progress(0.95, f"Testing {label(name)}")
    scores = {
        part: np.concatenate([scores_of(records, checks) for records, _ in data.chunks(part, CHUNK)])
        for part in (VALIDATION, TEST)
    }
    fits, sample = {}, data.records(TEST, 0, CHUNK)
    for position, count in enumerate(checks):
        series, asked = feed.series(sample), time.perf_counter()
        network_scores(weights, series, sample, [count])
        cost = Cost(sessions, seconds, (time.perf_counter() - asked) / len(sample))
        at_count = {part: values[:, position].astype(float) for part, values in scores.items()}
        fits[count] = finish_fit(
            data, count, weights, {"epochs": round(passes * len(curve) / ROUNDS, 1)}, cost, at_count
        )
    return fits, curve


class _Feed:
    def __init__(self, data: Dataset, names: Sequence[str], parts: Sequence[int], seed: int) -> None:
        self.data, self.random = data, np.random.default_rng(seed)
        self.series = partial(series_of, names=names, traits=data.layout.traits)
        self.blocks = [(part, start) for part in parts for start in range(0, len(data.labels[part]), BLOCK)]
        # The first few transactions tell little, so their answers count for less.
        self.emphasis = np.sqrt(np.minimum(np.arange(1, data.steps + 1), THESIS_COUNT) / (THESIS_COUNT / 2))
        # A persona of short sessions is rare among the answers, however many sessions it has.
        sessions = pd.concat(data.sessions[part] for part in parts)
        lengths = sessions["transactions"].to_numpy()
        answers = self.emphasis.cumsum()[np.minimum(lengths, data.steps) - 1] + END_WEIGHT * (lengths < data.steps)
        amounts = np.bincount(sessions["label"], answers, data.classes)
        self.rarity = rarity_weights(amounts).astype(np.float32)
        sample, _ = next(self._pools())
        used = np.arange(data.steps) <= sample["length"][:, None]
        self.scaler: Weights = scaler_of(self.series(sample), used)

    def batch(self, records: np.ndarray, labels: np.ndarray) -> Batch:
        step, length = np.arange(self.data.steps), records["length"][:, None]
        weights = ((step < length) * self.emphasis + END_WEIGHT * (step == length)) * self.rarity[labels, None]
        return Batch(
            scaled(self.series(records), self.scaler),
            records["rows"]["game"].astype(np.int32),
            np.repeat(labels[:, None].astype(np.int32), len(step), axis=1),
            weights.astype(np.float32),
        )

    def batches(self, size: int) -> Iterator[Batch]:
        for records, labels in self._pools():
            # Whole batches only, since each new shape makes TensorFlow compile again.
            order = np.resize(self.random.permutation(len(labels)), (ceil(len(labels) / size), size))
            for chosen in order:
                batch = self.batch(records[chosen], labels[chosen])
                batch.games[(self.random.random((size, 1)) < UNSEEN_SHARE) & (batch.games != NO_GAME)] = UNSEEN_GAME
                yield batch

    def _pools(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        while True:
            for pool in np.array_split(self.random.permutation(self.blocks), ceil(len(self.blocks) / BLOCKS_A_POOL)):
                yield (
                    np.concatenate([self.data.records(part, start, BLOCK) for part, start in pool]),
                    np.concatenate([self.data.labels[part][start : start + BLOCK] for part, start in pool]),
                )
