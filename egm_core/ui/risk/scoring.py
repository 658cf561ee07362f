"""Who is flagged and why, and each player's score from month to month."""

from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import risk as charts
from egm_core.results.risk import Scores, is_behind
from egm_core.risk import player_table
from egm_core.risk.report import Report
from egm_core.risk.scoring import BETWEEN_REASONS, FLAGGED, NOT_FLAGGED, STATUSES, STOPPED, TOO_LITTLE
from egm_core.steps.risk_scoring import find_player, load_months, load_scores, score_players
from egm_core.store.workspace import Workspace
from egm_core.ui import held, work
from egm_core.ui import show as shown
from egm_core.ui.page import note_if_outdated
from egm_core.ui.risk.inputs import TOPIC, asking, reading_inputs, show_notes, upload
from egm_core.ui.text import plain

TITLES = {
    "player_id": "Player", "score": "Score", "band": "Band", "sessions": "Sessions",
    "months_flagged": "Month ends flagged", "cautions": "Caution", "reasons": "Reasons", "as_of": "As of",
    "confidence_level": "Share of the flagged expected to screen positive",
}  # fmt: skip
LISTED = ("player_id", "score", "months_flagged", "cautions", "reasons")  # the download has the rest
REASONS_HEIGHT = 70  # pixels; the grid wraps text only in a tall row
HELPS = {
    NOT_FLAGGED: "This does not mean safe: a model misses many who would screen positive.",
    TOO_LITTLE: "Too few sessions in the window to give a score.",
    STOPPED: "No play for 90 days.",
}


@st.cache_data(max_entries=2, show_spinner=False)
def _load(folder: Path, _scores: Scores) -> pd.DataFrame:
    players = load_scores(_scores)
    return players.assign(score=np.floor(100 * players["score"]) / 100)  # 49.7% must not show as 50%, a higher band


def show(workspace: Workspace, report: Report, scores: Scores | None, busy: bool) -> None:
    behind = scores is not None and is_behind(workspace, scores)
    if behind:
        st.warning("Ratings or card links have changed since these scores were made.", icon=":material/history:")
    if scores is None:
        st.info("This model has not scored anyone yet.")
    else:
        note_if_outdated(workspace, scores)
        _show_scores(workspace, report, scores)
    help = "The same columns as the table that the model was trained on."
    path = upload(workspace, "Another table to score", "score", help) if report.settings["source"] == "table" else None
    with asking(workspace, path) as answers:
        arguments = {"table": path} | reading_inputs(path, player_table.FIELDS, answers) if path else {}
        if held.button("Score players", type="primary" if behind or not scores else "secondary", disabled=busy):
            work.start(workspace, TOPIC, "Scoring players", score_players, arguments)


def _show_scores(workspace: Workspace, report: Report, scores: Scores) -> None:
    players = _load(scores.folder, scores)
    shown.figures({status: f"{count:,}" for status, count in players["status"].value_counts(sort=False).items()}, HELPS)
    show_notes(scores)
    st.caption(
        f"As of {scores.summary['date']}. Flags are set so that at least {wording.odds(scores.params['confidence'])} "
        "of the flagged would screen positive. A score is the chance of a positive screen. It is for offering help, "
        "never for marketing."
    )
    first = FLAGGED if scores.summary["flagged"] else NOT_FLAGGED
    status = held.one("Show", "status", STATUSES, first, "pills")
    listed = players[players["status"] == status]
    names = [name for name in TITLES if name in listed and listed[name].replace("", None).notna().any()]
    chosen = shown.table(
        listed[names or ["player_id"]].rename(columns=TITLES), f"risk-{scores.id}-{status}",
        on_select="rerun", selection_mode="single-row", row_height=REASONS_HEIGHT if "reasons" in names else None,
        height=8 * REASONS_HEIGHT if len(listed) > 7 else "auto",
        column_order=[TITLES[name] for name in names if name in LISTED] or None,
        column_config={
            "Score": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
            "Reasons": st.column_config.TextColumn(width=480),
        },
    )  # fmt: skip
    # Never in the address: a player's id has no place in a browser's history or a proxy's log.
    rows, hint = chosen["selection"]["rows"], "Any of their cards, or select a row above"
    typed = held.text("Look up a player", "player", about=(status, rows), placeholder=hint).strip()
    found = find_player(workspace, players, typed) if typed else listed.iloc[rows] if rows else listed[:1]
    if len(found):
        _show_player(report, scores, found.iloc[0])
    elif typed:
        st.info(f"No player {plain(typed)} played in the window.")


def _show_player(report: Report, scores: Scores, player: pd.Series) -> None:
    with st.container(border=True):
        st.subheader(plain(player["player_id"]), anchor=False)
        chance = f" {player['band']}: a {player['score']:.0%} chance of a positive screen."
        st.markdown(f"**{player['status']}.**{chance if pd.notna(player['score']) else ''}")
        if pd.notna(player["reasons"]):
            st.markdown("\n".join(f"- {plain(reason)}" for reason in player["reasons"].split(BETWEEN_REASONS)))
        if player["cautions"]:
            st.warning(player["cautions"])
        if report.settings["source"] != "table":
            months = load_months(scores, player["player_id"])
            if months["score"].count() > 1:
                shown.chart(charts.player_months(months, report.evaluation.flagged_from), "player-months")
