"""The figures of a comparison. One that cannot be computed is None, with its reason beside it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from egm_core import wording
from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.findings import LITTLE
from egm_core.early.fitting import Fit
from egm_core.early.metrics import Resampler, confusion, macro_f1, persona_scores
from egm_core.early.models import SUFFIXES
from egm_core.early.split import TEST, TRAINING, VALIDATION
from egm_core.early.summary import Enough, Figures, Lead, Row, Scarce


def row_of(model: str, count: int, figures: Mapping[str, Figures], **more: Any) -> Row:
    keyed = {key: value for scope, found in figures.items() for key, value in found.keyed(scope).items()}
    return cast(Row, {"model": model, "transactions": count, **keyed, **more})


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

    def figures(self, answers: Mapping[str, np.ndarray], count: int) -> tuple[dict[str, Figures], dict[str, list]]:
        """The figures for these answers by scope, and the confusion matrix of each scope that has any."""
        figures, matrices = {}, {}
        for scope in SUFFIXES:
            among, reason = self.among(scope, count), self.why_not(scope, count)
            f1 = interval = accuracy = None
            if reason is None:
                matrix, resampled = self._scored(answers[scope], among)
                f1, accuracy, matrices[scope] = macro_f1(matrix), np.trace(matrix) / matrix.sum(), matrix.tolist()
                if np.isnan(margin := self.resampler.margin(resampled, among)):
                    reason = "These test sessions come from one machine or player, which gives no interval."
                else:
                    interval = [max(f1 - margin, 0), min(f1 + margin, 1)]
            figures[scope] = Figures(f1, interval, accuracy, int(among.sum()), reason)
        return figures, matrices

    def majority(self, count: int) -> dict[str, np.ndarray]:
        """The baseline's answers: always the commonest persona among such training sessions."""
        labels, playing = self.data.labels[TRAINING], self.data.in_play(TRAINING, count)
        chosen = {"all": labels, "in_play": labels[playing] if playing.any() else labels}
        return {scope: np.full(len(self.truth), np.bincount(values).argmax()) for scope, values in chosen.items()}

    def lead(self, model: str, first: Fit, second: Fit, count: int) -> Lead:
        """By how much macro F1 the first beats the second on sessions still in play."""
        if reason := self.why_not("in_play", count):
            return Lead(model=model, transactions=count, lead=None, interval=None, reason=reason)
        among = self.among("in_play", count)
        (ours, our_draws), (theirs, their_draws) = (self._scored(fit.answers[TEST], among) for fit in (first, second))
        lead, margin = macro_f1(ours) - macro_f1(theirs), self.resampler.margin(our_draws - their_draws, among)
        interval = None if np.isnan(margin) else [lead - margin, lead + margin]
        return Lead(model=model, transactions=count, lead=lead, interval=interval, reason=None)

    def scarce(self, fit: Fit, count: int) -> Scarce | None:
        """None if no persona is scarce, or if fewer than two are not."""
        among = self.among("in_play", count)
        scores = persona_scores(confusion(self.truth[among], fit.answers[TEST][among], self.data.classes))
        sessions = scores["sessions"]
        few, others = sessions[sessions.between(1, FEWEST_SCORED - 1)], scores["f1"][sessions >= FEWEST_SCORED]
        if few.empty or len(others) < 2:
            return None
        return Scarce(transactions=count, sessions=few.tolist(), others=len(others), macro_f1=float(others.mean()))

    def scarce_counts(self, counts: Iterable[int]) -> list[int]:
        """Those at which the figure in play is given, and leans on a persona with a few sessions."""
        sizes = {count: np.bincount(self.truth[self.among("in_play", count)]) for count in counts}
        return [count for count, n in sizes.items() if n.sum() >= FEWEST_SCORED and n[n > 0].min() < FEWEST_SCORED]

    def _scored(self, answers: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix = confusion(self.truth[among], answers[among], self.data.classes)
        return matrix, self.resampler.macro_f1(self.truth, answers, self.data.classes, among)


def enough_transactions(data: Dataset, fits: Mapping[int, Fit], counts: Sequence[int]) -> Enough:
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
