"""The divide-and-conquer search for a kernel parameter that gives a wanted number of support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from egm_core.prototypes.ball import STEPS, Ball

PARTS = 10
DIVISIONS = 4  # how many intervals are divided before the search settles for the nearest counts


@dataclass(frozen=True)
class Solution:
    parameter: float
    ball: Ball


def search(solve: Callable[[float, int], Ball], interval: tuple[float, float], count: int) -> list[Solution]:
    """One solution with `count` support vectors; failing that, the nearest below and the nearest above.

    `solve(parameter, most)` may stop once past `most` support vectors. The count is not monotone in the
    parameter, so every part whose ends lie on either side of it waits its turn to be divided.
    """
    tried: dict[float, Ball] = {}
    waiting = [interval]
    for _ in range(DIVISIONS):
        if not waiting:
            break
        points = np.geomspace(*waiting.pop(0), PARTS + 1).tolist()
        for parameter in points:
            if parameter not in tried:
                tried[parameter] = solve(parameter, count + 1)
            if tried[parameter].size == count:
                return [Solution(parameter, tried[parameter])]
        waiting.extend((a, b) for a, b in pairwise(points) if (tried[a].size < count) != (tried[b].size < count))

    nearest = []
    if below := [parameter for parameter, ball in tried.items() if ball.size < count]:
        parameter = max(below, key=lambda p: tried[p].size)
        nearest.append(Solution(parameter, tried[parameter]))
    if above := [parameter for parameter, ball in tried.items() if ball.size > count]:
        # Among runs that were stopped for having too many, the one that lasted longest grows slowest.
        parameter = min(above, key=lambda p: (tried[p].size, -tried[p].steps))
        nearest.append(Solution(parameter, solve(parameter, STEPS)))
    return nearest
