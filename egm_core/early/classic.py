"""KNN, decision tree, random forest and perceptron: fitted by scikit-learn, kept as plain arrays.

Arrays open in every later release of the libraries, and answer for one session as quickly as for many.
"""

from itertools import product
from typing import Any

import numpy as np

from egm_core import parallel
from egm_core.early.calibration import rarity_weights
from egm_core.early.forward import Weights
from egm_core.early.prefixes import squash
from egm_core.trees import Trees, nodes_of

MOST_FOR_KNN = 30_000  # it is searched for every answer
MOST_FOR_A_TREE = 30_000  # drawn afresh for each tree, so the forest still sees every session


def candidates(model: str, sessions: int) -> list[dict[str, Any]]:
    """The settings that tuning tries on that many training sessions."""
    grids: dict[str, dict[str, tuple]] = {
        "knn": {"n_neighbors": (5, 15, 45)},
        "tree": {"min_samples_leaf": (5, 20, 80)},
        "forest": {"min_samples_leaf": (2, 6) if sessions < 10_000 else (4, 12), "max_features": ("sqrt", 0.3)},
        "perceptron": {"average": (False, True), "alpha": (1e-6, 1e-3)},
    }
    return [dict(zip(grids[model], values, strict=True)) for values in product(*grids[model].values())]


def fit(
    model: str, table: np.ndarray, labels: np.ndarray, classes: int, settings: dict[str, Any], seed: int
) -> Weights:
    weights = rarity_weights(np.bincount(labels, minlength=classes))[labels]
    if model in ("tree", "forest"):
        return _fit_trees(model, table, labels, weights, classes, settings, seed)
    squashed = squash(table)
    spread = squashed.std(0, dtype=np.float64)
    scaler = {"mean": squashed.mean(0, dtype=np.float64), "spread": np.where(spread > 1e-6, spread, 1)}
    if model == "knn":
        kept = np.random.default_rng(seed).permutation(len(labels))[:MOST_FOR_KNN]
        neighbours = np.array(min(settings["n_neighbors"], len(kept)))
        return scaler | {"table": table[kept], "votes": np.eye(classes)[labels[kept]], "neighbours": neighbours}
    return scaler | _fit_perceptron(_scaled(scaler, table), labels, weights, classes, settings, seed)


def scores(model: str, arrays: Weights, table: np.ndarray) -> np.ndarray:
    """For each session and persona, a score on the scale of a log probability."""
    if model == "perceptron":
        return _scaled(arrays, table) @ arrays["coefficients"].T + arrays["intercepts"]
    if model == "knn":
        from sklearn.neighbors import NearestNeighbors

        search = NearestNeighbors(n_neighbors=int(arrays["neighbours"]), algorithm="brute")
        nearest = search.fit(_scaled(arrays, arrays["table"])).kneighbors(_scaled(arrays, table), return_distance=False)
        return np.log(arrays["votes"][nearest].mean(1) + 0.01)
    trees = Trees(arrays["roots"], arrays["children"], arrays["feature"], arrays["threshold"], arrays["shares"])
    return np.log(trees.total(table) / len(trees.roots) + 0.002)


def _scaled(scaler: Weights, table: np.ndarray) -> np.ndarray:
    return np.clip((squash(table) - scaler["mean"]) / scaler["spread"], -6, 6)


def _fit_trees(
    model: str, table: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int, settings: dict[str, Any],
    seed: int,
) -> Weights:  # fmt: skip
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    if model == "tree":
        fitted = DecisionTreeClassifier(criterion="entropy", random_state=seed, **settings)
    else:
        drawn = min(len(labels), MOST_FOR_A_TREE)
        fitted = RandomForestClassifier(max_samples=drawn, n_jobs=parallel.THREADS, random_state=seed, **settings)
    return tree_arrays(fitted.fit(table, labels, weights), classes)


def tree_arrays(fitted: Any, classes: int) -> Weights:
    """A scikit-learn tree or forest as one list of nodes."""
    places = np.eye(classes, dtype=np.float32)[fitted.classes_]
    members = getattr(fitted, "estimators_", [fitted])
    arrays = vars(Trees.join([nodes_of(tree, tree.tree_.value[:, 0].astype(np.float32) @ places) for tree in members]))
    return {"shares": arrays.pop("values"), **arrays, "importance": fitted.feature_importances_}


def _fit_perceptron(
    scaled: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int, settings: dict[str, Any], seed: int
) -> Weights:
    from sklearn.linear_model import SGDClassifier

    # scikit-learn's Perceptron is this, without the choice of averaging its weights.
    fitted = SGDClassifier(
        "perceptron", learning_rate="constant", eta0=1, max_iter=10, tol=None, random_state=seed, **settings
    ).fit(scaled, labels, sample_weight=weights)
    signs = np.array([-1, 1]) if len(fitted.classes_) == 2 else np.ones(len(fitted.classes_))
    factors = signs / (fitted.decision_function(scaled).std() or 1)
    coefficients, intercepts = np.zeros((classes, scaled.shape[1])), np.full(classes, -10.0)
    coefficients[fitted.classes_] = fitted.coef_ * factors[:, None]
    intercepts[fitted.classes_] = fitted.intercept_ * factors
    size = np.abs(coefficients).sum(0)
    return {"coefficients": coefficients, "intercepts": intercepts, "importance": size / (size.sum() or 1)}
