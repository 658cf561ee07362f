"""The weighted vote of 30 pairs of kernel and distance (Kondratiuk and Sifa, section V)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from egm_core.parallel import each
from egm_core.progress import Progress, silent
from egm_core.prototypes.kernels import DISTANCES, KERNELS
from egm_core.prototypes.records import Records
from egm_core.prototypes.search import Solution, search
from egm_core.prototypes.space import KernelSpace


@dataclass(frozen=True)
class Ballot:
    kernel: str
    distance: str
    solution: Solution
    vote: float


@dataclass(frozen=True)
class Vote:
    ballots: list[Ballot]
    votes: dict[int, float]  # every support vector of any ballot, best first
    lone: int  # the record that pairs most often return when held to one support vector


def kernel_balls(records: Records, count: int, seed: int = 0, progress: Progress = silent) -> Vote:
    """Search every pair for a ball with `count` support vectors, and let the balls vote."""

    def under(distance: str) -> list[Ballot]:
        return ballots_of(KernelSpace(records, distance, seed), distance, count)

    ballots = []
    progress(0, "Fitting kernel balls")
    for done, found in enumerate(each(under, DISTANCES), 1):
        ballots.extend(found)
        progress(done / len(DISTANCES), "Fitting kernel balls")
    return tally(ballots)


def ballots_of(space: KernelSpace, distance: str, count: int) -> list[Ballot]:
    return [
        Ballot(name, distance, solution, {0: 1.0, 1: 0.5}.get(abs(solution.ball.size - count), 0.0))
        for name, kernel in KERNELS.items()
        for solution in search(partial(space.ball, kernel), kernel.interval(space.diameter), count)
    ]


def tally(ballots: Iterable[Ballot]) -> Vote:
    """Records with equal votes, or none, are ranked by their total weight in the balls."""
    ballots = list(ballots)
    votes: dict[int, float] = defaultdict(float)
    weights: dict[int, float] = defaultdict(float)
    for ballot in ballots:
        for row, weight in ballot.solution.ball.weights.items():
            votes[row] += ballot.vote
            weights[row] += weight
    ranked = sorted(votes, key=lambda row: (-votes[row], -weights[row], row))
    firsts = Counter({(b.kernel, b.distance): b.solution.ball.first for b in ballots}.values())
    return Vote(ballots, {row: votes[row] for row in ranked}, firsts.most_common(1)[0][0])
