"""One session at a time, with a button and a key for each label."""

from functools import partial

import streamlit as st

from egm_core import wording
from egm_core.labelling.book import UNSURE, LabelBook
from egm_core.labelling.queue import REASONS, Pick
from egm_core.personae.persona import NAME_LENGTH, checked_text, name_key, owners
from egm_core.results.persona_draft import PersonaDraft
from egm_core.sessions.features import FEATURES
from egm_core.steps.label_desk import Desk
from egm_core.steps.label_queue import covered_draft
from egm_core.steps.labels import start_codebook
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import forms, held, state
from egm_core.ui.personae.actions import act, show_message
from egm_core.ui.personae.replay import show_session
from egm_core.ui.text import plain

KEYS = "1234567890"
FIGURES = ("duration", "bets", "mean_stake", "bets_per_minute", "games", "bonus_games", "cash_ins", "net_loss")


def show_desk(workspace: Workspace, labeller: str) -> None:
    draft = covered_draft(workspace)
    about = workspace.get(kinds.SESSIONS), draft and draft.clustering, labeller
    desk = state.keep("desk", lambda: Desk(workspace, labeller), about)
    book, pick = desk.current()
    with st.container(horizontal=True, gap="xsmall"):
        if pick is not None:
            _label_buttons(desk, book, pick)
        last = desk.last(book)
        undo = partial(desk.undo, last[0] if last else 0)
        st.button("Undo", f"undo-{last and last[0]}", shortcut="Z", disabled=not last, on_click=act, args=[undo])
    with st.container():
        show_message()
        if not book.codebook:
            _first_steps(workspace, draft)
    if pick is None:
        st.success("Every kept session has a label.")
        return
    replay, side = st.columns([3, 2], gap="medium")
    with replay:
        show_session(workspace, desk.sessions, pick.session_id, "desk", rows=desk.rows(pick.session_id))
    with side:
        _figures(desk, pick.session_id)
    own = sum(count for name, count in book.labellers().items() if name_key(name) == name_key(labeller))
    said = f" The last was session {last[1].session_id}: {last[1].label}." if last else ""
    st.caption(plain(f"You have labelled {wording.count(own, 'session')}.{said}"))
    if not held.tick("Blind to the cluster and to other labellers", "blind", True, "toggle"):
        desk.reveal(pick)
        _reveal(desk, book, draft, pick)
    for label, text in book.codebook.items():
        if text:
            st.caption(f"**{plain(label)}**: {plain(text)}")
    desk.look_ahead(book)


def _label_buttons(desk: Desk, book: LabelBook, pick: Pick) -> None:
    """Each is bound to the session on screen, so a late click can never reach another."""
    keys = dict(zip(book.codebook, KEYS, strict=False)) | {UNSURE: "U"}
    for label in (*book.codebook, UNSURE):
        st.button(
            plain(label), f"label-{pick.session_id}-{label}", type="secondary" if label == UNSURE else "primary",
            shortcut=keys.get(label), on_click=act, args=[partial(desk.label, pick, label)],
        )  # fmt: skip

    def add() -> None:
        if state.get("new-name") or pick == desk.current()[1]:
            text = checked_text(state.get("new-description") or "", "A description")
            desk.label(pick, state.get("new-name") or "", text)
            forms.empty_later("new-name", "new-description")

    forms.empty_saved()
    with st.popover("New persona", icon=":material/add:", key=f"new-{pick.session_id}"):
        held.text("Name", "new-name", max_chars=NAME_LENGTH)
        held.text("How to recognise it", "new-description", kind="text_area")
        st.button("Give it to this session", f"add-{pick.session_id}", on_click=act, args=[add], type="primary")


def _first_steps(workspace: Workspace, draft: PersonaDraft | None) -> None:
    st.info("There are no labels yet. Look at this session, and name its style of play with “New persona”.")
    if named := {p.name: p.description for p in (draft.personae if draft else ()) if p.named and p.playstyle}:

        def begin() -> None:
            start_codebook(workspace, named)

        st.button(f"Or start with the {len(named)} personae that have names", on_click=act, args=[begin, 0])


def _figures(desk: Desk, session_id: int) -> None:
    values, typical = desk.pool.features.loc[session_id], desk.pool.medians
    rows = {
        FEATURES[name].label: [wording.quantity(float(of[name]), FEATURES[name].unit) for of in (values, typical)]
        for name in FIGURES
        if name in typical
    }
    lines = (f"| {plain(label)} | **{plain(own)}** | {plain(usual)} |" for label, (own, usual) in rows.items())
    st.markdown("\n".join(["| | This session | Median |", "| --- | ---: | ---: |", *lines]))


def _reveal(desk: Desk, book: LabelBook, draft: PersonaDraft | None, pick: Pick) -> None:
    persona = draft and owners(draft.personae).get(desk.pool.clusters.get(pick.session_id))
    others = [f"{vote.labeller}: {vote.label}" for vote in book.votes.values() if vote.session_id == pick.session_id]
    cluster = f"Run {draft.run.id} has it as {persona.name}." if draft and persona else "It has no cluster."
    st.info(plain(f"{cluster} It is shown {REASONS[pick.reason]}. Labels so far: {'; '.join(others) or 'none'}."))
