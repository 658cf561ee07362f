"""The network on the UCI Japanese Vowels series: `python -m benchmarks.early_vowels FOLDER`.

Cross-validation on the training part picks the recipe. The test part is read only after that, and scored once.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from egm_core.early import network
from egm_core.early.calibration import log_loss
from egm_core.early.series import logits

STEPS, CHANNELS, SPEAKERS = 29, 12, 9
FOLDS, BATCHES, BATCH = 3, 400, 32


class Recipe(NamedTuple):
    noise: float  # added in training, in standard deviations
    prefixes: bool  # learn from every step, not only the last


RECIPES = [Recipe(noise, prefixes) for noise in (0, 0.4, 0.8) for prefixes in (False, True)]


class Utterances(NamedTuple):
    series: np.ndarray  # padded
    lengths: np.ndarray
    speakers: np.ndarray

    def take(self, chosen: np.ndarray) -> "Utterances":
        return Utterances(*(values[chosen] for values in self))


def read(file: Path) -> Utterances:
    lines = [line.split(":") for line in file.read_text(encoding="utf-8").splitlines() if line and line[0] not in "#@"]
    series, lengths = np.zeros((len(lines), STEPS, CHANNELS)), np.zeros(len(lines), int)
    for number, line in enumerate(lines):
        values = np.array([channel.split(",") for channel in line[:-1]], float).T
        series[number, : len(values)], lengths[number] = values, len(values)
    return Utterances(series, lengths, np.array([int(line[-1]) - 1 for line in lines]))


def scores(recipe: Recipe, training: Utterances, asked: Utterances) -> np.ndarray:
    """Each speaker's score for the whole utterances `asked`, from a network that has seen only `training`."""
    step, random = np.arange(STEPS), np.random.default_rng(0)
    spoken = training.series[step < training.lengths[:, None]]
    mean, spread = spoken.mean(0), spoken.std(0)

    def batches() -> Iterator[network.Batch]:
        while True:
            series, lengths, speakers = training.take(random.choice(len(training.speakers), BATCH, replace=False))
            shift = random.normal(size=(BATCH, 1, CHANNELS)) + random.normal(size=series.shape)
            learnt = step < lengths[:, None] if recipe.prefixes else step == lengths[:, None] - 1
            yield network.Batch(
                ((series - mean) / spread + recipe.noise * shift).astype(np.float32),
                np.zeros((BATCH, STEPS), np.int32),
                np.repeat(speakers[:, None], STEPS, axis=1),
                learnt.astype(np.float32),
            )

    # With one round there is no early stopping, so nothing need be held out for it.
    weights, _ = network.train(
        batches(), [next(batches())], games=1, classes=SPEAKERS, rounds=1, batches_per_round=BATCHES, seed=0,
        dropout=0.3, shortcut=True,
    )  # fmt: skip
    games = np.zeros(asked.series.shape[:2], int)
    return logits(weights, (asked.series - mean) / spread, games, asked.lengths[:, None] - 1)[:, 0]


def cross_validated(recipe: Recipe, training: Utterances) -> float:
    """The log loss on held-out folds: so few are named wrongly that accuracy could not rank the recipes."""
    folds, found = np.arange(len(training.speakers)) % FOLDS, np.zeros((len(training.speakers), SPEAKERS))
    for fold in range(FOLDS):
        found[folds == fold] = scores(recipe, training.take(folds != fold), training.take(folds == fold))
    loss = log_loss(found, training.speakers)
    print(f"{recipe}: log loss {loss:.3f}, accuracy {np.mean(found.argmax(1) == training.speakers):.3f}", flush=True)
    return loss


def main(folder: Path) -> None:
    training = read(folder / "train.ts")
    best = min(RECIPES, key=lambda recipe: cross_validated(recipe, training))
    test = read(folder / "test.ts")
    right = scores(best, training, test).argmax(1) == test.speakers
    print(f"{best} on the test part: {right.sum()} of {len(right)}, accuracy {right.mean():.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
