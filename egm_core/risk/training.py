"""From screened players to a model. The holdout is set aside here, before anything is chosen."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.progress import Progress, silent
from egm_core.risk.cohort import Cohort
from egm_core.risk.fitting import fit
from egm_core.risk.markers import describe
from egm_core.risk.measures import auc, positive_weight
from egm_core.risk.model import Model
from egm_core.risk.player_table import unfit_columns

FEWEST_TO_TRAIN, FEWEST_TO_TEST = 10, 5  # of each outcome
FEWEST_WITH_A_MARKER = 20
MINIMUMS = (1, 2, 3, 5, 10, 15, 20, 30, 50)


@dataclass(frozen=True)
class Trained:
    model: Model
    sample: pd.DataFrame  # by player: positive, holdout, date, sessions, spend, shared, used, score, fitted
    left_out: dict[str, str]
    candidates: list[dict[str, Any]]


def train(
    cohort: Cohort,
    people: pd.DataFrame,
    settings: Mapping[str, Any],
    from_table: bool = False,
    include: Collection[str] = (),
    progress: Progress = silent,
) -> Trained:
    """`score` is always from a model that did not see the player; `fitted` is from the final one."""
    sample = people.join(cohort.facts.drop(columns="last_played"), how="inner")
    sample["used"] = cohort.usable(settings)
    _require_enough(sample, settings["min_sessions"])
    positive = sample.loc[sample["used"] & ~sample["holdout"], "positive"]
    left_out = unfit_columns(cohort.markers, positive, include) if from_table else {}
    markers = cohort.markers.loc[positive.index].drop(columns=list(left_out))
    left_out |= {name: reason for name in markers if (reason := _uninformative(markers[name], from_table))}
    markers = markers.drop(columns=list(left_out), errors="ignore")
    if markers.columns.empty:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in list(left_out.items())[:12])
        raise UserError(f"No marker is left to train on. {reasons}")
    weight = positive_weight(positive, settings["prevalence"])
    fitted = fit(markers, positive.to_numpy(), weight, settings["model"], settings["seed"], progress)
    sample["score"] = sample["fitted"] = fitted.model.score(cohort.markers.loc[sample.index])
    sample.loc[positive.index, "score"] = fitted.scores
    return Trained(fitted.model, sample, left_out, fitted.candidates)


def coverage(sample: pd.DataFrame, population: pd.DataFrame, chosen: int) -> list[dict[str, float]]:
    """What each minimum of sessions would cover, and the AUC above it (specification 6).

    People choose the minimum by this, so it is measured on training players and never on the holdout.
    """
    if population["sessions"].isna().all():
        return []
    training, rows = sample[~sample["holdout"]], []
    for minimum in sorted({*MINIMUMS, chosen}):
        above, covered = training[training["sessions"] >= minimum], population["sessions"] >= minimum
        if covered.any():
            found = auc(above["positive"], above["score"])
            rows.append({"minimum": minimum, "covered": covered.mean(), "players": len(above), **found._asdict()})
    return rows


def _uninformative(values: pd.Series, from_table: bool) -> str | None:
    if values.isna().all() and not from_table:
        return f"it needs {describe(str(values.name)).needs}"
    if values.count() < FEWEST_WITH_A_MARKER:
        return f"only {wording.count(values.count(), 'training player')} had it"
    return "it is the same for everyone" if values.round(9).nunique() == 1 else None


def _has_enough(sample: pd.DataFrame) -> bool:
    counts = sample.groupby(["holdout", "positive"]).size()
    fewest = {False: FEWEST_TO_TRAIN, True: FEWEST_TO_TEST}
    return all(counts.get((part, outcome), 0) >= fewest[part] for part in fewest for outcome in (False, True))


def _require_enough(sample: pd.DataFrame, min_sessions: int) -> None:
    used = sample[sample["used"]]
    if _has_enough(used):
        return
    lower = [count for count in MINIMUMS if count < min_sessions and _has_enough(sample[sample["sessions"] >= count])]
    advice = (
        f"Lower the minimum sessions (--min-sessions {max(lower)} would do), or load more play."
        if lower
        else "Screen more players, or lower the PGSI cut-off (--cutoff) or the minimum sessions (--min-sessions)."
    )
    having = f" with at least {wording.count(min_sessions, 'session')}" if sample["sessions"].notna().any() else ""
    raise UserError(
        f"There are too few screened players{having}: {len(used):,} of {len(sample):,}, of whom "
        f"{used['positive'].sum():,} screen positive. A model needs {FEWEST_TO_TRAIN} of each outcome to train on and "
        f"{FEWEST_TO_TEST} in the holdout. {advice}"
    )
