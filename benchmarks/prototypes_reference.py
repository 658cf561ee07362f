"""Prototypes the plain way, with whole matrices and an exact solver: the benchmark's peer and the tests' answers."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from egm_core.parallel import each
from egm_core.prototypes.ball import STEPS, frank_wolfe
from egm_core.prototypes.distances import distances
from egm_core.prototypes.ensemble import ballots_of, tally
from egm_core.prototypes.kernels import DISTANCES, KERNELS
from egm_core.prototypes.space import KernelSpace


class WholeMatrices:
    """The same search with an exact first step, from SciPy's distances, worked out once, and whole kernel matrices."""

    def __init__(self, records, distance):
        points = records.numbers.T
        self.distances = np.nan_to_num(
            cdist(points, points, distance, **{"p": 4} if distance == "minkowski" else {}), nan=1
        )
        np.fill_diagonal(self.distances, 0)
        self.diameter = KernelSpace(records, distance).diameter  # so that both try the same parameters

    def ball(self, kernel, parameter, most=STEPS):
        matrix = kernel.of(self.distances, parameter)
        return frank_wolfe(matrix.__getitem__, int(matrix.mean(axis=1).argmin()), most)


def whole_matrix_vote(records, count):
    found = each(lambda distance: ballots_of(WholeMatrices(records, distance), distance, count), DISTANCES)
    return tally(ballot for ballots in found for ballot in ballots)


def with_exact_first_steps(records, ballots):
    """The ballots that vote, solved again at their parameters from the record with the least mean kernel value."""
    for distance in DISTANCES:
        voters = [ballot for ballot in ballots if ballot.vote and ballot.distance == distance]

        def columns(row, distance=distance, voters=voters):
            apart = distances(records, row, distance)
            return [KERNELS[ballot.kernel].of(apart, ballot.solution.parameter) for ballot in voters]

        means = np.array([[column.mean() for column in columns(row)] for row in range(len(records) if voters else 0)])
        for i, ballot in enumerate(voters):
            ball = frank_wolfe(lambda row, i=i, columns=columns: columns(row)[i], int(means[:, i].argmin()))
            yield replace(ballot, solution=replace(ballot.solution, ball=ball))


def exact_objective(matrix):
    """The least μᵀKμ - μᵀdiag(K) on the simplex, by sequential quadratic programming."""
    size, diagonal = len(matrix), np.diag(matrix)
    return minimize(
        lambda mu: (mu @ matrix @ mu - mu @ diagonal, 2 * matrix @ mu - diagonal), np.full(size, 1 / size), jac=True,
        method="SLSQP", bounds=[(0, 1)] * size, options={"ftol": 1e-14, "maxiter": 1000},
        constraints={"type": "eq", "fun": lambda mu: mu.sum() - 1, "jac": lambda mu: np.ones(size)},
    ).fun  # fmt: skip


def objective_gap(records, kernel, distance, parameter):
    """How far our ball's objective lies above the exact one, as a share of it."""
    matrix = kernel.of(WholeMatrices(records, distance).distances, parameter)
    mu = np.zeros(len(records))
    for row, weight in KernelSpace(records, distance).ball(kernel, parameter).weights.items():
        mu[row] = weight
    return 1 - (mu @ matrix @ mu - mu @ np.diag(matrix)) / exact_objective(matrix)
