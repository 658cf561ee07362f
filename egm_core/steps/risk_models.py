"""Read a stored risk model back: to score with, to report on, and as a model card."""

from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from egm_core.charts import document
from egm_core.charts.risk_card import card
from egm_core.risk.cohort import Cohort
from egm_core.risk.evaluation import Evaluation
from egm_core.risk.model import Model
from egm_core.risk.report import Report
from egm_core.risk.scoring import RiskScorer
from egm_core.risk.settings import CONFIDENCE
from egm_core.steps.risk_inputs import read_json
from egm_core.steps.risk_screens import load_sample
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

REFERENCE = "reference.parquet"  # the markers of regular players at the time of the screens


def current_model(workspace: Workspace, number: int | None = None) -> AnyResult:
    """The risk model of that number, or the latest."""
    return workspace.get(kinds.RISK_MODEL, number)


def made_with(workspace: Workspace, model: AnyResult, kind: str) -> list[AnyResult]:
    """A model's `risk_scores` or `risk_validation` results, oldest first."""
    return [result for result in workspace.results(kind) if model.id in result.inputs]


def load_report(workspace: Workspace, model: int | None = None, confidence: float | None = None) -> Report:
    """All that is known of a model, at `confidence` or else at the level that players were last flagged at."""
    result = current_model(workspace, model)
    scores = next(reversed(made_with(workspace, result, "risk_scores")), None)
    confidence = CONFIDENCE.check(confidence) or (scores or result).params["confidence"]
    return Report(
        result.id,
        result.created.date(),
        result.params,
        read_json(result, "facts"),
        Evaluation(load_sample(result), result.params["prevalence"], confidence),
        scores.summary | read_json(scores, "checks") if scores else None,
        [check.summary | check.params for check in made_with(workspace, result, "risk_validation")],
        datetime.now(UTC).date(),
        result.summary["simulated"] or bool(scores and scores.summary["simulated"]),
    )


def write_model_card(workspace: Workspace, out: str | Path, *, model: int | None = None) -> Path:
    """One HTML file that opens offline, and says which specifications are met. It names no player."""
    return document.save(card(load_report(workspace, model)), out)


def scorer_of(model: AnyResult, report: Report) -> RiskScorer:
    numbers = Model.from_json(read_json(model, "model"))
    return RiskScorer(
        numbers, report.flagged_from, model.params, report.facts["venues"], model.params["source"] == "table"
    )


def load_reference(model: AnyResult) -> pd.DataFrame:
    return pd.read_parquet(model.folder / REFERENCE)


def save_cohort(folder: Path, cohort: Cohort) -> None:
    cohort.facts.to_parquet(folder / "players.parquet")
    cohort.markers.to_parquet(folder / "markers.parquet")
    cohort.venues.astype("str").to_frame("venue").to_parquet(folder / "venues.parquet")


def load_cohort(model: AnyResult) -> Cohort:
    """The screened players at their screens, or all the players of a ready table."""
    facts, markers, venues = (
        pd.read_parquet(model.folder / f"{name}.parquet") for name in ("players", "markers", "venues")
    )
    return Cohort(facts, markers, venues["venue"], read_json(model, "facts")["spend_title"])
