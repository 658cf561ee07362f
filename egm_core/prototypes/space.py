"""The records under one distance, and the balls around them, in memory that grows in step with the records."""

from functools import lru_cache, partial

import numpy as np

from egm_core.prototypes.ball import STEPS, Ball, frank_wolfe
from egm_core.prototypes.distances import distances
from egm_core.prototypes.kernels import Kernel
from egm_core.prototypes.records import Records

CACHE_BYTES = 200_000_000  # for distances, and again for kernel columns

# The solver's first step wants the record with the least mean kernel value, which would take the whole matrix.
# That record is a remote one, so rounds of (records measured against, records kept) narrow the field.
ROUNDS = ((32, 2_000), (400, 60))
LAST_SAMPLE, FINALISTS = 1_000, 5


class KernelSpace:
    def __init__(self, records: Records, distance: str, seed: int = 0) -> None:
        self._kept_columns = max(CACHE_BYTES // (8 * len(records)), 2 * FINALISTS)
        self._distances = lru_cache(self._kept_columns)(partial(distances, records, name=distance))
        shuffled = np.random.default_rng(seed).permutation(len(records))
        self._remote = np.arange(len(records))
        for sample, kept in ROUNDS:
            self._remote = _most_remote(records, distance, self._remote, shuffled[:sample], kept)
        last = records.take(shuffled[:LAST_SAMPLE])
        self._to_sample = np.array([distances(records, row, distance, last) for row in self._remote.tolist()])
        self.diameter = float(self._distances(int(self._remote[self._to_sample.max(axis=1).argmax()])).max()) or 1.0

    def ball(self, kernel: Kernel, parameter: float, most: int = STEPS) -> Ball:
        @lru_cache(self._kept_columns)
        def column(row: int) -> np.ndarray:
            return kernel.of(self._distances(row), parameter)

        estimates = kernel.of(self._to_sample, parameter).mean(axis=1)
        finalists = np.sort(self._remote[np.argsort(estimates, kind="stable")[:FINALISTS]])
        return frank_wolfe(column, min(finalists.tolist(), key=lambda row: column(row).mean()), most)


def _most_remote(records: Records, distance: str, rows: np.ndarray, sample: np.ndarray, kept: int) -> np.ndarray:
    """Of `rows`, those far from the whole sample, as a wide kernel sees it, or from its nearest, as a narrow one."""
    if len(rows) <= kept:
        return rows
    field = records if len(rows) == len(records) else records.take(rows)
    total, squares, nearest = np.zeros(len(rows)), np.zeros(len(rows)), np.full(len(rows), np.inf)
    for row in sample:
        apart = distances(records, row, distance, field)
        total += apart
        squares += apart * apart
        np.minimum(nearest, apart, out=nearest, where=apart > 0)
    leaders = [np.argsort(-score, kind="stable")[: kept // 2] for score in (total, squares, nearest)]
    return rows[np.unique(leaders)]
