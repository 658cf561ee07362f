import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics, mixture
from sklearn.datasets import make_blobs

from egm_core.clustering import expectation, sampling
from egm_core.clustering.comparison import adjusted_rand_index, overlaps
from egm_core.clustering.density import k_distances
from egm_core.clustering.indices import score
from egm_core.clustering.rules import Likeliest, nearest
from egm_core.clustering.stability import best_jaccard
from egm_core.clustering.weights import feature_weights


def test_indices_equal_scikit_learns_with_noise_as_a_group():
    points, labels = make_blobs(500, 3, centers=4, cluster_std=3, random_state=0)
    indices, silhouettes = score(points, labels - 1)
    assert indices.silhouette == pytest.approx(metrics.silhouette_score(points, labels))
    assert indices.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(points, labels))
    assert indices.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(points, labels))
    assert indices.inertia == pytest.approx(sum(points[labels == n].var(0).sum() * 125 for n in range(4)))
    assert len(silhouettes) == 500


@pytest.mark.parametrize("seed", range(4))
def test_each_silhouette_equals_scikit_learns_among_copies_and_clusters_of_one(seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.integers(4, size=(700, 2)) + 1e6, rng.geometric(0.4, 700) - 2
    expected = metrics.silhouette_samples(cdist(points, points), labels, metric="precomputed")
    np.testing.assert_allclose(score(points, labels)[1]["silhouette"], expected, atol=1e-7)


def test_a_sampled_silhouette_keeps_rare_groups_without_leaning_to_them():
    points, labels = make_blobs([2_000, 1_900, 100], centers=[[0, 0], [1, 0], [50, 0]], random_state=0)
    indices, silhouettes = score(points, labels, sample=600)
    assert (silhouettes["cluster"] == 2).sum() == 100
    assert indices.silhouette == pytest.approx(metrics.silhouette_score(points, labels), abs=0.03)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 0, -1], [0, 1, 2]])
def test_degenerate_labellings_have_no_indices(labels):
    assert score(np.array([[0.0], [1], [5]]), np.array(labels))[0].silhouette is None


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1, max_size=40))
def test_ari_equals_scikit_learns(pairs):
    first, second = np.array(pairs).T
    assert adjusted_rand_index(overlaps(first, second)) == pytest.approx(metrics.adjusted_rand_score(first, second))


def test_a_cluster_that_turns_into_noise_has_not_come_back():
    similarity = best_jaccard(np.array([0, 0, 0, 0, 1, 1, -1]), np.array([7, 7, 7, 8, -1, -1, -1]))
    assert similarity.to_dict() == pytest.approx({0: 3 / 4, 1: 0, -1: 1 / 3})


@pytest.mark.parametrize(("anchors", "features"), [(5, 3), (400, 3), (400, 20)])
def test_nearest_equals_a_full_distance_matrix(anchors, features):
    points = np.random.default_rng(0).normal(size=(1_000, features))
    found, distances = nearest(points[anchors:], points[:anchors])
    matrix = cdist(points[anchors:], points[:anchors])
    assert (found == matrix.argmin(axis=1)).all()
    np.testing.assert_allclose(distances, matrix.min(axis=1))


def test_stored_gaussians_equal_scikit_learns_mixture():
    points, _ = make_blobs(600, 3, centers=3, cluster_std=[1, 4, 6], random_state=0)
    theirs = mixture.GaussianMixture(3, random_state=0).fit(points)
    ours = Likeliest(np.arange(3), theirs.weights_, theirs.means_, theirs.precisions_cholesky_)
    assert (ours.assign(points) == theirs.predict(points)).all()
    np.testing.assert_allclose(np.logaddexp.reduce(ours.log_densities(points), axis=1), theirs.score_samples(points))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("features", "kept"), [(1, 2**23), (4, 2**23), (4, 3_000), (30, 0)])
def test_expectation_maximisation_takes_scikit_learns_steps(features, kept, monkeypatch):
    monkeypatch.setattr(expectation, "BLOCK", 1_000)
    monkeypatch.setattr(expectation, "KEPT", kept)
    points = make_blobs(600, features, centers=3, cluster_std=[1, 4, 6], random_state=0)[0] + 1e4
    start, floor = np.argsort(np.argsort(points[:, 0])) // 200, 0.3
    groups = [points[start == number] for number in range(3)]
    theirs = mixture.GaussianMixture(
        3, reg_covar=floor, max_iter=expectation.STEPS, tol=expectation.TOLERANCE, weights_init=np.full(3, 1 / 3),
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T, ddof=0) + floor * np.eye(features)) for group in groups],
    ).fit(points)  # fmt: skip
    terms = expectation.Terms(points)
    ours = terms.fit(np.eye(3)[:, start], floor)
    np.testing.assert_allclose(ours.weights, theirs.weights_)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-6, rtol=0)
    np.testing.assert_allclose(ours.whiteners, theirs.precisions_cholesky_, atol=1e-7)
    np.testing.assert_allclose(terms.shares(ours).T, theirs.predict_proba(points), atol=1e-6)


@pytest.mark.parametrize("far", [1e9, 1e12])
def test_a_far_outlier_gets_a_gaussian_and_leaves_the_others_alone(far):
    points, labels = make_blobs(400, 3, centers=[[0, 0, 0], [12, 0, 0]], random_state=0)
    points[0], labels[0] = far * np.array([1, 0.7, 0.3]), 2
    found = expectation.Terms(points).fit(np.eye(3)[:, labels], 0.1)
    assert found.assign(points).tolist() == labels.tolist()
    for label in (0, 1):
        spread = np.linalg.inv(found.whiteners[label] @ found.whiteners[label].T)
        assert spread == pytest.approx(np.cov(points[labels == label].T, ddof=0) + 0.1 * np.eye(3), abs=1e-6)


def test_k_distances_count_the_point_itself():
    assert k_distances(np.array([[0.0], [1], [3], [10]]), 2).tolist() == [1, 1, 2, 7]


@given(st.lists(st.integers(0, 2_000), min_size=1, max_size=200), st.integers(1, 200), st.integers(0, 9))
def test_a_stratified_sample_takes_the_same_share_of_each_five_minutes(seconds, size, seed):
    rows = sampling.stratified(len(seconds), size, sampling.duration_strata(seconds), np.random.default_rng(seed))
    bins, taken = np.array(seconds) // 300, min(size, len(seconds))
    assert len(set(rows)) == len(rows) == taken
    assert np.abs(np.bincount(bins[rows], minlength=7) - np.bincount(bins, minlength=7) * taken / len(bins)).max() < 1


def test_a_coreset_draws_a_rare_style_often_and_weighs_it_truly():
    points, _ = make_blobs([99_900, 100], centers=[[0, 0], [50, 0]], random_state=0)
    sample, weights = sampling.coreset(points, 2_000, np.random.default_rng(0))
    rare = sample[:, 0] > 25
    assert rare.sum() > 50
    assert weights[rare].sum() == pytest.approx(100, rel=0.15)
    assert weights.sum() == pytest.approx(100_000, rel=0.1)


def test_weights_show_a_run_that_only_sorts_by_duration():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"duration": rng.uniform(0, 3_000, 2_000), "stake": rng.uniform(0, 2, 2_000), "games": 1})
    fifths = (frame["duration"] // 600).astype(int).to_numpy()
    weights = feature_weights(frame, frame.to_numpy(), fifths, False).set_index("feature")
    assert weights["distance"].tolist() == pytest.approx([1, 0, 0], abs=1e-3)
    assert weights["explained"].tolist() == pytest.approx([1 - 1 / 25, 0, 0], abs=0.01)
