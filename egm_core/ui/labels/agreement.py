"""How far labellers agree, and settling the sessions on which they do not."""

from functools import partial

import streamlit as st

from egm_core import wording
from egm_core.labelling.book import UNSURE
from egm_core.results.labels import load_book
from egm_core.steps.labels import label_agreement, reveal_labels, settle_label, unseen_disagreements
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.personae.actions import act, show_message
from egm_core.ui.personae.replay import show_session
from egm_core.ui.text import plain

HOW = {"tied": "Tied", "majority": "By majority", "settled": "Settled", "unsure": "Settled as unsure"}


def show_agreement(workspace: Workspace, labeller: str) -> None:
    found = label_agreement(workspace)
    st.markdown(plain(found.sentence()))
    st.caption(
        "Alpha is 1 where labellers always agree, and 0 where they agree by chance alone. The queue gives every "
        "labeller some of the same sessions. Settling a session does not change alpha."
    )
    if unseen := unseen_disagreements(workspace, found, labeller):
        st.button(
            f"Show {wording.count(len(unseen), 'disagreement')} on sessions that you have not labelled",
            help="If you label one of them afterwards, your label will not count as blind.",
            on_click=reveal_labels, args=[workspace, labeller, unseen],
        )  # fmt: skip
    disputes = found.disagreements.set_index("session_id").drop(unseen)
    if disputes.empty:
        return
    disputes["votes"] = ["; ".join(map(": ".join, votes.items())) for votes in disputes["votes"]]
    waiting = [session for how in ("tied", "majority") for session in disputes.index[disputes["how"] == how]]
    st.subheader(f"Settle a disagreement ({len(waiting):,} left)", anchor=False)
    titles = {session: f"Session {session}: {HOW[how].lower()}" for session, how in disputes["how"].items()}
    session = held.one("Session", "session", titles, next(iter(waiting), None), label_visibility="collapsed", width=320)
    st.markdown(plain(disputes["votes"][session]))

    def settle(label: str | None) -> None:
        settle_label(workspace, session, label, labeller)
        state.put({"session": session})  # it stays on screen, so that a second click cannot settle another

    settled = None if session in waiting else disputes["label"].fillna(UNSURE)[session]
    with st.container(horizontal=True, gap="xsmall"):
        for label in (*load_book(workspace).codebook, UNSURE):
            st.button(
                plain(label), f"settle-{session}-{label}", type="primary" if label == settled else "secondary",
                on_click=act, args=[partial(settle, label), (session, label)],
            )  # fmt: skip
    with st.container(horizontal=True):
        following = next((one for one in waiting if one != session), None)
        st.button("Next disagreement", disabled=following is None, on_click=state.put, args=[{"session": following}])
        reopen = [partial(settle, None), (session, None)]
        st.button("Reopen", type="tertiary", disabled=settled is None, on_click=act, args=reopen)
    show_message()
    show_session(workspace, workspace.get(kinds.SESSIONS), session, "dispute")

    st.subheader("Which labels are taken for each other?", anchor=False)
    show.table(found.confusions.set_axis(["Label", "Other label", "Sessions"], axis=1), "confused labels")
    table = disputes.assign(how=disputes["how"].map(HOW)).reset_index()[["session_id", "votes", "label", "how"]]
    show.table(table.set_axis(["Session", "Labels", "Counts as", "How"], axis=1), "disagreements")
