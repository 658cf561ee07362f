"""The figures of a comparison. One that cannot be computed is None, with its reason beside it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from egm_core import wording
from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.findings import LITTLE
from egm_core.early.fitting import Fit
from egm_core.early.metrics import Resampler, confusion, macro_f1
from egm_core.early.models import SUFFIXES
from egm_core.early.split import TEST, TRAINING, VALIDATION


def no_figures(reason: str) -> dict[str, Any]:
    """The keys of `Examiner.figures`, for a model that could not be trained."""
    return {key: value for suffix in SUFFIXES.values() for key, value in _figures(suffix, None, reason).items()}


def _figures(
    suffix: str, sessions: int | None, reason: str | None, matrix: np.ndarray | None = None, margin: float = np.nan
) -> dict[str, Any]:
    f1 = None if matrix is None else macro_f1(matrix)
    return {
        f"macro_f1{suffix}": f1,
        f"interval{suffix}": None if f1 is None or np.isnan(margin) else [max(f1 - margin, 0), min(f1 + margin, 1)],
        f"accuracy{suffix}": None if matrix is None else np.trace(matrix) / matrix.sum(),
        f"test_sessions{suffix}": sessions,
        f"reason{suffix}": reason,
    }


class Examiner:
    """Scores answers for the test sessions. All models meet the same resamples, so differences are paired."""

    def __init__(self, data: Dataset, seed: int) -> None:
        self.data, self.truth = data, data.labels[TEST]
        self.resampler = Resampler(data.sessions[TEST], seed)

    def among(self, scope: str, count: int) -> np.ndarray:
        return self.data.in_play(TEST, count if scope == "in_play" else 0)

    def why_not(self, scope: str, count: int) -> str | None:
        truth = self.truth[self.among(scope, count)]
        which = f" still in play after {count} transactions" if scope == "in_play" else ""
        if len(truth) < FEWEST_SCORED:
            return f"The test data has {wording.count(len(truth), 'session')}{which}; a figure needs {FEWEST_SCORED}."
        if len(np.unique(truth)) < 2:
            return f"The test sessions{which} all have one persona, so there is nothing to tell apart."
        return None

    def figures(self, answers: Mapping[str, np.ndarray], count: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The figures for these answers by scope, and the confusion matrix of each scope that has any."""
        figures: dict[str, Any] = {}
        matrices = {}
        for scope, suffix in SUFFIXES.items():
            among, reason = self.among(scope, count), self.why_not(scope, count)
            margin = np.nan
            if reason is None:
                matrices[scope], resampled = self._scored(answers[scope], among)
                margin = self.resampler.margin(resampled, among)
                if np.isnan(margin):
                    reason = "These test sessions come from one machine or player, which gives no interval."
            figures |= _figures(suffix, int(among.sum()), reason, matrices.get(scope), margin)
        return figures, matrices

    def majority(self, count: int) -> dict[str, np.ndarray]:
        """The baseline's answers: always the commonest persona among such training sessions."""
        labels, playing = self.data.labels[TRAINING], self.data.in_play(TRAINING, count)
        chosen = {"all": labels, "in_play": labels[playing] if playing.any() else labels}
        return {scope: np.full(len(self.truth), np.bincount(values).argmax()) for scope, values in chosen.items()}

    def lead(self, first: Fit, second: Fit, count: int) -> dict[str, Any]:
        """By how much macro F1 the first beats the second on sessions still in play."""
        if reason := self.why_not("in_play", count):
            return {"lead": None, "interval": None, "reason": reason}
        among = self.among("in_play", count)
        (ours, our_draws), (theirs, their_draws) = (self._scored(fit.answers[TEST], among) for fit in (first, second))
        lead, margin = macro_f1(ours) - macro_f1(theirs), self.resampler.margin(our_draws - their_draws, among)
        return {"lead": lead, "interval": None if np.isnan(margin) else [lead - margin, lead + margin], "reason": None}

    def _scored(self, answers: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = confusion(self.truth[among], answers[among], self.data.classes)
        return matrix, self.resampler.macro_f1(self.truth, answers, self.data.classes, among)


def enough_transactions(data: Dataset, fits: Mapping[int, Fit], counts: Sequence[int]) -> dict[str, Any]:
    """The smallest count that no larger one beats by more than LITTLE.

    All counts are scored on the same validation sessions, those that outlast the largest: otherwise the
    change of population would pass for learning. Counts that too few sessions outlast are left out.
    """
    usable = [count for count in counts if data.in_play(VALIDATION, count).sum() >= FEWEST_SCORED]
    if len(usable) < 2:
        reason = f"That takes two or more counts that at least {FEWEST_SCORED} validation sessions outlast."
        return {"transactions": None, "reason": reason}
    among = data.in_play(VALIDATION, usable[-1])
    truth = data.labels[VALIDATION][among]
    f1 = [macro_f1(confusion(truth, fits[count].answers[VALIDATION][among], data.classes)) for count in usable]
    enough = next(count for position, count in enumerate(usable) if max(f1[position:]) - f1[position] <= LITTLE)
    return {"transactions": enough, "counts": usable, "macro_f1": f1, "sessions": len(truth), "reason": None}
