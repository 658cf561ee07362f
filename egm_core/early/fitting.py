"""One model at one count: tuned and calibrated on the validation sessions, then run once on the test sessions."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from egm_core.early import classic
from egm_core.early.calibration import best_tilt, calibrate, probabilities
from egm_core.early.dataset import Dataset
from egm_core.early.forward import Weights
from egm_core.early.split import TEST, TRAINING, VALIDATION

TUNING_TREES, TREES, TREES_BESIDE_A_NETWORK = 20, 80, 250


@dataclass(frozen=True)
class Cost:
    training_sessions: int
    training_seconds: float  # with tuning
    prediction_seconds: float  # a session's share of one batch, inputs ready


@dataclass(frozen=True)
class Fit:
    arrays: Weights
    settings: dict[str, Any]
    cost: Cost
    calibration: np.ndarray
    tilt: np.ndarray
    validation_f1: float
    probabilities: dict[int, np.ndarray]  # of the validation and test parts

    def answers(self, part: int) -> np.ndarray:
        return (self.probabilities[part] * self.tilt).argmax(1)


def finish_fit(
    data: Dataset, count: int, arrays: Weights, settings: dict[str, Any], cost: Cost, scores: dict[int, np.ndarray]
) -> Fit:
    """Every model gets the same last step, so that none wins by how it treats rare personae."""
    calibration, tilt, f1 = _adjust(data, count, scores[VALIDATION])
    found = {part: probabilities(values, calibration) for part, values in scores.items()}
    return Fit(arrays, settings, cost, calibration, tilt, f1, found)


def fit_classic(
    data: Dataset, model: str, count: int, seed: int, trees: int = TREES, settings: dict[str, Any] | None = None
) -> Fit:
    """`settings` spare the tuning."""
    began = time.perf_counter()
    table, labels, validation = data.table(TRAINING, count), data.labels[TRAINING], data.table(VALIDATION, count)

    def fit(candidate: dict[str, Any], trees: int) -> Weights:
        size = {"n_estimators": trees} if model == "forest" else {}
        return classic.fit(model, table, labels, data.classes, candidate | size, seed)

    def merit(candidate: dict[str, Any]) -> float:
        trial = fit(candidate, max(TUNING_TREES, trees // 6))
        return _adjust(data, count, classic.scores(model, trial, validation))[2]

    settings = settings or max(classic.candidates(model, len(labels)), key=merit)
    arrays = fit(settings, trees)
    trained = time.perf_counter()
    scores = {TEST: classic.scores(model, arrays, data.table(TEST, count))}
    each = (time.perf_counter() - trained) / len(scores[TEST])
    scores[VALIDATION] = classic.scores(model, arrays, validation)
    cost = Cost(len(arrays.get("table", labels)), trained - began, each)
    return finish_fit(data, count, arrays, settings, cost, scores)


def _adjust(data: Dataset, count: int, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    labels, judged = data.labels[VALIDATION], data.judged(count)
    calibration = calibrate(scores, labels)
    return calibration, *best_tilt(probabilities(scores[judged], calibration), labels[judged])
