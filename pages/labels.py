"""Label sessions one by one, and learn personae from the labels."""

import streamlit as st

from egm_core.store import kinds
from egm_core.store.workspace import LOCAL_USER
from egm_core.ui import held, widgets
from egm_core.ui.labels.agreement import show_agreement
from egm_core.ui.labels.codebook import show_codebook, show_files
from egm_core.ui.labels.desk import show_desk
from egm_core.ui.labels.learning import show_learning
from egm_core.ui.page import mark, nothing_yet, page

with page("labels", "Which persona is this session?") as workspace:
    sessions = workspace.latest(kinds.SESSIONS)
    if sessions is None or not sessions.summary["kept"]:
        nothing_yet("There are no kept sessions to label.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    mark(sessions)
    with st.container(horizontal=True, vertical_alignment="center"):
        view, labeller = widgets.view(["Label", "Codebook", "Agreement", "Learn", "Files"]), workspace.user
        if labeller == LOCAL_USER:  # behind a login, everyone labels under their own name
            typed = held.text(
                "Your name", "labeller", link=True, placeholder="Your name, if several label",
                label_visibility="collapsed", icon=":material/person:", width=260,
            )  # fmt: skip
            labeller = typed.strip() or labeller
    if view == "Label":
        show_desk(workspace, labeller)
    elif view == "Codebook":
        show_codebook(workspace)
    elif view == "Agreement":
        show_agreement(workspace, labeller)
    elif view == "Learn":
        show_learning(workspace)
    else:
        show_files(workspace, labeller)
