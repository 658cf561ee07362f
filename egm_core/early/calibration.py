"""From any model's scores to probabilities that mean what they say, and to answers that serve rare personae."""

import numpy as np

from egm_core.early.metrics import confusion, macro_f1

TILTS = (0.0, 0.25, 0.5, 0.75, 1.0)
LEAST_SHARE = 0.005


def probabilities(scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """`calibration` holds a factor for all scores, then an offset for each persona."""
    adjusted = scores * calibration[0] + calibration[1:]
    odds = np.exp(adjusted - adjusted.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def calibrate(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Temperature scaling with offsets, fitted on sessions that the model was not trained on."""
    from scipy.optimize import minimize

    truth = np.eye(scores.shape[1])[labels]
    unchanged = np.r_[1.0, np.zeros(scores.shape[1])]

    def loss(calibration: np.ndarray) -> tuple[float, np.ndarray]:
        found = probabilities(scores, calibration)
        error, moved = found - truth, calibration - unchanged  # the pull back keeps a small sample from extremes
        value = -np.log(found[truth > 0] + 1e-300).sum() + moved @ moved / 2
        return value / len(labels), (np.r_[(error * scores).sum(), error.sum(0)] + moved) / len(labels)

    bounds = [(0.01, None)] + [(None, None)] * scores.shape[1]
    return minimize(loss, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x


def best_tilt(found: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Factors for the probabilities whose largest product gives the best macro F1, and that F1.

    Macro F1 counts every persona alike, so it pays to name a rare one at a lower probability.
    """
    classes = found.shape[1]
    shares = np.maximum(np.bincount(labels, minlength=classes) / len(labels), LEAST_SHARE)
    tilts = [shares**-strength for strength in TILTS]
    scores = [macro_f1(confusion(labels, (found * tilt).argmax(1), classes)) for tilt in tilts]
    return tilts[int(np.argmax(scores))], max(scores)


def calibration_error(found: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between the top probability and how often it is right, over ten bands of probability."""
    top = found.max(1)
    return float(np.abs(np.bincount((top * 10).astype(int), top - (found.argmax(1) == labels))).sum() / len(labels))


def rarity_weights(amounts: np.ndarray) -> np.ndarray:
    """A training weight for each persona from its amount of data: halfway to equal, and 1 on average."""
    weights = np.maximum(amounts / amounts.sum(), LEAST_SHARE / 5) ** -0.5
    return weights / np.average(weights, weights=amounts)
