"""Train a network on a dataset, streamed from disk in shuffled pools."""

import time
from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from egm_core.early import network
from egm_core.early.calibration import rarity_weights
from egm_core.early.dataset import Dataset
from egm_core.early.fitting import Cost, Fit, finish_fit
from egm_core.early.forward import Weights
from egm_core.early.models import EQUAL, label
from egm_core.early.prefixes import FIRST_GAME, NO_GAME, UNSEEN_GAME
from egm_core.early.series import network_scores, scaled, scaler_of, series_of
from egm_core.early.split import TEST, VALIDATION
from egm_core.progress import Progress

BLOCK, BLOCKS_A_POOL = 32, 256  # neighbours on disk share a machine, so blocks are small
ROUNDS = 20
MOST_EPOCHS, FEWEST_EPOCHS, SESSIONS_SEEN = 40, 2, 450_000
CHUNK, CHUNKS_FOR_STOPPING = 256, 24
UNSEEN_SHARE = 0.1  # of training sessions, shown with their games hidden so that a new game is familiar
END_WEIGHT = 8.0  # the step after a session's end answers for every larger count


def fit_network(
    data: Dataset, name: str, parts: Sequence[int], checks: Sequence[int], epochs: float | None, seed: int,
    progress: Progress,
) -> tuple[dict[int, Fit], list[dict[str, float]]]:  # fmt: skip
    """The network's fit at each check, all with the same weights, and its loss curve."""
    began, model = time.perf_counter(), name.removesuffix(EQUAL)
    feed = _Feed(data, model, parts, seed)
    sessions = sum(len(data.labels[part]) for part in parts)
    passes = epochs or np.clip(SESSIONS_SEEN / sessions, FEWEST_EPOCHS, MOST_EPOCHS)
    size = 128 if sessions >= 20_000 else 64
    chunks = list(data.chunks(VALIDATION, CHUNK))
    weights, curve = network.train(
        feed.batches(size),
        [feed.batch(*chunk) for chunk in chunks[:: ceil(len(chunks) / CHUNKS_FOR_STOPPING)]],
        games=FIRST_GAME + len(data.layout.games),
        classes=data.classes,
        rounds=ROUNDS,
        batches_per_round=ceil(passes * sessions / size / ROUNDS),
        seed=seed,
        dropout=0.0 if sessions >= 20_000 else 0.2,
        report=lambda share, curve: progress(0.95 * share, f"Training {label(name)}", model=name, loss=list(curve)),
    )
    weights |= feed.scaler
    seconds = time.perf_counter() - began

    def scores_of(records: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        return network_scores(weights, series_of(records, model, data.layout.traits), records, counts)

    progress(0.95, f"Testing {label(name)}")
    scores = {
        part: np.concatenate([scores_of(records, checks) for records, _ in data.chunks(part, CHUNK)])
        for part in (VALIDATION, TEST)
    }
    fits, sample = {}, data.records(TEST, 0, CHUNK)
    for position, count in enumerate(checks):
        series, asked = series_of(sample, model, data.layout.traits), time.perf_counter()
        network_scores(weights, series, sample, [count])
        cost = Cost(sessions, seconds, (time.perf_counter() - asked) / len(sample))
        at_count = {part: values[:, position].astype(float) for part, values in scores.items()}
        fits[count] = finish_fit(
            data, count, weights, {"epochs": round(passes * len(curve) / ROUNDS, 1)}, cost, at_count
        )
    return fits, curve


class _Feed:
    def __init__(self, data: Dataset, model: str, parts: Sequence[int], seed: int) -> None:
        self.data, self.model, self.random = data, model, np.random.default_rng(seed)
        self.blocks = [(part, start) for part in parts for start in range(0, len(data.labels[part]), BLOCK)]
        # A persona of short sessions is rare among the answers, however many sessions it has.
        amounts = np.sum(
            [
                np.bincount(data.labels[p], data.lengths(p).clip(max=data.steps) + END_WEIGHT, data.classes)
                for p in parts
            ],
            axis=0,
        )
        self.rarity = rarity_weights(amounts).astype(np.float32)
        sample, _ = next(self._pools())
        used = np.arange(data.steps) <= sample["length"][:, None]
        self.scaler: Weights = scaler_of(series_of(sample, model, data.layout.traits), used)

    def batch(self, records: np.ndarray, labels: np.ndarray) -> network.Batch:
        step, length = np.arange(self.data.steps), records["length"][:, None]
        weights = ((step < length) + END_WEIGHT * (step == length)) * self.rarity[labels, None]
        return network.Batch(
            scaled(series_of(records, self.model, self.data.layout.traits), self.scaler),
            records["rows"]["game"].astype(np.int32),
            np.repeat(labels[:, None].astype(np.int32), len(step), axis=1),
            weights.astype(np.float32),
        )

    def batches(self, size: int) -> Iterator[network.Batch]:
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
