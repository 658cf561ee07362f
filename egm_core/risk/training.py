"""From screened players to a model. The holdout is set aside first, and all is chosen by cross-validation."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from egm_core import wording
from egm_core.errors import UserError
from egm_core.progress import Progress, silent
from egm_core.risk.markers import Cohort, describe
from egm_core.risk.measures import auc, positive_weight
from egm_core.risk.model import KINDS, Model, fit_scaler, model_inputs
from egm_core.risk.player_table import unfit_columns
from egm_core.risk.summary import ModelParams
from egm_core.threads import one_thread
from egm_core.trees import Trees, nodes_of

FEWEST_TO_TRAIN, FEWEST_TO_TEST = 10, 5  # of each outcome
FEWEST_WITH_A_MARKER = 20
MINIMUMS = (1, 2, 3, 5, 10, 15, 20, 30, 50)
FOLDS = 5
# (share of the penalty that is lasso, C). The lasso drops the markers that add nothing.
PENALTIES = ((0, 0.003), (0, 0.01), (0, 0.03), (0, 0.1), (0, 1.0), (1, 0.03), (1, 0.1), (1, 0.3))
DEPTHS = (2, 3)
TREE_COUNTS = (25, 50, 100)
ROWS_A_TREE = 10_000
SLOWEST_SLOPE = 1e-3

Candidate = tuple[str, Any, Any]  # logistic, lasso share, C; or boosting, depth, trees


@dataclass(frozen=True)
class Trained:
    model: Model
    sample: pd.DataFrame  # by player: positive, holdout, date, sessions, spend, shared, used, score, fitted
    left_out: dict[str, str]
    forced: list[str]  # columns that would have stayed out
    candidates: list[dict[str, Any]]


def train(
    cohort: Cohort,
    people: pd.DataFrame,
    settings: ModelParams,
    include: Collection[str] = (),
    progress: Progress = silent,
) -> Trained:
    """`score` is always from a model that did not see the player; `fitted` is from the final one."""
    sample = people.join(cohort.facts.drop(columns="last_played"), how="inner")
    sample["used"] = cohort.usable(settings)
    _require_enough(sample, settings["min_sessions"])
    positive = sample.loc[sample["used"] & ~sample["holdout"], "positive"]
    from_table = settings["source"] == "table"
    with one_thread():
        left_out = unfit_columns(cohort.markers, positive) if from_table else {}
    forced = [name for name in include if left_out.pop(name, None)]
    markers = cohort.markers.loc[positive.index].drop(columns=list(left_out))
    left_out |= {name: reason for name in markers if (reason := _uninformative(markers[name], from_table))}
    markers = markers.drop(columns=list(left_out), errors="ignore")
    if markers.columns.empty:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in list(left_out.items())[:12])
        raise UserError(f"No marker is left to train on. {reasons}")
    weight = positive_weight(positive, settings["prevalence"])
    with one_thread():
        fitted = fit(markers, positive.to_numpy(), weight, settings["model"], settings["seed"], progress)
    sample["score"] = sample["fitted"] = fitted.model.score(cohort.markers.loc[sample.index])
    sample.loc[positive.index, "score"] = fitted.scores
    return Trained(fitted.model, sample, left_out, forced, fitted.candidates)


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
        f"Lower the minimum sessions to {max(lower)}, or load more play."
        if lower
        else "Screen more players, or lower the PGSI cut-off or the minimum sessions."
    )
    having = f" with at least {wording.count(min_sessions, 'session')}" if sample["sessions"].notna().any() else ""
    raise UserError(
        f"There are too few screened players{having}: {len(used):,} of {len(sample):,}, of whom "
        f"{used['positive'].sum():,} screen positive. A model needs {FEWEST_TO_TRAIN} of each outcome to train on and "
        f"{FEWEST_TO_TEST} in the holdout.",
        advice,
        option=f"--min-sessions {max(lower)}" if lower else "--cutoff or --min-sessions",
    )


@dataclass(frozen=True)
class Fit:
    model: Model
    scores: np.ndarray  # of each training player, from the fold that did not see them
    candidates: list[dict[str, Any]]  # the best of each kind


def fit(
    markers: pd.DataFrame,
    positive: np.ndarray,
    weight: float = 1.0,
    kind: str = "best",
    seed: int = 0,
    progress: Progress = silent,
) -> Fit:
    """The model with the lowest cross-validated log loss. `weight` is that of a positive screen."""
    weights = np.where(positive, weight, 1.0)
    weights /= weights.mean()
    kinds = list(KINDS) if kind == "best" else [kind]
    raw: dict[Candidate, np.ndarray] = defaultdict(lambda: np.zeros(len(markers)))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(markers, positive)
    for number, (seen, unseen) in enumerate(folds):
        progress(number / (FOLDS + 1), "Tuning on the training players")
        scaler = fit_scaler(markers.iloc[seen])
        inputs, others = model_inputs(scaler, markers.iloc[seen]), model_inputs(scaler, markers.iloc[unseen])
        for candidate, decisions in _try_all(kinds, inputs, positive[seen], weights[seen], others, seed):
            raw[candidate][unseen] = decisions
    losses = {key: log_loss(positive, expit(values), sample_weight=weights) for key, values in raw.items()}
    finalists = [min((key for key in raw if key[0] == name), key=losses.__getitem__) for name in kinds]
    best = min(finalists, key=losses.__getitem__)
    slope, intercept = _calibrate(raw[best], positive, weights)

    progress(FOLDS / (FOLDS + 1), "Fitting the model")
    scaler = fit_scaler(markers)
    inputs = model_inputs(scaler, markers)
    estimator = _estimator(best, len(inputs), seed).fit(inputs, positive, sample_weight=weights)
    coefficients = estimator.coef_[0].tolist() if best[0] == "logistic" else []
    trees = _trees(estimator) if best[0] == "boosting" else None
    candidates = [
        {"kind": key[0], "settings": _describe(key), "log_loss": losses[key], "auc": auc(positive, raw[key]).value,
         "chosen": key == best}
        for key in finalists
    ]  # fmt: skip
    model = Model(best[0], scaler, coefficients, trees, slope, intercept + slope * _constant(estimator, inputs[:1]))
    return Fit(model, expit(intercept + slope * raw[best]), candidates)


def _try_all(
    kinds: list[str], inputs: np.ndarray, positive: np.ndarray, weights: np.ndarray, others: np.ndarray, seed: int
) -> Iterator[tuple[Candidate, np.ndarray]]:
    def trained(candidate: Candidate) -> Any:
        return _estimator(candidate, len(inputs), seed).fit(inputs, positive, sample_weight=weights)

    if "logistic" in kinds:
        for penalty in PENALTIES:
            yield ("logistic", *penalty), trained(("logistic", *penalty)).decision_function(others)
    if "boosting" in kinds:
        for depth in DEPTHS:
            stages = trained(("boosting", depth, max(TREE_COUNTS))).staged_decision_function(others)
            for count, decisions in enumerate(stages, 1):
                if count in TREE_COUNTS:
                    yield ("boosting", depth, count), decisions.ravel()


def _estimator(candidate: Candidate, rows: int, seed: int) -> Any:
    kind, first, second = candidate
    if kind == "logistic":
        # liblinear penalises the intercept too, unless it is scaled up.
        solver = {"solver": "liblinear", "intercept_scaling": 10, "random_state": seed} if first else {}
        return LogisticRegression(l1_ratio=first, C=second, max_iter=1_000, **solver)
    return GradientBoostingClassifier(
        max_depth=first, n_estimators=second, learning_rate=0.06, subsample=min(0.7, ROWS_A_TREE / rows),
        min_samples_leaf=10, max_features=0.3, random_state=seed,
    )  # fmt: skip


def _describe(candidate: Candidate) -> str:
    kind, first, second = candidate
    return (
        f"{'lasso' if first else 'ridge'}, C = {second:g}" if kind == "logistic" else f"{second} trees of depth {first}"
    )


def _calibrate(raw: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    platt = LogisticRegression(C=10).fit(raw[:, None], positive, sample_weight=weights)
    if platt.coef_[0, 0] > SLOWEST_SLOPE:
        return float(platt.coef_[0, 0]), float(platt.intercept_[0])
    # With no signal the slope can fall below 0 and turn the model over. Everyone gets about the prevalence instead.
    prevalence = np.average(positive, weights=weights)
    return SLOWEST_SLOPE, float(np.log(prevalence / (1 - prevalence)) - SLOWEST_SLOPE * raw.mean())


def _trees(boosting: GradientBoostingClassifier) -> Trees:
    rate = boosting.learning_rate
    return Trees.join([nodes_of(stage, rate * stage.tree_.value.ravel()) for stage in boosting.estimators_[:, 0]])


def _constant(estimator: Any, row: np.ndarray) -> float:
    """The part of the estimator's log-odds that is the same for every player."""
    if isinstance(estimator, LogisticRegression):
        return float(estimator.intercept_[0])
    negative, positive = estimator.init_.predict_proba(row)[0]
    return float(np.log(positive / negative))
