import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import cluster
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from egm_core.clustering.algorithms import ALGORITHMS, K
from egm_core.clustering.estimators import cure, dbscan, pyclustering_adapter
from egm_core.clustering.estimators.kmeans import KMeans
from egm_core.clustering.estimators.tkmeans import TKMeans, thresholded_seeds
from egm_core.clustering.rules import NOISE, ClusterRule, nearest
from egm_core.errors import UserError

CORNERS = np.array([[0, 0], [10, 0], [0, 10]])
POINTS, TRUTH = make_blobs(300, centers=CORNERS, cluster_std=0.5, random_state=0)
every_algorithm = pytest.mark.parametrize("name", ALGORITHMS)


def build(name, seed=0, **given):
    # The recipe splits one of the three blobs, so it leaves them whole only with k = 1.
    k = {"k": 1 if name == "dbscan-kmeans" else 3} if K in ALGORITHMS[name].parameters else {}
    return ALGORITHMS[name].build(k | given, seed)


@every_algorithm
def test_finds_plain_blobs_in_a_scikit_learn_pipeline(name):
    labels = make_pipeline(StandardScaler(), clone(build(name))).fit_predict(POINTS)
    assert ari(TRUTH, labels) > 0.9


@every_algorithm
def test_the_table_and_the_estimator_declare_the_same_settings(name):
    declared = {parameter.name: parameter.default for parameter in ALGORITHMS[name].parameters}
    own = ALGORITHMS[name].build({}, 0).get_params()
    assert set(own) == {*declared, "random_state"}
    assert all(own[setting] == default for setting, default in declared.items() if setting != "k")


@every_algorithm
def test_a_fit_on_a_sample_labels_every_point_and_survives_json(name):
    points, truth = make_blobs(3_000, centers=CORNERS, cluster_std=0.5, random_state=1)
    fitted = build(name, sample=300).fit(points)
    stored = ClusterRule.from_json(json.loads(json.dumps(fitted.rule_.to_json())))
    assert fitted.fitted_ == 300
    assert ari(truth, fitted.labels_) > 0.9
    assert (stored.assign(points) == fitted.labels_).all()
    assert (build(name, sample=300).fit(points).labels_ == fitted.labels_).all()


@every_algorithm
def test_the_unit_and_origin_of_the_data_change_nothing(name):
    assert ari(build(name).fit_predict(POINTS), build(name).fit_predict(POINTS * 1e3 + 1e10)) > 0.98


@every_algorithm
@settings(max_examples=12)
@given(arrays(float, st.tuples(st.integers(1, 25), st.integers(1, 5)), elements=st.sampled_from([0.0, 1.0, 50.0])))
def test_tiny_and_repetitive_data_gets_one_label_for_equal_points(name, points):
    labels = build(name).fit_predict(points)
    assert len(np.unique(np.column_stack([points, labels]), axis=0)) == len(np.unique(points, axis=0))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_kmeans_on_a_weighted_sample_is_as_tight_as_ten_full_starts(init):
    points, _ = make_blobs(40_000, 5, centers=6, cluster_std=3, random_state=2)
    ours = nearest(points, KMeans(6, init).fit(points).rule_.stages[0][1].anchors)[1]
    assert (ours**2).sum() < 1.01 * cluster.KMeans(6, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("name", ["kmeans", "gmm"])
def test_a_style_of_one_in_a_thousand_survives_sampling(name):
    points, truth = make_blobs([60_000, 39_900, 100], centers=[[0, 0], [8, 0], [0, 60]], random_state=3)
    labels = ALGORITHMS[name].build(ALGORITHMS[name].settle({"k": 3}), 0).fit_predict(points)
    assert set(np.flatnonzero(labels == labels[truth == 2][0])) == set(np.flatnonzero(truth == 2))


@pytest.mark.parametrize("seed", range(3))
def test_tkmeans_recovers_clusters_under_far_outliers_where_kmeans_does_not(seed):
    inliers, truth = make_blobs(980, 5, centers=8, center_box=(-20, 20), random_state=seed)
    points = np.vstack([inliers, np.random.default_rng(seed).uniform(-1_000, 1_000, (20, 5))])
    robust, plain = TKMeans(8, random_state=seed).fit_predict(points), KMeans(8, random_state=seed).fit_predict(points)
    assert ari(truth, robust[:980]) > 0.99
    assert np.flatnonzero(robust == NOISE).tolist() == list(range(980, 1_000))
    assert ari(truth, plain[:980]) < 0.5


def test_the_threshold_keeps_an_outlier_from_drawing_a_seed():
    points = np.array([[0.0]] * 50 + [[3.0]] * 49 + [[1e6]])

    def seeded_on_it(threshold):
        return sum(1e6 in thresholded_seeds(points, 2, threshold, np.random.default_rng(n)) for n in range(100))

    assert seeded_on_it(9) < 5
    assert seeded_on_it(1e13) > 95


def test_dbscan_has_scikit_learns_core_points_and_noise():
    points = make_moons(600, noise=0.09, random_state=0)[0].round(2)  # rounded, so that some are copies
    ours, theirs = dbscan.DBSCAN(0.0855, 5).fit_predict(points), cluster.DBSCAN(0.0855, min_samples=5).fit(points)
    core = theirs.core_sample_indices_
    assert ari(theirs.labels_[core], ours[core]) == 1
    assert ((ours == NOISE) == (theirs.labels_ == NOISE)).all()
    assert (ours == NOISE).any()


def test_dbscan_refuses_a_radius_that_would_fill_the_memory():
    points = np.random.default_rng(0).normal(size=(30_000, 3))
    with pytest.raises(UserError, match=r"900 million pairs.*14\.4 GB.*sample of 9,800"):
        dbscan.DBSCAN(eps=100).fit(points)


def test_the_recipe_keeps_noise_and_small_clusters_and_splits_the_giant():
    points, truth = make_blobs([400, 400, 30], centers=[[0, 0], [3, 0], [30, 30]], cluster_std=0.5, random_state=0)
    points = np.vstack([points, [[-40, 40]]])
    assert len(set(dbscan.DBSCAN(1.0, 5).fit_predict(points))) == 3
    labels = dbscan.DBSCANKMeans(2, 1.0, 5).fit_predict(points)
    assert ari(truth, labels[:-1]) > 0.97
    assert labels[-1] == NOISE


def test_cure_takes_a_smaller_sample_where_the_compiled_core_does_not_load(monkeypatch):
    from pyclustering.core.wrapper import ccore_library

    def other_processor():
        raise OSError("incompatible architecture")

    monkeypatch.setattr(ccore_library, "workable", other_processor)
    monkeypatch.setattr(cure, "PYTHON_SAMPLE", 100)
    pyclustering_adapter.has_c_core.cache_clear()
    try:
        fitted = cure.CURE(3).fit(POINTS)
    finally:
        pyclustering_adapter.has_c_core.cache_clear()
    assert fitted.fitted_ == 100
    assert ari(TRUTH, fitted.labels_) == 1
