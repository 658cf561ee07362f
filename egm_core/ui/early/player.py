"""Play one session back, with the model's view beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.early import probability_bars, probability_paths
from egm_core.charts.replay import replay_figure
from egm_core.charts.style import BLUE
from egm_core.currency import shown_as, sign
from egm_core.early.deciding import NOT_YET, DecisionRule
from egm_core.early.summary import Class
from egm_core.logs.schema import EVENTS
from egm_core.results.classifiers import Classifiers, load_scorer, unseen_sessions
from egm_core.steps.classify import Replay, replay
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.early.run import Run
from egm_core.ui.text import plain

if TYPE_CHECKING:
    from egm_core.early.scorer import Recogniser

SECONDS_A_TRANSACTION = 0.5


@dataclass
class Playback:
    seen: int
    playing: bool = False


def scorer_of(run: Run, model: str) -> "Recogniser":
    return _scorer(run.result.files.path, model, run.result)


def pick_session(run: Run, last_check: int) -> tuple[int, str]:
    """A session's id, and a sentence on what is known of it."""
    unseen = _unseen(run.result.files.path, run.result)
    long = unseen.index[unseen["transactions"] >= min(last_check, unseen["transactions"].quantile(0.9))]
    session = held.number("Session", "session", int(long[0]), 1, None, 1, about=run.result.id, width=170)
    following = int(long[(long.get_indexer([session])[0] + 1) % len(long)])
    st.button("Next test session", on_click=state.put, args=[{"session": following}], icon=":material/skip_next:")
    if session not in unseen.index:
        return session, "This is not a test session: the model may have been trained on it, or on its player."
    label, transactions = unseen.loc[session, ["label", "transactions"]]
    return session, (
        f"The model never saw this session, its machine or its player. As a whole it has "
        f"{wording.count(transactions, 'transaction')}, and its persona is {run.names[label]}."
    )


def play(workspace: Workspace, run: Run, scorer: "Recogniser", session: int, rule: DecisionRule) -> None:
    found = _replay(run.result.files.path, scorer.model, session, workspace, run.result, scorer)
    last, about = len(found.rows), (run.result.id, session, len(found.rows))
    playback = state.keep("playback", lambda: Playback(last), about)

    def switch(on: bool) -> None:
        playback.playing, playback.seen = on, 0 if on and playback.seen == last else playback.seen

    ticking = playback.playing

    # The slider is away during play: the browser would send back each position that it had, as if dragged there.
    @st.fragment(run_every=SECONDS_A_TRANSACTION if ticking else None)
    @shown_as(sign())
    def frame() -> None:
        playback.playing &= playback.seen < last
        if playback.playing != ticking:
            st.rerun()
        place = st.container(height=72, border=False, vertical_alignment="center")
        if ticking:
            playback.seen += 1
            state.put({"seen": None})
            place.progress(playback.seen / last, f"Transactions seen: {playback.seen}")
        elif last > 1:
            start = max(playback.seen, 1)
            playback.seen = held.number(
                "Transactions seen", "seen", start, 1, last, 1, "slider", on=place, link=False, about=about
            )
        _draw(found, max(playback.seen, 1), run.personae, rule, "credit" in scorer.layout.traits)

    label, icon = ("Pause", "pause") if ticking else ("Play", "play_arrow")
    st.button(label, type="primary", icon=f":material/{icon}:", on_click=switch, args=[not ticking])
    frame()
    show.download(
        lambda: found.probabilities.set_axis(run.names, axis=1).reset_index(
            names="transactions", allow_duplicates=True
        ),
        f"probabilities of session {session}",
        "Download the probabilities",
    )


def _draw(found: Replay, seen: int, personae: list[Class], rule: DecisionRule, has_credit: bool) -> None:
    answers, so_far = found.answers(rule).loc[:seen], found.probabilities.loc[:seen]
    answer = answers.iloc[-1] if len(answers) else NOT_YET
    row = found.rows.iloc[seen - 1]
    figures = {"Answer": "Not yet"}
    if answer != NOT_YET:
        since = answers.index[answers != answers.shift()][-1]
        figures = {"Answer": personae[answer]["name"], "Unchanged since": f"Transaction {since}"}
    show.figures(figures)
    event = EVENTS[row["event"]].replace("_", "-")
    won = f", won {wording.money(row['win'] / 100)}" if row["win"] else ""
    st.caption(plain(f"Transaction {seen}: {event} of {wording.money(row['amount'] / 100)}{won}."))
    left, right = st.columns(2)
    with left:
        colour = BLUE if answer == NOT_YET else personae[answer]["colour"]
        show.chart(replay_figure(found.rows[:seen], colour, has_credit, 340), "session-so-far")
    with right:
        if len(so_far):
            show.chart(probability_bars(so_far.iloc[-1], personae, rule.confidence), "probabilities-now")
        else:
            st.container(height=340, border=False).info("Too few transactions for this model's first check.")
    show.chart(probability_paths(so_far, personae, rule.confidence, len(found.rows)), "probability-paths")
    st.caption(f"The dashed line is how sure the model must be before it answers: {wording.percent(rule.confidence)}.")


@st.cache_resource(max_entries=2, show_spinner=False)
def _scorer(folder: Path, model: str, _result: Classifiers) -> "Recogniser":
    return load_scorer(_result, model)


@st.cache_data(max_entries=4, show_spinner=False)
def _unseen(folder: Path, _result: Classifiers) -> pd.DataFrame:
    return unseen_sessions(_result).set_index("session_id")


@st.cache_data(max_entries=64, show_spinner=False)
def _replay(
    folder: Path, model: str, session: int, _workspace: Workspace, _result: Classifiers, _scorer: "Recogniser"
) -> Replay:
    return replay(_workspace, _result, _scorer, session)
