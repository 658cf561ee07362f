"""All that is known of one model. The page, the command and the model card read this and nothing else."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from egm_core import wording
from egm_core.risk.evaluation import Evaluation
from egm_core.risk.markers import Marker, describe
from egm_core.risk.measures import Estimate

TOO_GOOD = 0.9  # published models of the PGSI from account data reach an AUC of 0.63 to 0.82


def with_interval(estimate: Estimate, as_auc: bool = False) -> str:
    """`75% (65–83%)`, or `0.71 (0.66–0.76)`."""
    value, low, high = estimate
    if pd.isna(value):
        return wording.MISSING
    return f"{value:.2f} ({low:.2f}–{high:.2f})" if as_auc else f"{value:.0%} ({100 * low:.0f}–{high:.0%})"


def estimate_in(figures: dict[str, Any], name: str) -> Estimate:
    """One of the stored `Part.figures`."""
    return Estimate(
        *(float("nan") if value is None else value for value in (figures[name], *figures["intervals"][name]))
    )


@dataclass(frozen=True)
class Report:
    number: int
    trained_on: date
    settings: dict[str, Any]
    facts: dict[str, Any]  # what training found
    evaluation: Evaluation
    scoring: dict[str, Any] | None  # what the latest scoring with this model found
    validations: list[dict[str, Any]]  # oldest first
    today: date
    simulated: bool

    def marker(self, name: str) -> Marker:
        return describe(name, self.settings["source"] == "table")

    @property
    def flagged_from(self) -> float:
        """The score that flags a player. A model that may be chance flags nobody: staff would be sent at random."""
        return self.evaluation.threshold if self.evaluation.beats_chance else float("inf")

    @property
    def age_months(self) -> int:
        """Counted from the newest screen: training again on old screens does not make a model young."""
        return max(round((self.today - date.fromisoformat(self.facts["screened_until"])).days / 30.44), 0)

    @property
    def review_date(self) -> date:
        """Passing a revalidation starts its shelf life again, if that sample was random or weighted."""
        passed = [check for check in self.validations if check["holds"] and (check["sampling"] or check["prevalence"])]
        dates = [self.facts["screened_until"], *(check["screened_until"] for check in passed)]
        return (pd.Timestamp(max(dates)) + pd.DateOffset(months=self.settings["review_months"])).date()

    def warnings(self) -> list[str]:
        """What must be read before any figure, gravest first."""
        evaluation, notes = self.evaluation, []
        found = with_interval(evaluation.holdout.auc, as_auc=True)
        if not evaluation.beats_chance:
            notes.append(f"This model is no better than chance: its holdout AUC is {found}. It flags nobody.")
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
        lead = f"{asked} means flagging scores of {evaluation.threshold:.1%} or more."
        if pd.isna(held["confidence"].value):
            return f"{lead} Nobody in the holdout scores that high."
        return (
            f"{lead} On the holdout that finds {with_interval(held['sensitivity'])} of players who screen positive, "
            f"and {with_interval(held['confidence'])} of the flagged screen positive."
        )
