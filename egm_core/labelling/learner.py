"""Learn labels by kernel logistic regression, in which a feature counts for more if it tells the labels apart."""

import numpy as np

from egm_core.clustering.rules import Taught

# Chosen on simulated floors with the seeds 101 to 103, which no benchmark reports on.
PENALTY = 0.1
SHARPNESS = 0.3  # of the Gaussian kernel, over a mean squared difference of 1 in each feature
RELEVANCE = 0.8  # the power of a feature's importance that gives its weight
ANCHORS, RANKED_ON, MOST_EXAMPLES = 400, 2_000, 20_000
TREES = 60


def learn(points: np.ndarray, labels: np.ndarray, seed: int = 0) -> Taught:
    """The rule that gives any point one of these labels, which are whole numbers."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression

    from egm_core.threads import one_thread

    classes, width = np.unique(labels), points.shape[1]
    if len(classes) == 1:
        return Taught(classes, np.zeros(width), np.zeros((1, width)), np.zeros((1, 1)), np.zeros(1))
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    points, labels = points[shuffled], labels[shuffled]
    ranked, anchors, fitted = (_spread(labels, most) for most in (RANKED_ON, ANCHORS, MOST_EXAMPLES))
    forest = ExtraTreesClassifier(TREES, max_features=0.4, random_state=seed).fit(points[ranked], labels[ranked])
    weights = forest.feature_importances_**RELEVANCE
    weights *= np.sqrt(SHARPNESS) / (np.linalg.norm(weights) or 1)
    blank = Taught(classes, weights, points[anchors] * weights, np.zeros(0), np.zeros(0))
    with one_thread():
        # Nyström's map, under which a plain penalty on the coefficients is the kernel's own.
        spectrum, axes = np.linalg.eigh(blank.likeness(points[anchors]))
        basis = axes[:, spectrum > 1e-4] / np.sqrt(spectrum[spectrum > 1e-4])
        model = LogisticRegression(C=1 / PENALTY, max_iter=1_000)
        model.fit(blank.likeness(points[fitted]) @ basis, labels[fitted])
    slopes, offsets = basis @ model.coef_.T, model.intercept_
    if len(classes) == 2:  # scikit-learn gives the second one's odds alone
        slopes, offsets = np.c_[np.zeros_like(slopes), slopes], np.r_[0, offsets]
    return Taught(classes, weights, blank.anchors, slopes, offsets)


def sureness(rule: Taught, points: np.ndarray) -> np.ndarray:
    """By how much each point's likeliest label is more probable than its next. The rule has two labels or more."""
    scores = np.sort(rule.scores(points), axis=1)
    odds = np.exp(scores - scores[:, -1:])
    return (odds[:, -1] - odds[:, -2]) / odds.sum(axis=1)


def places_within(groups: np.ndarray) -> np.ndarray:
    """For each item, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups), int)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def _spread(labels: np.ndarray, most: int) -> np.ndarray:
    """The first examples, but with some of even the rarest label."""
    few = places_within(labels) < max(most // (4 * len(np.unique(labels))), 1)
    return np.argsort(~few, kind="stable")[:most]
