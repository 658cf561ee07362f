"""The published personae, for people who know venues and games. Researchers see exactly what partners do."""

import streamlit as st

from egm_core.personae.partner_page import NARROW, PRIVACY, TOO_FEW
from egm_core.results.official import latest_assignment
from egm_core.steps.effect_publishing import published_evaluations
from egm_core.steps.partners import load_partner_page, partner_choices
from egm_core.steps.report import edition_html
from egm_core.store import kinds
from egm_core.ui import show, widgets
from egm_core.ui.effects.result import show_published
from egm_core.ui.page import is_researcher, mark, nothing_yet, page
from egm_core.ui.personae.newer import offer_update
from egm_core.ui.personae.partner_views import (
    choose_narrowing,
    show_cards,
    show_findings,
    show_mix,
    show_movement,
    show_side_by_side,
)
from egm_core.ui.text import plain

CHANGES = "Did it work?"

with page("partners", "How do people play?") as workspace:
    evaluations = published_evaluations(workspace)
    if workspace.latest(kinds.PERSONAE) is None:
        if evaluations:
            show_published(evaluations)
            st.stop()
        if is_researcher():
            nothing_yet("Partners see the personae here once you publish them.", "personae")
        st.info("Nothing is published yet. The personae will appear here when the researchers have finished them.")
        st.stop()
    with st.container():
        offer_update(workspace)
    mark(latest_assignment(workspace))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        view = widgets.view(
            ["Personae", "Side by side", "Where and when", "Returning players", *[CHANGES] * bool(evaluations)]
        )
        if view != CHANGES:
            with st.container(horizontal=True, width="content"):
                month, venue, group = choose_narrowing(partner_choices(workspace))
    if view == CHANGES:
        show_published(evaluations)
        st.stop()
    with st.spinner("Counting the sessions"):
        partner_page = load_partner_page(workspace, month=month, venue=venue, group=group)
    if not partner_page.personae:
        st.info(NARROW if partner_page.narrowing else TOO_FEW)
        st.stop()

    with st.container():
        st.caption(plain(partner_page.scope))
        for notice in partner_page.notices:
            st.warning(plain(notice))
    if view == "Personae":
        show_findings(partner_page)
        show_cards(partner_page, workspace, workspace.get(kinds.PERSONAE))
    elif view == "Side by side":
        show_side_by_side(partner_page)
    elif view == "Where and when":
        show_mix(partner_page)
    else:
        show_movement(partner_page)
    name, label = ("monthly pack",) * 2 if month else ("personae report", "report")
    name = f"{name} {partner_page.narrowing.label}".strip()
    show.download_file(lambda: edition_html(workspace, partner_page), name, ".html", f"Download the {label}")
    st.caption(PRIVACY)
