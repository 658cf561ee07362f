"""How far labellers agree: Krippendorff's alpha for nominal labels (Krippendorff 2011)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.labelling.book import UNSURE, verdicts

RESAMPLES, RESAMPLED_FROM = 1_000, 10
# Krippendorff's own bounds
VERDICTS = ((0.8, "reliable"), (0.667, "enough for tentative conclusions"), (-np.inf, "too low to rely on"))


@dataclass(frozen=True)
class Agreement:
    alpha: float | None  # None without a session in common, or if those all have one and the same label
    low: float | None  # the 95% interval, from resampling sessions
    high: float | None
    sessions: int  # that two labellers or more gave a label other than "unsure"
    labellers: int  # of those sessions
    not_blind: int  # of their labels, those given with the cluster or others' labels in view
    confusions: pd.DataFrame  # `label`, `other`, and the `sessions` that got both
    disagreements: pd.DataFrame  # `session_id`, its `votes` by labeller, the `label` that counts, and `how`

    def sentence(self) -> str:
        if not self.sessions:
            return "No session has labels from two labellers yet, so agreement cannot be measured."
        shared = f"{wording.count(self.sessions, 'session')} that {self.labellers} labellers have in common"
        if self.alpha is None:
            return f"The {shared} all have the same label, so agreement cannot be told from chance."
        verdict = next(words for bound, words in VERDICTS if self.alpha >= bound)
        span = "too few for an interval" if self.low is None else f"95% interval {self.low:.2f} to {self.high:.2f}"
        seen = f" {self.not_blind:,} of those labels were not given blind, which may raise it." * bool(self.not_blind)
        return f"Krippendorff's alpha is {self.alpha:.2f} on the {shared} ({span}): {verdict}.{seen}"


def agreement(table: pd.DataFrame) -> Agreement:
    """From `LabelBook.table`. Settlements do not count, since they were not given independently."""
    votes = table[(table["standing"] == "current") & ~table["settled"] & (table["label"] != UNSURE)]
    votes = votes[votes.duplicated("session_id", keep=False)]
    counts = votes.groupby(["session_id", "label"]).size().unstack(fill_value=0)
    alpha, low, high = _with_interval(counts.to_numpy(float))
    given, names = (counts.to_numpy() > 0).astype(int), counts.columns
    both = np.triu(given.T @ given, 1)
    pairs = [(names[one], names[other], both[one, other]) for one, other in np.argwhere(both)]
    disputed: dict[int, dict[str, str]] = {session: {} for session in counts.index[given.sum(axis=1) > 1]}
    for session, labeller, label in zip(votes["session_id"], votes["labeller"], votes["label"], strict=True):
        disputed.get(session, {})[labeller] = label
    found = verdicts(table[table["session_id"].isin(disputed)]).loc[list(disputed)]
    return Agreement(
        alpha, low, high, len(counts), votes["labeller"].nunique(), int(votes["blind"].eq(False).sum()),
        pd.DataFrame(sorted(pairs, key=lambda pair: -pair[2]), columns=["label", "other", "sessions"]),
        found.assign(votes=list(disputed.values())).reset_index(),
    )  # fmt: skip


def _with_interval(counts: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """`counts` has a row for each session with two labels or more, and a column for each label."""
    patterns, sessions = np.unique(counts, axis=0, return_counts=True)
    given = patterns.sum(axis=1)
    unlike = (given**2 - (patterns**2).sum(axis=1)) / (given - 1)

    def alpha(weights: np.ndarray) -> np.ndarray:
        totals, total = weights @ patterns, weights @ given
        with np.errstate(invalid="ignore"):
            return 1 - (total - 1) * (weights @ unlike) / (total**2 - (totals**2).sum(axis=-1))

    if np.isnan(found := float(alpha(sessions))):
        return None, None, None
    if len(counts) < RESAMPLED_FROM:
        return found, None, None
    resampled = alpha(np.random.default_rng(0).multinomial(len(counts), sessions / len(counts), RESAMPLES))
    low, high = np.nanquantile(resampled, [0.025, 0.975])
    return found, float(low), float(high)
