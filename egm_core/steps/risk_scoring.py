"""Score players with a risk model, month by month; check that the model suits them; and write its card."""

from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.charts import document
from egm_core.charts.risk_report import card
from egm_core.currency import shown_as
from egm_core.errors import UserError
from egm_core.progress import Progress, silent, within
from egm_core.results.changes import first_change
from egm_core.results.currency import currency_of
from egm_core.results.risk import (
    RiskModel,
    Scores,
    current_links,
    latest_scores,
    load_cohort,
    load_report,
    read_frame,
    scorer_of,
    write,
)
from egm_core.risk import scoring
from egm_core.risk.evaluation import Part
from egm_core.risk.markers import Cohort
from egm_core.risk.play import Play, epoch, owners
from egm_core.risk.player_table import read_players
from egm_core.risk.report import Checks, compare
from egm_core.risk.summary import ScoresParams
from egm_core.risk.windows import cohort_at
from egm_core.sessions.features import SECOND
from egm_core.steps.risk_inputs import Names, closing_time, reading
from egm_core.steps.risk_markers import load_play
from egm_core.steps.risk_training import train_risk_model
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def score_players(
    workspace: Workspace,
    *,
    model: RiskModel | int | None = None,
    table: str | Path | None = None,
    mapping: Names = None,
    date_order: str | None = None,
    answers: Names = None,
    date: str | None = None,
    confidence: float | None = None,
    nightly: bool = False,
    progress: Progress = silent,
) -> Scores:
    """Score the workspace's players on `date` (year-month-day; by default the last day of play) and each month before.

    A model that was trained on a ready table scores `table`, or else its own. `confidence` sets the level that
    flags must have; by default it stays as it was. Read the outcome with `load_scores` and `load_months`.
    The nightly job deletes `nightly` ones in time.
    """
    model = workspace.get(kinds.RISK_MODEL, model)
    report = load_report(workspace, model, confidence)
    scorer, play, until, notes = scorer_of(model, report), None, pd.Timestamp.now("UTC"), []
    inputs: list[AnyResult] = [model]
    progress(0, "Reading the players")
    if not scorer.from_table:
        if table:
            raise UserError("This model was trained on play, so it scores the workspace's players and not a table.")
        carded = load_play(workspace, model.params["source"], model)
        play, origins, inputs = carded.play, carded.origins, [model, *carded.inputs]
        until = closing_time(workspace, date) if date else play.last
        cohort = cohort_at(play, until, model.params)
    elif date:
        raise UserError("A ready table has no play to cut at a date.", "Leave the date out.")
    elif table:
        with reading(workspace, table, mapping, date_order, answers) as file:
            read = read_players(file, None, current_links(workspace))
        cohort, origins, notes = read.cohort, read.origins, file.notes
    else:
        cohort, origins = load_cohort(model), model.origins
    day = str(until.tz_convert(workspace.time_zone).date())
    if cohort.facts.empty:
        raise UserError(f"Nobody played in the {model.params['window_months']} months up to {day}.")
    scorer.require_suited(cohort, origins, read_frame(model, "reference"))
    players = scorer.explained(cohort, until)
    checks = _checks(model, scorer, cohort, players)

    params = ScoresParams(confidence=report.evaluation.confidence, threshold=scorer.threshold, nightly=nightly)
    with workspace.draft(kinds.RISK_SCORES, inputs, params, origins) as draft:
        if play is not None:
            known = _standing_months(latest_scores(workspace, model), draft, play)
            months = scoring.history(play, scorer, until, within(progress, 0.2, 0.8), known, cohort)
            write(draft, months=months)
            players["months_flagged"] = scoring.months_flagged(months)
            progress(0.8, "Trying a lasting change and a short break")
            counts = months.groupby(["date", "status"], observed=False).size().unstack()
            checks["months"] = counts.assign(date=counts.index.date).to_dict("records")
            checks["response"] = scoring.response(play, scorer, until, cohort)
        write(draft, scores=players, checks=checks)
        statuses = players["status"].value_counts()
        draft.summary = {
            "model": model.id,
            "date": day,
            "players": len(players),
            "flagged": statuses[scoring.FLAGGED],
            "not_flagged": statuses[scoring.NOT_FLAGGED],
            "not_enough_play": statuses[scoring.TOO_LITTLE],
            "stopped_playing": statuses[scoring.STOPPED],
            "shared": int(players["shared"].sum()),
            "other_venue": int((players["other_venue"] & players["score"].notna()).sum()),
            "notes": notes,
        }
        return workspace.commit(draft)


def train_and_score(workspace: Workspace, *, progress: Progress = silent, **arguments: Any) -> Scores:
    """`train_risk_model` with these arguments, then `score_players`."""
    model = train_risk_model(workspace, progress=within(progress, 0, 0.6), **arguments)
    return score_players(workspace, model=model, progress=within(progress, 0.6, 1))


def load_scores(scores: Scores) -> pd.DataFrame:
    """One row a player, from the highest score down: status, score, band, reasons and cautions.

    A list is passed around, so each row also says when, at what level and by which model it was made.
    """
    players = read_frame(scores, "scores")
    made = {
        "as_of": scores.summary["date"],
        "confidence_level": scores.params["confidence"],
        "model": scores.summary["model"],
    }
    return players.assign(cautions=scoring.cautions(players), **made, simulated=scores.simulated).reset_index()


def load_months(scores: Scores, player: str | None = None) -> pd.DataFrame:
    """The status and score of one player, or of all, at each month's end."""
    if "months.parquet" not in scores.files:
        raise UserError("A ready table has no play, so it has no monthly scores.")
    months = read_frame(scores, "months", filters=None if player is None else [("player_id", "==", player)])
    return months.assign(confidence_level=scores.params["confidence"], simulated=scores.simulated)


def find_player(workspace: Workspace, players: pd.DataFrame, card: str) -> pd.DataFrame:
    """The rows of `load_scores` for whoever has or had this card. Case is ignored where no id has the same."""
    links = current_links(workspace)
    cards = pd.concat([players["player_id"], *([] if links is None else [links["card"], links["player"]])])
    meant = cards[cards == card] if (cards == card).any() else cards[cards.str.casefold() == card.casefold()]
    return players[owners(players["player_id"], links).isin(owners(meant, links))]


def write_model_card(workspace: Workspace, out: str | Path, *, model: RiskModel | int | None = None) -> Path:
    """One HTML file that opens offline, and says which specifications are met. It names no player."""
    with shown_as(currency_of(workspace).sign):
        return document.save(card(load_report(workspace, model)), out)


def _standing_months(earlier: Scores | None, new: Scores, play: Play) -> pd.DataFrame | None:
    """The months of earlier scores that the logs since cannot have changed."""
    if earlier is None or earlier.params["confidence"] != new.params["confidence"]:
        return None
    (_, then, *links), (_, now, *links_now) = earlier.parents, new.parents
    if now.kind != kinds.SESSIONS or links != links_now or (since := first_change(then, now)) is None:
        return None
    months = read_frame(earlier, "months")
    # A run of orphans is no session, and grows if a row follows it within the idle time. It may have begun long before.
    return months[epoch(months["date"]) < play.open_since(int(since / SECOND - now.params["idle_seconds"] - 1))]


def _checks(model: RiskModel, scorer: scoring.RiskScorer, cohort: Cohort, players: pd.DataFrame) -> Checks:
    """How the players scored compare with the screened sample, and with the players of its time."""
    scored = cohort.markers.loc[players.index[players["score"].notna()]]
    sample = Part.of(read_frame(model, "sample").query("used"), model.params["prevalence"])
    elsewhere = scorer.elsewhere(cohort)
    return {
        "sample": compare(load_cohort(model).markers.loc[sample.rows.index], scored, sample.weights),
        "unscreened": 1 - scored.index.isin(sample.rows.index).sum() / max(len(scored), 1),
        "drift": compare(read_frame(model, "reference"), scored),
        "other_venues": list(elsewhere[elsewhere.index.isin(scored.index)].value_counts().index),
        "months": [],
        "response": None,
    }
