"""Macro F1, and intervals that allow for sessions of one machine or one player being alike."""

import numpy as np
import pandas as pd

from egm_core.early.split import groups

RESAMPLES = 400


def confusion(truth: np.ndarray, answers: np.ndarray, classes: int) -> np.ndarray:
    """Sessions by true persona (rows) and answer (columns)."""
    return np.bincount(truth * classes + answers, minlength=classes**2).reshape(classes, classes)


def macro_f1(matrix: np.ndarray, damping: float = 0) -> float:
    """The mean F1 of the personae that occur among these sessions.

    `damping` adds so many misses to each, so that luck with a persona of two sessions cannot decide a choice.
    """
    actual, named = matrix.sum(1), matrix.sum(0)
    occurs = actual > 0
    return float(np.mean(2 * np.diag(matrix)[occurs] / (actual + named + damping)[occurs]))


def persona_scores(matrix: np.ndarray) -> pd.DataFrame:
    """Precision, recall and F1 of each persona; NaN where no session gives them."""
    right, actual, named = (pd.Series(v, dtype=float) for v in (np.diag(matrix), matrix.sum(1), matrix.sum(0)))
    f1 = (2 * right / (actual + named)).where(actual > 0)
    return pd.DataFrame(
        {"sessions": actual.astype(int), "precision": right / named, "recall": right / actual, "f1": f1}
    )


class Resampler:
    """A Bayesian bootstrap of machines, crossed with one of the players who use several (Owen and Eckles 2012).

    Every session keeps some weight, so a rare persona never drops out of the mean.
    """

    def __init__(self, sessions: pd.DataFrame, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.group = groups(sessions)
        player = pd.factorize(sessions["player_id"])[0]
        roams = (player >= 0) & (pd.Series(self.group).groupby(player).transform("nunique").to_numpy() > 1)
        self.weights = random.standard_exponential((RESAMPLES, self.group.max() + 1), np.float32)[:, self.group]
        self.weights[:, roams] *= random.standard_exponential((RESAMPLES, player.max() + 1), np.float32)[
            :, player[roams]
        ]

    def macro_f1(self, truth: np.ndarray, answers: np.ndarray, classes: int, among: np.ndarray) -> np.ndarray:
        """The macro F1 of the sessions `among` in each resample."""
        personae = np.flatnonzero(np.bincount(truth[among], minlength=classes))
        actual, named = (((side[:, None] == personae) & among[:, None]).astype(np.float32) for side in (truth, answers))
        return np.mean(self.weights @ (2 * actual * named) / (self.weights @ (actual + named)), axis=1, dtype=float)

    def margin(self, resampled: np.ndarray, among: np.ndarray) -> float:
        """Half the width of a 95% interval; NaN for sessions of a single group."""
        from scipy.special import stdtrit

        held_out = len(np.unique(self.group[among]))
        if held_out < 2:
            return np.nan
        # A bootstrap of a few machines is too narrow: undo its shrinkage, and use Student's t.
        return float(stdtrit(held_out - 1, 0.975) * resampled.std() * np.sqrt((held_out + 1) / (held_out - 1)))
