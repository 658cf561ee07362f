"""The network on the UCI Japanese Vowels series: `python -m benchmarks.early_vowels FOLDER`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from egm_core.early import network
from egm_core.early.series import logits

STEPS, CHANNELS, SPEAKERS = 29, 12, 9
NOISE = 0.5  # in standard deviations: 270 utterances are too few to train on as they are


def read(file: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Padded series, lengths and speakers."""
    lines = [line.split(":") for line in file.read_text().splitlines() if line and line[0] not in "#@"]
    series, lengths = np.zeros((len(lines), STEPS, CHANNELS)), np.zeros(len(lines), int)
    for number, line in enumerate(lines):
        values = np.array([channel.split(",") for channel in line[:-1]], float).T
        series[number, : len(values)], lengths[number] = values, len(values)
    return series, lengths, np.array([int(line[-1]) - 1 for line in lines])


def accuracy(folder: Path, seed: int) -> float:
    """On whole test utterances, after training on nine tenths of the others and stopping on the rest."""
    series, lengths, speakers = read(folder / "train.ts")
    spoken = series[np.arange(STEPS) < lengths[:, None]]
    mean, spread = spoken.mean(0), spoken.std(0)
    random, held_out = np.random.default_rng(seed), np.arange(len(series)) % 10 == seed % 10

    def batch(chosen: np.ndarray, noise: float = 0) -> network.Batch:
        shift = random.normal(size=(len(chosen), 1, CHANNELS)) + random.normal(size=series[chosen].shape)
        return network.Batch(
            ((series[chosen] - mean) / spread + noise * shift).astype(np.float32),
            np.zeros((len(chosen), STEPS), np.int32),
            np.repeat(speakers[chosen, None], STEPS, axis=1),
            (np.arange(STEPS) == lengths[chosen, None] - 1).astype(np.float32),
        )

    def batches() -> Iterator[network.Batch]:
        while True:
            yield batch(random.choice(np.flatnonzero(~held_out), 32, replace=False), NOISE)

    validation = [batch(np.flatnonzero(held_out))]
    weights, _ = network.train(
        batches(),
        validation,
        games=1,
        classes=SPEAKERS,
        rounds=4,
        batches_per_round=100,
        seed=seed,
        dropout=0.3,
        shortcut=True,
    )
    tests, ends, truth = read(folder / "test.ts")
    scores = logits(weights, (tests - mean) / spread, np.zeros(tests.shape[:2], int), ends[:, None] - 1)
    return float(np.mean(scores[:, 0].argmax(1) == truth))


if __name__ == "__main__":
    print(*(f"{accuracy(Path(sys.argv[1]), seed):.3f}" for seed in range(5)))
