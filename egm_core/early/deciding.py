"""When to answer: once one persona has been probable enough at several checks in a row, as in TEASER."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from egm_core.early.calibration import calibration_error
from egm_core.early.models import STEADY
from egm_core.early.summary import Curves

NOT_YET = -1
CONFIDENCES = tuple(round(0.3 + 0.01 * step, 2) for step in range(70))
SAVING = 0.25  # of the transactions that a fixed count uses
FRESH = (NOT_YET, 0, NOT_YET)  # the confident persona, its checks in a row, and the answer that stands


@dataclass(frozen=True)
class DecisionRule:
    confidence: float
    steady: int

    def advance(self, states: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Sessions' states, each like FRESH, after one more check with these probabilities."""
        before, streak, standing = states.T
        confident = np.where(found.max(1) >= self.confidence, found.argmax(1), NOT_YET)
        streak = np.where(confident == NOT_YET, 0, np.where(confident == before, streak + 1, 1))
        return np.column_stack([confident, streak, np.where(streak >= self.steady, confident, standing)])

    def answers(self, paths: np.ndarray, reached: np.ndarray) -> np.ndarray:
        """The answer that stands after each check. `paths` are probabilities by session, check and persona."""
        states = np.tile(FRESH, (len(paths), 1))
        standing = np.empty(reached.shape, np.int64)
        for check in range(reached.shape[1]):
            states = np.where(reached[:, check, None], self.advance(states, paths[:, check]), states)
            standing[:, check] = states[:, 2]
        return standing


def trade_off(paths: np.ndarray, checks: Sequence[int], lengths: np.ndarray, labels: np.ndarray) -> Curves:
    """Accuracy against transactions used, for each fixed count and each rule, on sessions that reach a check.

    A rule is held to its first answer. A session that gets none is scored by its likeliest persona at its
    last check, and has used all its transactions up to the last check of all.
    """
    counts, session = np.array(checks), np.arange(len(paths))
    reached = lengths[:, None] >= counts
    last = reached.sum(1) - 1
    right = paths.argmax(2) == labels[:, None]
    fixed = [
        {
            "transactions": count,
            "accuracy": right[session, np.minimum(last, check)].mean(),
            "used": np.minimum(lengths, count).mean(),
        }
        for check, count in enumerate(checks)
    ]
    # Only the likeliest persona and its probability matter, so the streaks can be counted for all checks at once.
    rules = []
    for steady in range(1, int(STEADY.maximum or 1) + 1):
        lowest = _lowest_in_a_row(paths, reached, steady)
        for confidence in CONFIDENCES:
            steady_now = lowest >= confidence
            decided = steady_now.any(1)
            at = np.where(decided, steady_now.argmax(1), last)
            used = np.where(decided, counts[at], np.minimum(lengths, counts[-1]))
            correct = right[session, at]
            rules.append(
                {
                    "confidence": confidence,
                    "steady": steady,
                    "accuracy": correct.mean(),
                    "used": used.mean(),
                    "decided": decided.mean(),
                    "accuracy_when_decided": correct[decided].mean() if decided.any() else None,
                }
            )
    error = calibration_error(paths[reached], np.repeat(labels, reached.sum(1)))
    return Curves(fixed=fixed, rules=rules, sessions=len(labels), calibration_error=error)


def choose(curves: Curves, count: int) -> DecisionRule:
    """The most accurate rule that saves a quarter of the fixed count's transactions, if it is as accurate.

    Otherwise the quickest that is as accurate, and failing that the most accurate.
    """
    fixed = next(point for point in curves["fixed"] if point["transactions"] == count)
    matching = [rule for rule in curves["rules"] if rule["accuracy"] >= fixed["accuracy"]]
    quick = [rule for rule in matching if rule["used"] <= (1 - SAVING) * fixed["used"]]
    if matching and not quick:
        best = min(matching, key=lambda rule: rule["used"])
    else:
        best = max(quick or curves["rules"], key=lambda rule: (rule["accuracy"], rule["confidence"]))
    return DecisionRule(best["confidence"], best["steady"])


def _lowest_in_a_row(paths: np.ndarray, reached: np.ndarray, steady: int) -> np.ndarray:
    """At each check, the lowest top probability of the last `steady`, or 0 if they name different personae."""
    top, persona = paths.max(2) * reached, paths.argmax(2)
    lowest = top.copy()
    for back in range(1, steady):
        lowest[:, :back] = 0
        agreeing = top[:, :-back] * (persona[:, :-back] == persona[:, back:])
        lowest[:, back:] = np.minimum(lowest[:, back:], agreeing)
    return lowest
