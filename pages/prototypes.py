"""Extreme sessions, or extreme rows of any table."""

import streamlit as st

from egm_core.steps.prototypes import load_profiles, prototype_names
from egm_core.store import kinds
from egm_core.ui import state, widgets, work
from egm_core.ui.page import link, mark, note_if_outdated, page
from egm_core.ui.prototypes import views
from egm_core.ui.prototypes.search import TOPIC, search_form
from egm_core.ui.text import plain

with page("prototypes", "What does play look like at its extremes?") as workspace:
    running = work.watch(workspace, TOPIC)
    searches = {
        result.id: f"{result.summary['source']}, {result.params['count']} prototypes (result {result.id})"
        for result in reversed(workspace.results(kinds.PROTOTYPES))
    }
    if not searches:
        st.info("A prototype is a real session at the edge of all the others. A few of them show the range of play.")
        if workspace.latest(kinds.SESSIONS) is None:
            st.markdown("There are no sessions yet. Make them from a log, or upload any table below.")
            link("sessions" if workspace.latest(kinds.LEDGER) else "upload")
        search_form(workspace, running)
        st.stop()

    with st.expander("Find other prototypes", expanded=bool(state.get("where"))):
        search_form(workspace, running)
    result = workspace.get(kinds.PROTOTYPES, widgets.result_picker(workspace, "Prototypes of", "search", searches))
    summary = result.summary
    if summary["of"] == "sessions":
        note_if_outdated(workspace, result)
    mark(result)

    profiles, names = load_profiles(result), prototype_names(workspace, result)
    if profiles.warning:
        st.warning(profiles.warning)
    view = widgets.view([views.PROFILES, views.TABLES, views.ONE, *([views.PAIRS] if profiles.ballots else [])])
    if view == views.PROFILES:
        views.cards(profiles, names, result.id)
    elif view == views.TABLES:
        views.tables(profiles, names)
    elif view == views.ONE:
        views.one(workspace, result, profiles, names)
    else:
        views.pairs(profiles, result.params["count"])

    searched = f"Found among {summary['records']:,} {'simulated ' * result.simulated}{summary['of']}."
    left_out = "; ".join(f"{name} ({why})" for name, why in summary["left_out"].items())
    st.caption(plain(" ".join([searched, *profiles.notes, *([f"Left out: {left_out}."] if left_out else [])])))
