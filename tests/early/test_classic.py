import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from egm_core.early import classic
from egm_core.early.models import CLASSIC, MODELS
from egm_core.early.prefixes import squash
from egm_core.early.reliance import first_rules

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
