"""KNN, decision tree, random forest and perceptron, kept as plain arrays. scikit-learn fits all but the forest.

Arrays open in every later release of the libraries, and answer for one session as quickly as for many.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from egm_core.early.calibration import rarity_weights
from egm_core.early.prefixes import squash
from egm_core.early.series import Weights
from egm_core.trees import Trees, nodes_of

MOST_FOR_A_TREE = 30_000  # drawn afresh for each tree, so the forest still sees every session


class Training(NamedTuple):
    table: np.ndarray  # by session and feature
    labels: np.ndarray  # from 0; a persona may have no session here
    classes: int
    seed: int
    members: int  # of an ensemble: few while it is tuned

    @property
    def weights(self) -> np.ndarray:
        return rarity_weights(np.bincount(self.labels, minlength=self.classes))[self.labels]


class Classifier(ABC):
    most_sessions: int | None = None  # that it learns from
    ensemble = False  # if so, it is tuned with fewer members than it ends with

    def grid(self, sessions: int) -> dict[str, tuple]:
        """The values that tuning tries for each setting, on that many training sessions."""
        return {}

    @abstractmethod
    def fit(self, training: Training, settings: dict[str, Any]) -> Weights:
        """The arrays to store. One named `importance` gives each feature's share."""

    @abstractmethod
    def scores(self, arrays: Weights, table: np.ndarray) -> np.ndarray:
        """For each session and persona, a finite score on the scale of a log probability."""


class KNN(Classifier):
    most_sessions = 30_000  # they are searched for every answer

    def grid(self, sessions: int) -> dict[str, tuple]:
        return {"n_neighbors": (5, 15, 45)}

    def fit(self, training: Training, settings: dict[str, Any]) -> Weights:
        kept = np.random.default_rng(training.seed).permutation(len(training.labels))[: self.most_sessions]
        votes, neighbours = np.eye(training.classes)[training.labels[kept]], min(settings["n_neighbors"], len(kept))
        return scaler(training.table) | {
            "table": training.table[kept],
            "votes": votes,
            "neighbours": np.array(neighbours),
        }

    def scores(self, arrays: Weights, table: np.ndarray) -> np.ndarray:
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=int(arrays["neighbours"]), algorithm="brute")
        search.fit(scaled(arrays, arrays["table"]))
        distinct, places = np.unique(table, axis=0, return_inverse=True)  # short sessions are often alike
        nearest = search.kneighbors(scaled(arrays, distinct), return_distance=False)
        return np.log(arrays["votes"][nearest].mean(1) + 0.01)[places]


class Tree(Classifier):
    def grid(self, sessions: int) -> dict[str, tuple]:
        return {"min_samples_leaf": (5, 20, 80)}

    def fit(self, training: Training, settings: dict[str, Any]) -> Weights:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(criterion="entropy", random_state=training.seed, **settings)
        return tree_arrays(tree.fit(training.table, training.labels, training.weights), training.classes)

    def scores(self, arrays: Weights, table: np.ndarray) -> np.ndarray:
        trees = Trees(arrays["roots"], arrays["children"], arrays["feature"], arrays["threshold"], arrays["shares"])
        return np.log(trees.total(table) / len(trees.roots) + 0.002)


class Forest(Tree):
    ensemble = True

    def grid(self, sessions: int) -> dict[str, tuple]:
        return {"min_samples_leaf": (2, 6) if sessions < 10_000 else (4, 12), "max_features": ("sqrt", 0.3)}

    def fit(self, training: Training, settings: dict[str, Any]) -> Weights:
        from egm_core.early.forest import grow_forest

        (sessions, features), share = training.table.shape, settings["max_features"]
        trees, importance = grow_forest(
            training.table, training.labels, training.classes, training.weights, trees=training.members,
            drawn=min(sessions, MOST_FOR_A_TREE), least=settings["min_samples_leaf"], seed=training.seed,
            tried=max(int(np.sqrt(features) if share == "sqrt" else share * features), 1),
        )  # fmt: skip
        return _arrays(trees, importance)


class Perceptron(Classifier):
    def grid(self, sessions: int) -> dict[str, tuple]:
        return {"average": (False, True), "alpha": (1e-6, 1e-3)}

    def fit(self, training: Training, settings: dict[str, Any]) -> Weights:
        from sklearn.linear_model import SGDClassifier

        arrays = scaler(training.table)
        table = scaled(arrays, training.table)
        # scikit-learn's Perceptron is this, without the choice of averaging its weights.
        fitted = SGDClassifier(
            "perceptron", learning_rate="constant", eta0=1, max_iter=10, tol=None, random_state=training.seed
        )
        fitted.set_params(**settings).fit(table, training.labels, sample_weight=training.weights)
        signs = np.array([-1, 1]) if len(fitted.classes_) == 2 else np.ones(len(fitted.classes_))
        factors = signs / (fitted.decision_function(table).std() or 1)
        coefficients, intercepts = np.zeros((training.classes, table.shape[1])), np.full(training.classes, -10.0)
        coefficients[fitted.classes_] = fitted.coef_ * factors[:, None]
        intercepts[fitted.classes_] = fitted.intercept_ * factors
        size = np.abs(coefficients).sum(0)
        return arrays | {"coefficients": coefficients, "intercepts": intercepts, "importance": size / (size.sum() or 1)}

    def scores(self, arrays: Weights, table: np.ndarray) -> np.ndarray:
        return scaled(arrays, table) @ arrays["coefficients"].T + arrays["intercepts"]


def scaler(table: np.ndarray) -> Weights:
    squashed = squash(table)
    spread = squashed.std(0, dtype=np.float64)
    return {"mean": squashed.mean(0, dtype=np.float64), "spread": np.where(spread > 1e-6, spread, 1)}


def scaled(arrays: Weights, table: np.ndarray) -> np.ndarray:
    """The features on a log-like scale, standardised by the arrays of `scaler`."""
    return np.clip((squash(table) - arrays["mean"]) / arrays["spread"], -6, 6)


def tree_arrays(fitted: Any, classes: int) -> Weights:
    """A scikit-learn tree or forest as one list of nodes."""
    places = np.eye(classes, dtype=np.float32)[fitted.classes_]
    members = getattr(fitted, "estimators_", [fitted])
    trees = Trees.join([nodes_of(tree, tree.tree_.value[:, 0].astype(np.float32) @ places) for tree in members])
    return _arrays(trees, fitted.feature_importances_)


def _arrays(trees: Trees, importance: np.ndarray) -> Weights:
    arrays = dict(vars(trees))
    return {"shares": arrays.pop("values"), **arrays, "importance": importance}
