import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from egm_core.early import classic
from egm_core.early.forest import BINS, Binned, grow_forest, grow_tree
from egm_core.early.models import CLASSIC, MODELS
from egm_core.early.prefixes import squash
from egm_core.early.reliance import first_rules
from egm_core.trees import LEAF, Trees

TABLE, LABELS = make_classification(
    600, 8, n_informative=5, n_classes=3, n_clusters_per_class=1, class_sep=2, random_state=0
)
TABLE = TABLE.astype(np.float32)


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(min_samples_leaf=5), RandomForestClassifier(15)])
def test_trees_as_arrays_answer_as_scikit_learn_does(estimator):
    estimator.fit(TABLE[:400], LABELS[:400])
    arrays = classic.tree_arrays(estimator, 3)
    assert np.exp(classic.Tree().scores(arrays, TABLE)) - 0.002 == pytest.approx(
        estimator.predict_proba(TABLE), abs=1e-6
    )
    assert arrays["importance"] == pytest.approx(estimator.feature_importances_)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_on_features_with_few_values_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    table, times = TABLE.round(1), rng.integers(1, 10_000, len(TABLE)) * (rng.random(len(TABLE)) < 0.7)
    labels = np.where(rng.random(len(TABLE)) < 0.4, rng.integers(3, size=len(TABLE)), LABELS)  # so that no splits tie
    peer = DecisionTreeClassifier(min_samples_leaf=12).fit(table, labels, times)
    nodes, importance = grow_tree(Binned.of(table, labels), labels, 3, times, table.shape[1], 12, seed)
    unseen = rng.normal(0, 2, TABLE.shape).astype(np.float32)
    assert Trees.join([nodes]).total(unseen) == pytest.approx(peer.predict_proba(unseen), abs=1e-6)
    assert importance == pytest.approx(peer.feature_importances_)


@pytest.mark.parametrize("zeros", [0, 0.5, 0.9, 1])
def test_bins_keep_the_order_of_the_values_and_part_no_equal_ones(zeros):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(5_000, 1)) * (rng.random((5_000, 1)) >= zeros)).astype(np.float32)
    (bins,), (lowest,), (highest,) = Binned.of(table, np.zeros(len(table), int))
    assert ((lowest[bins] <= table[:, 0]) & (table[:, 0] <= highest[bins])).all()
    assert (highest[: bins.max()] < lowest[1 : int(bins.max()) + 1]).all()
    assert np.bincount(bins[table[:, 0] != 0]).max(initial=0) <= len(table) / BINS + 1


def test_a_forest_is_as_good_as_scikit_learns_and_relies_on_the_same_features():
    table, labels = make_classification(4_000, 12, n_informative=5, n_classes=3, weights=[0.7, 0.2], random_state=0)
    table, weights = table.astype(np.float32), np.array([1.0, 2, 3])[labels[:1_000]]
    peer = RandomForestClassifier(60, min_samples_leaf=2, max_features=3, max_samples=1_000, random_state=0)
    theirs = peer.fit(table[:1_000], labels[:1_000], weights).predict_proba(table[1_000:])
    settings = {"trees": 60, "drawn": 1_000, "tried": 3, "least": 2, "seed": 0}
    trees, importance = grow_forest(table[:1_000], labels[:1_000], 3, weights, **settings)
    ours, truth = trees.total(table[1_000:]) / 60, np.eye(3)[labels[1_000:]]
    assert ((ours - truth) ** 2).mean() == pytest.approx(((theirs - truth) ** 2).mean(), rel=0.05)
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.01)
    assert importance == pytest.approx(peer.feature_importances_, abs=0.02)
    assert (grow_forest(table[:1_000], labels[:1_000], 3, weights, **settings)[1] == importance).all()


@pytest.mark.parametrize("side", [1, -1])
def test_a_persona_that_is_rarer_than_one_bin_is_told_apart(side):
    labels = (np.arange(40_000) % 1_000 < 1).astype(int)
    table = np.float32(np.random.default_rng(0).random((40_000, 1)) + 2 * side * labels[:, None])
    training = classic.Training(table[:30_000], labels[:30_000], 2, 0, 5)
    arrays = classic.Forest().fit(training, {"min_samples_leaf": 2, "max_features": "sqrt"})
    answers = classic.Forest().scores(arrays, table[30_000:]).argmax(1)
    assert (answers != labels[30_000:]).sum() <= 1


@pytest.mark.parametrize(("table", "labels"), [([[1], [1], [1], [1]], [0, 1, 0, 1]), ([[1], [2], [3], [4]], [1] * 4)])
def test_a_forest_with_nothing_to_split_is_all_leaves(table, labels):
    trees, importance = grow_forest(
        np.float32(table), np.array(labels), 2, np.ones(4), trees=3, drawn=4, tried=1, least=1, seed=0
    )
    assert trees.feature.tolist() == [LEAF] * 3
    assert importance.tolist() == [0]


def test_knn_answers_as_scikit_learn_does():
    peer = make_pipeline(FunctionTransformer(squash), StandardScaler(), KNeighborsClassifier(15)).fit(
        TABLE[:400], LABELS[:400]
    )
    arrays = classic.KNN().fit(classic.Training(TABLE[:400], LABELS[:400], 3, 0, 20), {"n_neighbors": 15})
    assert np.exp(classic.KNN().scores(arrays, TABLE[400:])) - 0.01 == pytest.approx(peer.predict_proba(TABLE[400:]))


@pytest.mark.parametrize("model", CLASSIC)
@pytest.mark.parametrize("numbers", [[0, 1, 3], [3, 1, 1]])
def test_personae_that_training_lacks_keep_the_others_in_place(model, numbers):
    labels = np.array(numbers)[LABELS]
    estimator = MODELS[model].build()
    settings = {name: values[0] for name, values in estimator.grid(400).items()}
    arrays = estimator.fit(classic.Training(TABLE[:400], labels[:400], 4, 0, 20), settings)
    assert np.mean(estimator.scores(arrays, TABLE[400:]).argmax(1) == labels[400:]) > 0.75


def test_first_rules_of_a_worked_tree():
    table, labels = np.array([[0, 1], [0, 2], [0, 8], [0, 9], [0, 10]], np.float32), np.array([0, 0, 1, 1, 1])
    tree = classic.tree_arrays(DecisionTreeClassifier().fit(table, labels), 2)
    assert first_rules(tree, ["Games", "Stake"], table, labels) == [
        {"conditions": [{"feature": "Stake", "above": False, "value": 5}], "sessions": 2, "persona": 0, "share": 1},
        {"conditions": [{"feature": "Stake", "above": True, "value": 5}], "sessions": 3, "persona": 1, "share": 1},
    ]
