import streamlit as st

from egm_core.sessions.features import available
from egm_core.steps.export import sessions_table
from egm_core.store import kinds
from egm_core.ui import show, widgets
from egm_core.ui.page import link, note_if_outdated, nothing_yet, page
from egm_core.ui.sessions import explore

VIEWS = {"Distribution": explore.distribution, "Scatter": explore.scatter, "Correlations": explore.correlations}

with page("explore", "What do the sessions look like?") as workspace:
    sessions = workspace.latest(kinds.SESSIONS)
    if sessions is None or not sessions.summary["sessions"]:
        nothing_yet("There are no sessions to explore yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    note_if_outdated(workspace, sessions)
    select = explore.filters(workspace, sessions)
    VIEWS[widgets.view(list(VIEWS))](select, available(sessions.summary["traits"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        link("cluster", "Next: cluster the sessions")
        show.download(lambda: sessions_table(workspace, sessions), "sessions", "Download every session")
