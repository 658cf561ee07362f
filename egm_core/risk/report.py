"""All that is known of one model. The page, the command and the model card read this and nothing else."""

from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.risk.evaluation import Evaluation
from egm_core.risk.markers import EDITION, REDEFINED, Marker, describe
from egm_core.risk.measures import with_interval
from egm_core.risk.summary import ModelParams, ScoresSummary, ValidationParams, ValidationSummary

TOO_GOOD = 0.9  # published models of the PGSI from account data reach an AUC of 0.63 to 0.82
# Where a file's screens went. The last five add up to the first.
FATES = {
    "screens": "All screens",
    "repeated_or_incomplete": "An earlier screen of the same player, or too incomplete to score",
    "without_play": "No play in the window",
    "not_enough_play": "Not enough play, or left out as possibly shared",
    "training": "Training",
    "holdout": "Holdout",
}
BINS = 5
NOTABLE = 0.1  # the usual bound for a stable population
CHANCE = 15.1  # the 99th percentile of chi-squared with 5 degrees of freedom: the bins and one for "unavailable"


class Difference(TypedDict):
    """One marker in two groups of players."""

    marker: str
    reference: float | None  # the medians
    current: float | None
    index: float
    limit: float
    differs: bool


class Facts(TypedDict):
    """What training found."""

    file: str
    screened_until: str  # for screens without dates, the end of play or else the day of training
    age_known: bool
    undated: bool  # whether play after a screen may be in its markers
    kind: str
    used: list[str]
    left_out: dict[str, str]
    forced: list[str]
    candidates: list[dict[str, Any]]
    venues: list[str]
    spend_title: str | None
    coverage: list[dict[str, float]]
    looks: int  # how many models its holdout has judged
    counts: dict[str, int]  # by `FATES`
    pgsi_bands: dict[str, int]
    shared: int


class Checks(TypedDict):
    """How well a model suited the players that it scored."""

    sample: list[Difference]
    drift: list[Difference]
    unscreened: float
    other_venues: list[str]
    months: list[dict[str, Any]]
    response: dict[str, float] | None


class Scoring(ScoresSummary, Checks):
    pass


class Validation(ValidationParams, ValidationSummary):
    pass


@dataclass(frozen=True)
class Report:
    number: int
    trained_on: date
    settings: ModelParams
    facts: Facts
    evaluation: Evaluation
    scoring: Scoring | None  # the latest with this model
    validations: list[Validation]  # oldest first
    today: date
    origins: frozenset[str]  # of the model, that scoring and those validations
    withdrawn: list[str]  # files that it learnt from, and that have since been removed or replaced
    withdrawn_scored: list[str]  # the same for that scoring

    def marker(self, name: str) -> Marker:
        return describe(name, self.settings["source"] == "table")

    @property
    def age_months(self) -> int | None:
        """Counted from the newest screen: training again on old screens does not make a model young."""
        if self.facts["undated"] or not self.facts["age_known"]:
            return None
        return max(round((self.today - date.fromisoformat(self.facts["screened_until"])).days / 30.44), 0)

    @property
    def review_date(self) -> date:
        """Passing a revalidation starts its shelf life again, if that sample was dated, and random or weighted."""
        passed = [check for check in self.validations if check["holds"] and (check["sampling"] or check["prevalence"])]
        dates = [self.facts["screened_until"], *(check["screened_until"] or "" for check in passed)]
        return (pd.Timestamp(max(dates)) + pd.DateOffset(months=self.settings["review_months"])).date()

    def warnings(self) -> list[str]:
        """What must be read before any figure, gravest first."""
        evaluation, notes = self.evaluation, []
        found = with_interval(evaluation.holdout.auc, as_auc=True)
        if not evaluation.beats_chance:
            notes.append(f"This model may be no better than chance: its holdout AUC is {found}. It flags nobody.")
        if self.withdrawn:
            notes.append(f"This model learnt from {self.withdrawn[0]}. Save the sessions, then train it again.")
        elif self.withdrawn_scored:
            notes.append(f"Its scores still count {self.withdrawn_scored[0]}. Save the sessions, then score again.")
        if evaluation.holdout.auc.value > TOO_GOOD:
            notes.append(
                f"An AUC of {found} is far above published models'. Check that no input gives the screen away."
            )
        if self.validations and not self.validations[-1]["holds"]:
            notes.append(f"The latest revalidation did not confirm this model: {self.validations[-1]['verdict']}")
        if self.today > self.review_date:
            notes.append(f"Its review was due on {self.review_date}. Revalidate it on new screens.")
        if not evaluation.reachable and evaluation.beats_chance:
            notes.append(self.cost())
        if self.settings["sampling"] is None and self.settings["prevalence"] is None:
            notes.append(
                "How the sample was drawn is not stated. If players came forward, the figures flatter the model."
            )
        if self.facts["undated"]:
            notes.append("The screens have no dates, so play after a screen may be in its markers.")
        older = [self.marker(name).label for name in REDEFINED if name in self.facts["used"]]
        if older and self.settings["source"] != "table" and self.settings.get("edition", 1) < EDITION:
            notes.append(
                f"This model learnt an earlier definition of {', '.join(older)}. Its scores and reasons keep to that, "
                "so their figures can differ from the markers'. Train it again to use the present one."
            )
        return notes

    def cost(self) -> str:
        """The sensitivity that the asked confidence level costs, or that it cannot be reached."""
        evaluation = self.evaluation
        asked = f"A confidence level of {evaluation.confidence:.0%}"
        if not evaluation.reachable:
            best = evaluation.highest_confidence
            highest = "" if pd.isna(best) else f" The highest that you can ask for is {best:.0%}."
            return f"{asked} cannot be reached, so nobody is flagged.{highest}"
        held = evaluation.holdout.estimates(evaluation.threshold)
        lead = (
            f"{asked} means flagging scores of {evaluation.threshold:.1%} or more, so that at least "
            f"{wording.odds(evaluation.confidence)} of the flagged should screen positive."
        )
        if pd.isna(held["confidence"].value):
            return f"{lead} Nobody in the holdout scores that high."
        return (
            f"{lead} On the holdout that finds {with_interval(held['sensitivity'])} of players who screen positive, "
            f"and {with_interval(held['confidence'])} of the flagged screen positive."
        )


def compare(reference: pd.DataFrame, current: pd.DataFrame, weights: np.ndarray | None = None) -> list[Difference]:
    """Each marker's medians and population stability index, largest first. `weights` are the reference's.

    A marker `differs` when its index passes 0.1 by more than samples of these sizes would by chance.
    """
    if reference.empty or current.empty:
        return []
    weights = np.ones(len(reference)) if weights is None else weights
    effective = weights.sum() ** 2 / (weights**2).sum()
    limit = float(NOTABLE + CHANCE * (1 / effective + 1 / len(current)))
    rows = []
    for name in reference.columns.intersection(current.columns):
        before, after = reference[name].to_numpy(float), current[name].to_numpy(float)
        known, edges, median = ~np.isnan(before), np.array([]), np.nan
        if known.any():
            levels = [0.5, *np.arange(1, BINS) / BINS]
            median, *cuts = np.quantile(before[known], levels, weights=weights[known], method="inverted_cdf")
            edges = np.unique(cuts)
        expected = _shares(before, edges, weights / weights.mean())
        found = _shares(after, edges, np.ones(len(after)))
        index = float(np.sum((found - expected) * np.log(found / expected)))
        then, now = float(median), float(current[name].median())
        rows.append(
            Difference(marker=name, reference=then, current=now, index=index, limit=limit, differs=index > limit)
        )
    return sorted(rows, key=lambda row: -row["index"])


def _shares(values: np.ndarray, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.maximum(np.bincount(bins, weights, len(edges) + 2) / weights.sum(), 1e-3)
