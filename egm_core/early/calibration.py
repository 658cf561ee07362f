"""From any model's scores to probabilities that mean what they say, and to answers that serve rare personae."""

from typing import NamedTuple

import numpy as np

from egm_core.early.metrics import confusion, macro_f1

TILT_ROUNDS, PLAIN_TILTS = 8, (0.0, 0.5)
DAMPING = 20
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


def log_loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean surprise at the true persona, once the scores are calibrated."""
    found = probabilities(scores, calibrate(scores, labels))
    return float(-np.log(found[np.arange(len(labels)), labels] + 1e-300).mean())


class Tilt(NamedTuple):
    """By persona: the probability from which naming it raises its F1, and how fast it does so."""

    floor: np.ndarray
    factor: np.ndarray

    def answers(self, found: np.ndarray) -> np.ndarray:
        return ((found - self.floor) * self.factor).argmax(1)


def best_tilt(found: np.ndarray, labels: np.ndarray) -> tuple[Tilt, float]:
    """The rule that serves macro F1 best, and its damped F1.

    A single tree's probabilities are too coarse for `expected_tilt`, so plain factors for rarity compete with it.
    """
    classes = found.shape[1]
    shares = np.maximum(np.bincount(labels, minlength=classes) / len(labels), LEAST_SHARE)
    tilts = [expected_tilt(found), *(Tilt(np.zeros(classes), shares**-strength) for strength in PLAIN_TILTS)]
    scores = [macro_f1(confusion(labels, tilt.answers(found), classes), DAMPING) for tilt in tilts]
    return tilts[int(np.argmax(scores))], max(scores)


def expected_tilt(found: np.ndarray) -> Tilt:
    """The rule with the best macro F1 that these calibrated probabilities lead one to expect.

    Naming a persona once more, at probability p, moves its F1 by 2 (p - F1 / 2) / (its sessions + times named). Sums of
    probabilities stand in for the labels, since a rare persona has too few of those to fit a threshold on.
    """
    classes, expected = found.shape[1], found.sum(0)
    f1, size = np.full(classes, 0.5), 2 * expected + 1
    for _ in range(TILT_ROUNDS):
        answers = Tilt(f1 / 2, 1 / size).answers(found)
        right = np.bincount(answers, found[np.arange(len(found)), answers], classes)
        now = expected + np.bincount(answers, minlength=classes) + 1
        f1, size = (f1 + 2 * right / now) / 2, (size + now) / 2  # half steps, since whole ones swing to and fro
    return Tilt(f1 / 2, 1 / size)


def calibration_error(found: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between the top probability and how often it is right, over ten bands of probability."""
    top = found.max(1)
    return float(np.abs(np.bincount((top * 10).astype(int), top - (found.argmax(1) == labels))).sum() / len(labels))


def rarity_weights(amounts: np.ndarray) -> np.ndarray:
    """A training weight for each persona from its amount of data: halfway to equal, and 1 on average."""
    weights = np.maximum(amounts / amounts.sum(), LEAST_SHARE / 5) ** -0.5
    return weights / np.average(weights, weights=amounts)
