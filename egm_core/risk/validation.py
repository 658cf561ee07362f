"""Trying a model on new screens (specification 9)."""

from math import hypot
from typing import Any

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.risk.evaluation import Evaluation, Part
from egm_core.risk.report import with_interval

FEWEST = 5  # of each outcome


class TooFewNewError(UserError):
    """The screens are sound, but the model has seen nearly all of them."""


def are_new(people: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Those that the model did not learn from, and whose screen is later than any that it was judged on."""
    earlier = known.sort_values("date").groupby(level=0).agg(date=("date", "last"), holdout=("holdout", "all"))
    then = earlier.reindex(people.index)
    screened_again = then["holdout"].eq(True) & (people["date"] > then["date"])
    return (then["holdout"].isna() | screened_again).to_numpy()


def revalidate(sample: pd.DataFrame, prevalence: float | None, original: Evaluation, offered: int) -> dict[str, Any]:
    """The figures of new players with `positive` and `score`, at the model's own threshold, and whether it holds."""
    positives = int(sample["positive"].sum())
    if min(positives, len(sample) - positives) < FEWEST:
        raise TooFewNewError(
            f"Of these {offered:,} players, {len(sample):,} are new to the model and have enough play, and "
            f"{positives:,} of them screen positive. Revalidation needs {FEWEST} of each outcome. Players that the "
            "model was trained on, and screens that it was already judged on, do not count."
        )
    part = Part.of(sample, prevalence)
    before, now = original.holdout.auc, part.auc
    confidence = part.estimates(original.threshold)["confidence"]
    found = f"the AUC on new screens is {with_interval(now, as_auc=True)}"
    if not now.low > 0.5:
        fault = f"{found}, which may be chance."
    elif before.value - now.value > hypot(before.value - before.low, now.high - now.value):
        fault = f"{found}, clearly below the holdout's {before.value:.2f}."
    elif confidence.high < original.confidence:
        fault = f"its confidence is now {with_interval(confidence)}, below the {original.confidence:.0%} asked."
    else:
        fault = None
    verdict = fault or f"{found}, against {before.value:.2f} on the holdout."
    return {"figures": part.figures(original.threshold), "holds": fault is None, "verdict": verdict, "offered": offered}
