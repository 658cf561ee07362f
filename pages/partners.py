"""The published personae, for people who know venues and games. Researchers see exactly what partners do."""

import streamlit as st

from egm_core.personae.briefing import PRIVACY, TOO_FEW
from egm_core.steps.partners import latest_assignment, load_briefing
from egm_core.steps.report import report_html
from egm_core.ui import show, widgets
from egm_core.ui.page import is_researcher, nothing_yet, page
from egm_core.ui.personae.newer import catch_up
from egm_core.ui.personae.partner_views import show_cards, show_mix, show_movement, show_side_by_side
from egm_core.ui.text import plain

with page("partners", "How do people play?") as workspace:
    if workspace.latest("personae") is None:
        if is_researcher():
            nothing_yet("Partners see the personae here once you publish them.", "personae")
        st.info("Nothing is published yet. The personae will appear here when the researchers have finished them.")
        st.stop()
    with st.container():
        catch_up(workspace)
    assignment = latest_assignment(workspace)
    if assignment is None:
        st.stop()
    briefing = load_briefing(workspace, assignment)
    if not briefing.personae:
        st.info(TOO_FEW)
        st.stop()

    with st.container():
        st.markdown(plain(briefing.scope))
        for notice in briefing.notices:
            st.warning(plain(notice))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        view = widgets.view(["Personae", "Side by side", "Where and when", "Returning players"])
        show.download_file(lambda: report_html(briefing), "personae report", ".html", "Download the report")
    if view == "Personae":
        show_cards(briefing, workspace, workspace.input_of(assignment, "personae"))
    elif view == "Side by side":
        show_side_by_side(briefing)
    elif view == "Where and when":
        show_mix(briefing)
    else:
        show_movement(briefing)
    st.caption(PRIVACY)
