"""Accuracy on sessions that were drawn at random and held out, and how it grows with the number of labels.

The sessions that the queue chose are harder than most, and nobody knows how imported ones were chosen. So those are
learned from and never tested on.
"""

from collections.abc import Sequence

import numpy as np

from egm_core.labelling.learner import learn
from egm_core.labelling.summary import FEWEST_TESTED, Estimate, Evaluation, Point
from egm_core.progress import Progress, silent

FOLDS, ENOUGH_TESTED = 5, 1_000
SHARES = (0.125, 0.25, 0.5, 0.75, 1.0)


def evaluate(
    points: np.ndarray, labels: np.ndarray, drawn: np.ndarray, names: Sequence[str], seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:  # fmt: skip
    """`labels` are positions in `names`. Each fold of the `drawn` examples is tested on a rule that never saw it."""
    random = np.random.default_rng(seed)
    folds = np.array_split(random.permutation(np.flatnonzero(drawn)), FOLDS)
    folds = folds[: -(-ENOUGH_TESTED // len(folds[0]))] if drawn.sum() >= FEWEST_TESTED else []
    tested = np.concatenate([np.zeros(0, int), *folds])
    right = np.zeros((len(SHARES), len(labels)), bool)
    for done, fold in enumerate(folds):
        progress(done / len(folds), "Testing on held-out sessions")
        others = random.permutation(np.setdiff1d(np.arange(len(labels)), fold))
        for step, share in enumerate(SHARES):
            some = others[: max(round(share * len(others)), 1)]
            right[step, fold] = learn(points[some], labels[some], seed).assign(points[fold]) == labels[fold]
    counts = [np.bincount(some, minlength=len(names)).tolist() for some in (labels, labels[tested], labels[right[-1]])]
    found: Evaluation = {
        "tested": len(tested) or int(drawn.sum()),
        "accuracy": None,
        "commonest": None,
        "curve": [],
        "gain": None,
        "scores": [
            {"label": name, "examples": examples, "tested": tests, "right": hits}
            for name, examples, tests, hits in zip(names, *counts, strict=True)
        ],
    }
    if folds:
        right, taught = right[:, tested], len(labels) - len(folds[0])
        found["accuracy"], found["commonest"] = _share(right[-1]), max(counts[1]) / len(tested)
        found["curve"] = [
            Point(labels=round(share * taught), **_share(hits)) for share, hits in zip(SHARES, right, strict=True)
        ]
        found["gain"] = _gain(right[SHARES.index(0.5)], right[-1])
    return found


def _share(hits: np.ndarray) -> Estimate:
    from scipy.stats import binomtest

    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return {"value": float(hits.mean()), "low": float(low), "high": float(high)}


def _gain(before: np.ndarray, after: np.ndarray) -> Estimate:
    """Bonett and Price's interval for paired shares, which keeps a width where no answer changed."""
    total = len(after) + 2
    won, lost = ((after & ~before).sum() + 1) / total, ((before & ~after).sum() + 1) / total
    margin = 1.96 * np.sqrt((won + lost - (won - lost) ** 2) / total)
    return {"value": float(after.mean() - before.mean()), "low": won - lost - margin, "high": won - lost + margin}
