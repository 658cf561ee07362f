"""Stored risk results, read back: ratings, card links, and a model with all that is known of it."""

import json
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from egm_core.results.freshness import withdrawn
from egm_core.results.official import official_sessions
from egm_core.risk import summary as types
from egm_core.risk.evaluation import Evaluation
from egm_core.risk.markers import Cohort
from egm_core.risk.model import Model
from egm_core.risk.report import Checks, Report
from egm_core.risk.scoring import RiskScorer
from egm_core.risk.settings import CONFIDENCE
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Kind, Params, Result, Summary, to_json
from egm_core.store.workspace import Workspace

Ratings = Result[types.RatingsParams, types.RatingsSummary]
Links = Result[types.LinksParams, types.LinksSummary]
Markers = Result[types.MarkersParams, types.MarkersSummary]
RiskModel = Result[types.ModelParams, types.ModelSummary]
Scores = Result[types.ScoresParams, types.ScoresSummary]
Revalidation = Result[types.ValidationParams, types.ValidationSummary]


def read_frame(result: AnyResult, name: str, **options: Any) -> pd.DataFrame:
    """One of a result's tables. A model has its screened `sample`, and a `reference` of regular players' markers."""
    return pd.read_parquet(result.files[f"{name}.parquet"], **options)


def read_json(result: AnyResult, name: str) -> Any:
    return json.loads(result.files[f"{name}.json"].read_text(encoding="utf-8"))


def write(draft: AnyResult, **contents: Any) -> None:
    """Store frames as Parquet and anything else as JSON, each under its keyword."""
    for name, value in contents.items():
        if isinstance(value, pd.DataFrame):
            value.to_parquet(draft.folder / f"{name}.parquet", row_group_size=100_000)
        else:
            (draft.folder / f"{name}.json").write_text(to_json(value), encoding="utf-8")


def sources(workspace: Workspace) -> dict[str, AnyResult]:
    """The carded play that the workspace has, the usual kind first.

    It is real play before simulated, then the kind that markers were last computed from, then the newer.
    """
    sessions, rated = official_sessions(workspace), workspace.latest(kinds.RISK_RATINGS)
    found: dict[str, AnyResult] = {"ratings": rated} if rated else {}
    found |= {"sessions": sessions} if sessions and "players" in sessions.summary["traits"] else {}
    last = workspace.latest(kinds.RISK_MARKERS)

    def rank(name: str) -> tuple[bool, bool, int]:
        return found[name].simulated, not last or last.params["source"] != name, -found[name].id

    return {name: found[name] for name in sorted(found, key=rank)}


def saved_reading(workspace: Workspace, header: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The mapping and the answers with which ratings under this header were last read."""
    for result in reversed(workspace.results(kinds.RISK_RATINGS)):
        if result.params.get("header") == header:
            return result.params["mapping"], result.params["answers"]
    return {}, {}


def is_behind(workspace: Workspace, result: AnyResult) -> bool:
    """Whether ratings, card links or published personae have come since these markers or scores were made."""
    rests_on = {parent.kind for parent in result.parents}
    followed: set[Kind] = (
        {kinds.RISK_LINKS, *rests_on & {kinds.RISK_RATINGS}} if rests_on != {kinds.RISK_MODEL} else set()
    )
    if result.kind == kinds.RISK_MARKERS and kinds.SESSIONS in rests_on:  # a model keeps the personae that it learnt
        followed.add(kinds.PERSONAE)
    return any(workspace.latest(kind) not in (None, *result.parents) for kind in followed)


def current_links(workspace: Workspace) -> pd.DataFrame | None:
    """Each linked `card` with its `player`."""
    links = workspace.latest(kinds.RISK_LINKS)
    return read_frame(links, "links") if links else None


def made_with(workspace: Workspace, model: RiskModel, kind: Kind[Params, Summary]) -> list[Result[Params, Summary]]:
    """A model's scores or revalidations, oldest first."""
    return [result for result in workspace.results(kind) if model in result.parents]


def latest_scores(workspace: Workspace, model: RiskModel) -> Scores | None:
    return next(reversed(made_with(workspace, model, kinds.RISK_SCORES)), None)


def load_report(workspace: Workspace, model: RiskModel | int | None = None, confidence: float | None = None) -> Report:
    """All that is known of a model, at `confidence` or else at the level that players were last flagged at."""
    model = workspace.get(kinds.RISK_MODEL, model)
    scores, validations = latest_scores(workspace, model), made_with(workspace, model, kinds.RISK_VALIDATION)
    confidence = CONFIDENCE.check(confidence) or (scores or model).params["confidence"]
    checks: Checks | None = read_json(scores, "checks") if scores else None
    return Report(
        model.id,
        model.created.date(),
        model.params,
        read_json(model, "facts"),
        Evaluation(read_frame(model, "sample"), model.params["prevalence"], confidence),
        {**scores.summary, **checks} if scores and checks else None,
        [{**check.summary, **check.params} for check in validations],
        datetime.now(UTC).date(),
        (scores or model).origins.union(*(check.origins for check in validations)),
        withdrawn(workspace, model),
        withdrawn(workspace, scores) if scores else [],
    )


def scorer_of(model: RiskModel, report: Report) -> RiskScorer:
    numbers = Model.from_json(read_json(model, "model"))
    return RiskScorer(numbers, report.evaluation.flagged_from, model.params, report.facts["venues"], model.origins)


def load_cohort(model: RiskModel) -> Cohort:
    """The screened players at their screens, or all the players of a ready table."""
    facts, markers, venues = (read_frame(model, name) for name in ("players", "markers", "venues"))
    return Cohort(facts, markers, venues["venue"], read_json(model, "facts")["spend_title"])
