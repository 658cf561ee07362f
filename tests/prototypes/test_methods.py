"""The solver, the search, the vote and SiVM against plain references and planted answers."""

import tracemalloc
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from benchmarks.prototypes_reference import WholeMatrices, objective_gap, whole_matrix_vote
from egm_core.errors import UserError
from egm_core.prototypes import space
from egm_core.prototypes.ball import Ball
from egm_core.prototypes.distances import distances
from egm_core.prototypes.ensemble import Ballot, ballots_of, kernel_balls, tally
from egm_core.prototypes.kernels import DISTANCES, KERNELS
from egm_core.prototypes.records import encode
from egm_core.prototypes.search import Solution, search
from egm_core.prototypes.sivm import sivm
from egm_core.prototypes.space import KernelSpace
from tests.support import shared


def records_of(points):
    return encode(pd.DataFrame(points), range(points.shape[1]))


def cloud(size, features, seed=0):
    return records_of(np.random.default_rng(seed).lognormal(0, 0.6, (size, features)))


def simplex(corners, features, size, seed):
    """Mixtures of some corners, with the corners themselves at random rows."""
    rng = np.random.default_rng(seed)
    vertices = np.eye(corners, features) + rng.uniform(0, 0.25, (corners, features))
    points = rng.dirichlet(np.ones(corners), size) @ vertices
    rows = rng.choice(size, corners, replace=False)
    points[rows] = vertices
    return records_of(points), set(rows.tolist())


@pytest.mark.parametrize("name", DISTANCES)
def test_distances_equal_scipys(name):
    records = records_of(np.random.default_rng(0).integers(0, 9, (2500, 6)))
    points = records.numbers.T
    expected = cdist(points[[7]], points, name, **({"p": 4} if name == "minkowski" else {}))[0]
    assert distances(records, 7, name) == pytest.approx(expected, abs=1e-12)


def test_distances_with_a_nominal_column_by_hand():
    table = pd.DataFrame({"x": [0.0, 5, 10], "y": [4.0, 0, 2], "venue": [1, 2, 900]})
    records = encode(table, ["x", "y"], ["venue"])  # scaled: (0, 1), (0.5, 0), (1, 0.5)
    expected = {
        "sqeuclidean": 2.25,
        "euclidean": 1.5,
        "minkowski": (1 + 0.5**4 + 1) ** 0.25,
        "cityblock": 2.5,
        "cosine": 1 - 0.5 / np.sqrt(2 * 2.25),
        "hamming": 1,
    }
    assert {name: distances(records, 0, name)[2] for name in DISTANCES} == pytest.approx(expected)


def test_kernels_by_hand():
    expected = {
        "gaussian": np.exp(-9 / 8),
        "distance": -9,
        "laplace": np.exp(-1.5),
        "inverse_multiquadric": 13**-0.5,
        "rational_quadratic": 1 - 9 / 11,
    }
    assert {name: kernel.of(np.array(3.0), 2.0) for name, kernel in KERNELS.items()} == pytest.approx(expected)


@pytest.mark.parametrize("distance", ["euclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("name", KERNELS)
def test_the_solver_takes_the_steps_of_the_textbook_one(name, distance):
    records, kernel = cloud(300, 5), KERNELS[name]
    matrix = kernel.of(WholeMatrices(records, distance).distances, 0.7)
    mu = np.full(300, 1 / 300)
    for t in range(100):
        mu += 2 / (t + 2) * (np.eye(300)[np.argmin(2 * matrix @ mu - np.diag(matrix))] - mu)
    ball = KernelSpace(records, distance).ball(kernel, 0.7)
    assert ball.weights == pytest.approx({row: mu[row] for row in np.flatnonzero(mu)})


@pytest.mark.parametrize("name", KERNELS)
def test_the_objective_is_within_two_percent_of_the_exact_one(name):
    for seed in range(3):
        records = cloud(40, 4, seed)
        for parameter in np.geomspace(*KERNELS[name].interval(KernelSpace(records, "euclidean").diameter), 4):
            assert -1e-6 < objective_gap(records, KERNELS[name], "euclidean", parameter) < 0.02


@pytest.mark.parametrize(("corners", "features"), [(3, 3), (4, 4), (5, 8), (6, 6), (10, 12)])
def test_planted_corners_are_recovered(corners, features):
    for seed in range(3):
        records, planted = simplex(corners, features, 1000, seed)
        assert set(sivm(records, corners)) == planted
        assert set(list(kernel_balls(records, corners).votes)[:corners]) == planted


def test_sivm_adds_the_record_of_greatest_cayley_menger_volume():
    records = cloud(60, 6)
    squares = cdist(records.numbers.T, records.numbers.T, "sqeuclidean")

    def volume(rows):
        bordered = np.pad(squares[np.ix_(rows, rows)], (1, 0), constant_values=1)
        bordered[0, 0] = 0
        return abs(np.linalg.det(bordered))

    corners = sivm(records, 7)
    for known in range(1, 7):
        assert corners[known] == max(range(60), key=lambda row: volume([*corners[:known], row]))


def test_sivm_goes_on_past_the_dimension_and_stops_at_the_distinct_records():
    square = records_of(np.array([[0.5, 0.5], [0, 0], [0, 1], [1, 0], [1, 1], [1, 1]]))
    assert set(sivm(square, 4)) == {1, 2, 3, 4}
    with pytest.raises(UserError, match="Only 5"):
        sivm(square, 6)


@given(arrays(int, st.tuples(st.integers(2, 25), st.integers(1, 4)), elements=st.integers(-3, 3)), st.integers(1, 6))
def test_any_table_gives_as_many_different_records_as_asked(points, count):
    count = min(count, len(np.unique(points, axis=0)))
    records = records_of(points)
    for rows in (sivm(records, count), list(kernel_balls(records, count).votes)[:count]):
        assert len(np.unique(points[rows], axis=0)) == count


def test_the_order_of_rows_does_not_matter():
    records = cloud(1500, 6)
    order = np.random.default_rng(1).permutation(1500)
    assert order[sivm(records.take(order), 5)].tolist() == sivm(records, 5)
    assert (
        order[list(kernel_balls(records.take(order), 5).votes)[:5]].tolist() == list(kernel_balls(records, 5).votes)[:5]
    )


def sized(size):
    return Ball(dict.fromkeys(range(size), 1 / size), 100)


def test_the_search_goes_back_when_the_first_crossing_jumps_over_the_count():
    def solve(parameter, most):
        return sized(3 if parameter < 2 else 9 if parameter < 50 else 6 if parameter < 52 else 4)

    (found,) = search(solve, (1, 100), 6)
    assert 50 <= found.parameter < 52


def test_a_missed_count_gives_the_nearest_on_each_side():
    def solve(parameter, most):
        return sized(2 if parameter < 3 else 5 if parameter < 10 else 8)

    assert [found.ball.size for found in search(solve, (1, 100), 6)] == [5, 8]


def test_votes_are_one_for_a_hit_half_for_off_by_one_and_none_beyond():
    sizes = dict(zip(KERNELS.values(), [(6, 9), (5, 7), (5, 8), (4, 9), (19, 19)], strict=True))

    def ball(kernel, parameter, most):
        return sized(sizes[kernel][parameter < 1])

    ballots = ballots_of(SimpleNamespace(diameter=1, ball=ball), "euclidean", 6)
    expected = [(6, 1), (5, 0.5), (7, 0.5), (5, 0.5), (8, 0), (4, 0), (9, 0), (19, 0)]
    assert [(ballot.solution.ball.size, ballot.vote) for ballot in ballots] == expected


def test_the_tally_by_hand():
    def ballot(kernel, weights, vote):
        return Ballot(kernel, "euclidean", Solution(1, Ball(weights, 100)), vote)

    vote = tally(
        [
            ballot("gaussian", {7: 0.2, 3: 0.8}, 1),
            ballot("laplace", {7: 0.5, 4: 0.1, 5: 0.4}, 0.5),
            ballot("distance", {9: 0.4, 3: 0.2, 2: 0.2, 1: 0.2}, 0),
        ]
    )
    assert list(vote.votes.items())[:5] == [(7, 1.5), (3, 1), (5, 0.5), (4, 0.5), (9, 0)]
    assert vote.lone == 7


def test_the_shortlist_gives_the_full_answer_on_real_players(monkeypatch):
    table = pd.read_csv(shared("skillcraft/players.csv")).iloc[::4]
    # Shrunk with the table, so that every round has something to drop.
    monkeypatch.setattr(space, "ROUNDS", ((32, 200), (100, 60)))
    monkeypatch.setattr(space, "LAST_SAMPLE", 250)
    records = encode(table, list(table))
    ours, full = kernel_balls(records, 6), whole_matrix_vote(records, 6)
    assert list(ours.votes.items())[:6] == list(full.votes.items())[:6]
    assert ours.lone == full.lone


def test_no_matrix_of_all_pairs_is_built():
    records = cloud(20_000, 5)
    kernel_balls(cloud(50, 5), 4)
    tracemalloc.start()
    ballots_of(KernelSpace(records, "euclidean"), "euclidean", 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000 * 300


def test_renumbering_a_nominal_column_changes_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3))).assign(venue=rng.integers(4, size=400))
    answers = []
    for codes in ([0, 1, 2, 3], [5000, 1, -7, 2], ["d", "a", "c", "b"]):
        records = encode(table.assign(venue=np.array(codes)[table["venue"]]), range(3), ["venue"])
        answers.append((sivm(records, 5), kernel_balls(records, 5).votes))
    assert all(a == b for a, b in combinations(answers, 2))
