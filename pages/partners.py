"""The published personae, for people who know venues and games. Researchers see exactly what partners do."""

import streamlit as st

from egm_core.personae.partner_page import PRIVACY, TOO_FEW
from egm_core.results.official import latest_assignment
from egm_core.steps.partners import load_partner_page
from egm_core.steps.report import report_html
from egm_core.store import kinds
from egm_core.ui import show, widgets
from egm_core.ui.page import is_researcher, mark, nothing_yet, page
from egm_core.ui.personae.newer import offer_update
from egm_core.ui.personae.partner_views import show_cards, show_mix, show_movement, show_side_by_side
from egm_core.ui.text import plain

with page("partners", "How do people play?") as workspace:
    if workspace.latest(kinds.PERSONAE) is None:
        if is_researcher():
            nothing_yet("Partners see the personae here once you publish them.", "personae")
        st.info("Nothing is published yet. The personae will appear here when the researchers have finished them.")
        st.stop()
    with st.container():
        offer_update(workspace)
    mark(latest_assignment(workspace))
    partner_page = load_partner_page(workspace)
    if not partner_page.personae:
        st.info(TOO_FEW)
        st.stop()

    with st.container():
        st.markdown(plain(partner_page.scope))
        for notice in partner_page.notices:
            st.warning(plain(notice))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        view = widgets.view(["Personae", "Side by side", "Where and when", "Returning players"])
        show.download_file(lambda: report_html(partner_page), "personae report", ".html", "Download the report")
    if view == "Personae":
        show_cards(partner_page, workspace, workspace.get(kinds.PERSONAE))
    elif view == "Side by side":
        show_side_by_side(partner_page)
    elif view == "Where and when":
        show_mix(partner_page)
    else:
        show_movement(partner_page)
    st.caption(PRIVACY)
