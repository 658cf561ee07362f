"""The only module that calls pyclustering, which is unmaintained: CURE and BANG are all that we take from it."""

import io
from contextlib import redirect_stdout
from functools import cache

import numpy as np

from egm_core.clustering.rules import NOISE


@cache
def has_c_core() -> bool:
    """Whether pyclustering's compiled core loads here. It is built for x86 only."""
    from pyclustering.core.wrapper import ccore_library

    try:
        with redirect_stdout(io.StringIO()):  # it prints its complaints, which would spoil --json
            return bool(ccore_library.workable())
    except OSError:
        return False


def cure_representatives(points: np.ndarray, k: int, representatives: int, compression: float) -> list[np.ndarray]:
    """The representative points of each of CURE's clusters."""
    from pyclustering.cluster.cure import cure

    found = cure(points.tolist(), k, representatives, compression, ccore=has_c_core()).process()
    return [np.array(group) for group in found.get_representors()]


def bang_labels(points: np.ndarray, levels: int, density: float) -> np.ndarray:
    """BANG's cluster for each point. Blocks with no more than `density` points a unit of volume are noise."""
    from pyclustering.cluster.bang import bang

    labels = np.full(len(points), NOISE)
    for number, members in enumerate(bang(points.tolist(), levels, density_threshold=density).process().get_clusters()):
        labels[members] = number
    return labels
