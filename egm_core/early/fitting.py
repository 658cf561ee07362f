"""One model at one count: tuned and calibrated on the validation sessions, then run once on the test sessions."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from egm_core.early.calibration import Tilt, best_tilt, calibrate, log_loss, probabilities
from egm_core.early.classic import Training
from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.models import NETWORK_WEIGHT, model_of
from egm_core.early.series import Weights
from egm_core.early.split import TEST, TRAINING, VALIDATION
from egm_core.threads import side_by_side

TUNING_TREES, TREES, TREES_BESIDE_A_NETWORK = 20, 80, 250
NETWORK_WEIGHTS = tuple(step / 10 for step in range(11))


@dataclass(frozen=True)
class Cost:
    training_sessions: int
    training_seconds: float  # with tuning
    prediction_seconds: float  # a session's share of one batch, inputs ready


class Trial(NamedTuple):
    settings: dict[str, Any]
    arrays: Weights
    scores: np.ndarray  # of the validation sessions


class Adjustment(NamedTuple):
    calibration: np.ndarray
    tilt: Tilt
    validation_f1: float  # damped: it is for choosing, not for showing

    def answers(self, scores: np.ndarray) -> np.ndarray:
        return self.tilt.answers(probabilities(scores, self.calibration))


@dataclass(frozen=True)
class Fit:
    arrays: Weights
    settings: dict[str, Any]
    cost: Cost
    adjustment: Adjustment  # for sessions that reach the count
    scores: dict[int, np.ndarray]  # of the validation and test parts
    answers: dict[int, np.ndarray]

    def probabilities(self, part: int) -> np.ndarray:
        """They hold for the sessions that reach the count."""
        return probabilities(self.scores[part], self.adjustment.calibration)


def finish_fit(
    data: Dataset, count: int, arrays: Weights, settings: dict[str, Any], cost: Cost, scores: dict[int, np.ndarray]
) -> Fit:
    """Every model gets the same last step, so that none wins by how it treats rare personae.

    Sessions that are over before the count are far easier to name, so they are adjusted apart.
    """
    reached = {part: data.lengths(part) >= count for part in scores}
    playing, over = (_adjust(data, scores[VALIDATION], among) for among in (reached[VALIDATION], ~reached[VALIDATION]))
    answers = {part: np.where(reached[part], playing.answers(v), over.answers(v)) for part, v in scores.items()}
    return Fit(arrays, settings, cost, playing, scores, answers)


def fit_classic(
    data: Dataset, model: str, count: int, seed: int, trees: int = TREES, settings: dict[str, Any] | None = None
) -> Fit:
    """`settings` spare the tuning."""
    began, estimator, validation = time.perf_counter(), model_of(model).build(), data.table(VALIDATION, count)
    training = Training(data.table(TRAINING, count), data.labels[TRAINING], data.classes, seed, trees)

    def fitted(candidate: dict[str, Any], members: int) -> Trial:
        arrays = estimator.fit(training._replace(members=members), candidate)
        return Trial(candidate, arrays, estimator.scores(arrays, validation))

    sessions, best = len(training.labels), None
    if not settings:
        grid, reached = estimator.grid(sessions), data.lengths(VALIDATION) >= count
        candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        trials = side_by_side(partial(fitted, members=max(TUNING_TREES, trees // 6)), candidates)
        best = max(trials, key=lambda trial: _adjust(data, trial.scores, reached).validation_f1)
        settings = best.settings
    if best is None or estimator.ensemble:
        best = fitted(settings, trees)
    trained, arrays = time.perf_counter(), best.arrays
    scores = {TEST: estimator.scores(arrays, data.table(TEST, count)), VALIDATION: best.scores}
    each = (time.perf_counter() - trained) / len(scores[TEST])
    cost = Cost(min(sessions, estimator.most_sessions or sessions), trained - began, each)
    return finish_fit(data, count, arrays, settings, cost, scores)


def fit_blend(data: Dataset, count: int, classic: Fit, network: Fit) -> Fit:
    """A weighted mean of both models' scores. The weight goes by log loss, which is far steadier than macro F1."""
    began = time.perf_counter()

    def mixed(part: int, weight: float | np.ndarray) -> np.ndarray:
        return weight * network.scores[part] + (1 - weight) * classic.scores[part]

    def best_weight(among: np.ndarray) -> float:
        rows = _telling(data, among)
        return min(NETWORK_WEIGHTS, key=lambda w: log_loss(mixed(VALIDATION, w)[rows], data.labels[VALIDATION][rows]))

    reached = {part: data.lengths(part) >= count for part in classic.scores}
    playing, over = best_weight(reached[VALIDATION]), best_weight(~reached[VALIDATION])
    scores = {part: mixed(part, np.where(among, playing, over)[:, None]) for part, among in reached.items()}
    cost = Cost(
        network.cost.training_sessions,
        classic.cost.training_seconds + network.cost.training_seconds + time.perf_counter() - began,
        classic.cost.prediction_seconds + network.cost.prediction_seconds,
    )
    arrays = classic.arrays | {NETWORK_WEIGHT: np.array(playing)}
    return finish_fit(data, count, arrays, {NETWORK_WEIGHT: playing}, cost, scores)


def _adjust(data: Dataset, scores: np.ndarray, among: np.ndarray) -> Adjustment:
    rows = _telling(data, among)
    scores, labels = scores[rows], data.labels[VALIDATION][rows]
    calibration = calibrate(scores, labels)
    return Adjustment(calibration, *best_tilt(probabilities(scores, calibration), labels))


def _telling(data: Dataset, among: np.ndarray) -> np.ndarray | slice:
    """The validation sessions `among`, or all if those are too few or all alike."""
    return among if among.sum() >= FEWEST_SCORED and np.ptp(data.labels[VALIDATION][among]) > 0 else slice(None)
