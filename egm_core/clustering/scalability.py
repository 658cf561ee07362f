"""Time each algorithm against the number of points, as in the thesis's Figure 3.7."""

import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from egm_core.clustering.algorithms import ALGORITHMS, K
from egm_core.clustering.sampling import count_distinct, stratified
from egm_core.clustering.summary import Timing
from egm_core.errors import UserError
from egm_core.progress import Progress, silent

FIRST_SIZE = 250
CLUSTERS = 6  # as in the thesis
WARM_UP_POINTS = 50


def sizes_up_to(total: int) -> list[int]:
    """Doubling sizes that end at `total`."""
    doublings = max(int(np.log2(total / FIRST_SIZE)), 0)
    return [total >> halvings for halvings in range(doublings, -1, -1)]


def time_against_size(
    points: np.ndarray,
    strata: np.ndarray | None,
    names: Sequence[str],
    budget: float,
    seed: int,
    progress: Progress = silent,
) -> list[Timing]:
    """The times of fits on every point of a sample of that size.

    The next fit is always the one expected to be quickest, so all algorithms advance to about the same time, and
    none is started that is not expected to end within the budget.
    """
    rng, sizes = np.random.default_rng(seed), sizes_up_to(len(points))
    k = count_distinct(points, CLUSTERS)

    def timed(name: str, size: int) -> float:
        rows, algorithm = stratified(len(points), size, strata, rng), ALGORITHMS[name]
        estimator = algorithm.build({"k": k} if K in algorithm.parameters else {}, seed)
        began = time.perf_counter()
        estimator.fit(points[rows])
        # A method that would only see part of the sample here has reached its limit.
        if estimator.fitted_ < len(rows):
            raise UserError("too large")
        return time.perf_counter() - began

    for name in names:
        timed(name, WARM_UP_POINTS)  # imports are not the algorithm's cost
    began, seconds = time.monotonic(), {name: list[float]() for name in names}
    expected = dict.fromkeys(names, 0.0)
    while expected:
        name = min(expected, key=expected.__getitem__)
        spent, so_far = time.monotonic() - began, seconds[name]
        if spent + expected.pop(name) > budget:
            break
        progress(spent / budget, f"Timing {ALGORITHMS[name].label} on {sizes[len(so_far)]:,} sessions")
        with suppress(UserError):  # refused for memory, which ends its line
            so_far.append(timed(name, sizes[len(so_far)]))
            if len(so_far) < len(sizes):
                expected[name] = so_far[-1] * 2 ** max(ALGORITHMS[name].growth, 1.2)
    return [
        {"algorithm": name, "size": size, "seconds": taken}
        for name in names
        for size, taken in zip(sizes, seconds[name], strict=False)
    ]
