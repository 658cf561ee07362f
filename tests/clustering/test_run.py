import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari

from egm_core.clustering import cost
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.run import find_clusters
from egm_core.clustering.scalability import sizes_up_to, time_against_size
from egm_core.clustering.sweep import sweep
from egm_core.errors import UserError
from egm_core.tables.scaling import SCALERS
from tests.support import ROOT

POINTS, TRUTH = make_blobs(
    [50, 200, 100, 70], centers=[[0, 0], [9, 0], [0, 9], [9, 9]], cluster_std=0.7, random_state=0
)


def find(points, name="kmeans", resamples=0, **settings):
    return find_clusters(points, ALGORITHMS[name], ALGORITHMS[name].settle(settings), resamples=resamples)


@pytest.mark.parametrize("name", ["kmeans", "gmm", "birch", "cure"])
def test_k_is_found_and_clusters_are_numbered_by_falling_size(name):
    found = find(POINTS, name)
    assert found.chosen["k"] == 4
    assert (found.labels == np.array([3, 0, 1, 2])[TRUTH]).all()
    assert (found.rule.assign(POINTS) == found.labels).all()


def test_stability_tells_a_real_cluster_from_slices_of_a_round_cloud():
    points, truth = make_blobs([1_000, 60], centers=[[0] * 6, [12] * 6], random_state=0)
    found = find(points, k=6, resamples=10)
    real = found.labels[truth == 1][0]
    assert found.stability.pop(real) == 1
    assert max(found.stability.values()) < 0.6


def test_a_sweep_scores_the_run_that_a_click_would_open():
    algorithm = ALGORITHMS["kmeans"]
    table = sweep(POINTS, algorithm, algorithm.settle({}), range(2, 8), 0).set_index("value")
    labels = find(POINTS, k=6).labels
    inertia = sum(POINTS[labels == n].var(axis=0).sum() * (labels == n).sum() for n in range(6))
    assert table.loc[6, "inertia"] == pytest.approx(inertia)
    assert table.index[table["suggested"]].tolist() == [4]
    assert table.loc[4, "near_best"] and not table.loc[2, "near_best"]


def test_a_sweep_that_finds_no_two_clusters_suggests_nothing():
    algorithm = ALGORITHMS["dbscan"]
    table = sweep(POINTS, algorithm, algorithm.settle({}), [1e-6, 100], 0)
    assert table[["clusters", "noise"]].to_numpy().tolist() == [[0, 1], [1, 0]]
    assert not table[["suggested", "near_best"]].any(axis=None)


def test_a_sampled_fit_says_so():
    found = find(POINTS, "dbscan", sample=200)
    assert found.notes[0].startswith("DBSCAN was fitted on 200 of 420 sessions")
    assert ari(TRUTH, found.labels) > 0.9


@pytest.mark.parametrize("name", ALGORITHMS)
def test_identical_sessions_are_one_cluster_with_the_reason(name):
    found = find(np.ones((50, 3)), name)
    assert set(found.labels) == {0}
    assert found.notes == ["No two sessions differ in the features used, so all are in one cluster."]


def test_five_sessions_are_too_few_to_choose_k_but_take_a_given_one():
    assert "5 sessions are too few" in find(POINTS[:5]).notes[0]
    assert set(find(POINTS[:5], k=2).labels) == {0, 1}
    with pytest.raises(UserError, match="6 clusters need at least 6 different sessions, and there are only 5"):
        find(POINTS[:5], k=6)
    with pytest.raises(UserError, match="only 2 of the 40 sessions differ"):
        find(np.tile(POINTS[:2], (20, 1)), k=3)


def test_a_setting_of_another_algorithm_is_refused():
    with pytest.raises(UserError, match="DBSCAN has no setting k"):
        find(POINTS, "dbscan", k=3)


@pytest.mark.parametrize("name", ["cure", "optics", "bang"])
def test_a_hopeless_sample_size_is_refused_before_any_work(name):
    with pytest.raises(UserError, match=r"would take about .* Choose a smaller sample"):
        find(np.random.default_rng(0).normal(size=(400_000, 2)), name, sample=400_000)


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
def test_no_default_is_refused_on_ten_million_sessions(algorithm):
    assert cost.run_seconds(algorithm, 10_000_000, algorithm.settle({}), None) < cost.LONGEST_SECONDS


def test_timings_double_up_to_all_points_and_stop_at_the_budget():
    points = make_blobs(1_001, random_state=0)[0]
    assert sizes_up_to(1_001) == [250, 500, 1_001]
    timings = pd.DataFrame(time_against_size(points, None, ["kmeans", "dbscan"], 1e6, 0))
    assert timings.groupby("algorithm")["size"].agg(list).tolist() == [[250, 500, 1_001]] * 2
    assert len(time_against_size(points, None, ["kmeans", "dbscan"], 0, 0)) == 0


def test_the_manual_lists_every_algorithm_scaler_and_setting():
    manual = (ROOT / "docs" / "clustering.md").read_text(encoding="utf-8")
    for name, algorithm in ALGORITHMS.items():
        options = ", ".join(f"`--{parameter.name.replace('_', '-')}`" for parameter in algorithm.own_parameters)
        fitted = f"{algorithm.sample:,} | {algorithm.assigned_by}" if algorithm.sample else "all | "
        assert f"| `{name}` | {algorithm.explanation} | {options} | {fitted}" in manual
    assert [name for name, kind in SCALERS.items() if f"| `{name}` | {kind.explanation} |" not in manual] == []
