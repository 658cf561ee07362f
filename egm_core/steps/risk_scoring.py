"""Score players with a risk model, month by month, and check that the model suits them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.errors import UserError
from egm_core.progress import Progress, silent, within
from egm_core.risk import monthly
from egm_core.risk.cohort import Cohort
from egm_core.risk.comparison import compare
from egm_core.risk.evaluation import Part
from egm_core.risk.scoring import FLAGGED, NOT_FLAGGED, STOPPED, TOO_LITTLE, RiskScorer, cautions
from egm_core.risk.windows import cohort_at
from egm_core.steps import risk_inputs, risk_models
from egm_core.steps.risk_screens import Files, load_sample
from egm_core.steps.risk_training import train_risk_model
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

SCORES, MONTHS = "scores.parquet", "months.parquet"
COUNTED = {"flagged": FLAGGED, "not_flagged": NOT_FLAGGED, "not_enough_play": TOO_LITTLE, "stopped_playing": STOPPED}


def score_players(
    workspace: Workspace,
    *,
    model: int | None = None,
    table: str | Path | None = None,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
    date: str | None = None,
    confidence: float | None = None,
    progress: Progress = silent,
) -> AnyResult:
    """Score the workspace's players on `date` (year-month-day; by default the last day of play) and each month before.

    A model that was trained on a ready table scores `table`, or else its own. `confidence` sets the level that
    flags must have; by default it stays as it was. Read the outcome with `load_scores` and `load_months`.
    """
    result = risk_models.current_model(workspace, model)
    report = risk_models.load_report(workspace, result.id, confidence)
    scorer, inputs = risk_models.scorer_of(result, report), [result]
    progress(0, "Reading the players")
    if scorer.from_table:
        if date:
            raise UserError("A ready table has no play to cut at a date. Leave the date out.")
        files = Files(table=table, mapping=mapping, date_order=date_order)
        cohort = files.players(workspace).cohort if table else risk_models.load_cohort(result)
        play, until, simulated = None, pd.Timestamp.now("UTC"), risk_inputs.is_simulated(cohort.facts.index)
    else:
        if table:
            raise UserError("This model was trained on play, so it scores the workspace's players and not a table.")
        loaded = risk_inputs.load_play(workspace, result.params["source"], result)
        play, simulated, inputs = loaded.play, loaded.simulated, [result, *loaded.inputs]
        until = risk_inputs.closing_time(workspace, date) if date else play.last
        cohort = cohort_at(play, until, result.params)
    day = until.tz_convert(workspace.time_zone).date()
    if cohort.facts.empty:
        raise UserError(f"Nobody played in the {result.params['window_months']} months up to {day}.")
    if result.summary["simulated"] and not simulated:
        raise UserError("This model learnt from simulated players, so it must not score real ones. Train another.")
    scorer.require_markers(cohort, risk_models.load_reference(result))
    players = scorer.explained(cohort, until)
    checks = _checks(result, scorer, cohort, players)

    with workspace.draft(
        kinds.RISK_SCORES, inputs, {"confidence": report.evaluation.confidence, "threshold": scorer.threshold}
    ) as draft:
        if play is not None:
            months = monthly.history(play, scorer, until, within(progress, 0.2, 0.8))
            months.to_parquet(draft.folder / MONTHS, row_group_size=50_000)
            players["months_flagged"] = monthly.months_flagged(months)
            progress(0.8, "Trying a lasting change and a short break")
            counts = months.groupby(["date", "status"], observed=False).size().unstack()
            checks["months"] = counts.assign(date=counts.index.date).to_dict("records")
            checks["response"] = monthly.response(play, scorer, until)
        players.to_parquet(draft.folder / SCORES)
        risk_inputs.write_json(draft.folder, "checks", checks)
        draft.summary = {
            "model": result.id,
            "date": day,
            "players": len(players),
            **{name: int((players["status"] == status).sum()) for name, status in COUNTED.items()},
            "shared": int(players["shared"].sum()),
            "other_venue": int((players["other_venue"] & players["score"].notna()).sum()),
            "simulated": simulated,
        }
        return workspace.commit(draft)


def train_and_score(workspace: Workspace, *, progress: Progress = silent, **arguments: Any) -> AnyResult:
    """`train_risk_model` with these arguments, then `score_players`."""
    model = train_risk_model(workspace, progress=within(progress, 0, 0.6), **arguments)
    return score_players(workspace, model=model.id, progress=within(progress, 0.6, 1))


def load_scores(scores: AnyResult) -> pd.DataFrame:
    """One row a player, from the highest score down: status, score, band, reasons and cautions."""
    players = pd.read_parquet(scores.folder / SCORES)
    return players.assign(cautions=cautions(players)).reset_index()


def load_months(scores: AnyResult, player: str | None = None) -> pd.DataFrame:
    """The status and score of one player, or of all, at each month's end."""
    if not (scores.folder / MONTHS).exists():
        raise UserError("A ready table has no play, so it has no monthly scores.")
    return pd.read_parquet(scores.folder / MONTHS, filters=None if player is None else [("player_id", "==", player)])


def _checks(model: AnyResult, scorer: RiskScorer, cohort: Cohort, players: pd.DataFrame) -> dict[str, Any]:
    """How the players scored compare with the screened sample, and with the players of its time."""
    scored = cohort.markers.loc[players.index[players["score"].notna()]]
    sample = Part.of(load_sample(model).query("used"), model.params["prevalence"])
    screened = risk_models.load_cohort(model).markers.loc[sample.rows.index]
    elsewhere = scorer.elsewhere(cohort)
    return {
        "sample": compare(screened, scored, sample.weights),
        "unscreened": 1 - scored.index.isin(sample.rows.index).sum() / max(len(scored), 1),
        "drift": compare(risk_models.load_reference(model), scored),
        "other_venues": list(elsewhere[elsewhere.index.isin(scored.index)].value_counts().index),
        "months": [],
        "response": None,
    }
