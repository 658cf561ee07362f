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

MOST_FOR_KNN = 30_000  # it is searched for every answer
MOST_FOR_A_TREE = 30_000  # drawn afresh for each tree, so the forest still sees every session
LEAF = -1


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
    pieces = np.array_split(table, len(table) * len(arrays["roots"]) // 100_000 + 1)
    return np.log(np.concatenate([_leaf_shares(arrays, piece) for piece in pieces]) + 0.002)


def _scaled(scaler: Weights, table: np.ndarray) -> np.ndarray:
    return np.clip((squash(table) - scaler["mean"]) / scaler["spread"], -6, 6)


def _leaf_shares(trees: Weights, table: np.ndarray) -> np.ndarray:
    """Walk every tree for every session at once."""
    node = np.repeat(trees["roots"], len(table))
    row_start = np.tile(np.arange(len(table)) * table.shape[1], len(trees["roots"]))
    values, children = table.ravel(), trees["children"].ravel()
    walking = np.flatnonzero(trees["feature"][node] != LEAF)
    while len(walking):
        at = node[walking]
        above = values[row_start[walking] + trees["feature"][at]] > trees["threshold"][at]
        node[walking] = at = children[2 * at + above]
        walking = walking[trees["feature"][at] != LEAF]
    return trees["shares"][node.reshape(len(trees["roots"]), -1)].mean(0, dtype=np.float64)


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
    trees = [estimator.tree_ for estimator in getattr(fitted, "estimators_", [fitted])]
    sizes = np.array([tree.node_count for tree in trees])
    roots = np.cumsum(sizes) - sizes
    shares = np.zeros((sizes.sum(), classes), np.float32)
    shares[:, fitted.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])
    children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
    return {
        "roots": roots,
        "children": (children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(LEAF).astype(np.int16),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "shares": shares,
        "importance": np.mean([tree.compute_feature_importances() for tree in trees], axis=0),
    }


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
