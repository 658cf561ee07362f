"""Questions to start from, saved views and filters, and the way from a subset to the other pages."""

import streamlit as st

from egm_core import wording
from egm_core.results.sessions import Sessions, same_sessions
from egm_core.sql.bands import LATE_NIGHT
from egm_core.sql.breakdowns import Filter, breakdowns
from egm_core.sql.cube import Cube, cube_of, enclosed
from egm_core.sql.measures import measures
from egm_core.steps import subsets, views
from egm_core.steps.export import sessions_table
from egm_core.steps.subsets import save_filter, saved_filters
from egm_core.steps.views import save_view, saved_views
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import forms, held, show, state
from egm_core.ui.page import link, messages
from egm_core.ui.text import plain

QUESTIONS = {
    "Which personae lose fastest?": {"measure": ["loss_per_hour"], "by": ["persona"]},
    "Where is late-night play most intense?": {
        "measure": ["wagered_per_hour"],
        "by": ["venue"],
        "in-time_band": [LATE_NIGHT],
    },
    "When do people play?": {"measure": ["sessions"], "by": ["weekday"], "and": ["hour"]},
    "How are stakes moving?": {"measure": ["wagered"], "by": ["week"]},
}


def cube_to_show(workspace: Workspace, official: Sessions) -> Cube:
    latest = workspace.get(kinds.SESSIONS)
    trial = not same_sessions(latest, official) and held.tick(
        "Show the trial thresholds' sessions", "trial", kind="toggle"
    )
    return cube_of(workspace, latest if trial else official)


def start_from(cube: Cube) -> None:
    usable = {
        name: view
        for name, view in QUESTIONS.items()
        if view["measure"][0] in measures(cube) and view["by"][0] in breakdowns(cube)
    }
    offered = usable | saved_views(cube.rows.workspace)
    labels = {name: plain(name) for name in offered}
    if name := held.maybe("Start from", "start", labels, kind="pills", link=False, label_visibility="collapsed"):
        forms.Named(cube.rows.workspace, views.TOPIC).accept(name)
        state.put(dict.fromkeys([*state.choices(), "start"]) | offered[name])
        st.rerun()


def keep_or_go_on(cube: Cube, chosen: Filter) -> None:
    workspace, condition = cube.rows.workspace, chosen.condition(cube)
    view_names, filter_names = forms.Named(workspace, views.TOPIC), forms.Named(workspace, subsets.TOPIC)
    st.divider()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = held.text("Name", "name", placeholder="For this view, or these filters", width=260)
        saves_view, saves_filter = held.button("Save the view"), held.button("Save the filters", disabled=not condition)
        removes = name in saved_views(workspace) and held.button("Remove the view")
    with messages():
        if saves_view or removes:
            name = save_view(workspace, name, None if removes else state.choices(), seen=view_names.seen)
            view_names.accept(name)
            st.toast(plain(f"Removed {name}." if removes else f"Saved. Open {name} at the top of this page."))
            st.rerun()
        if saves_filter:
            passing = wording.count(save_filter(workspace, name, condition, seen=filter_names.seen), "kept session")
            filter_names.accept(name)
            st.success(plain(f"Saved the filter {name}, which holds {passing} now."))
    view_names.show_clash(name, "Save the view", lambda _: "a view, which its button at the top opens.")
    if condition:
        filter_names.show_clash(name, "Save the filters", lambda stored: f"the filter {stored}")
    st.caption("The address in your browser is a link to this view.")
    where = next(
        (name for name, text in saved_filters(workspace).items() if condition in (text, enclosed(text))), condition
    )
    these = "these sessions" if condition else "the sessions"
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(where) > state.LONGEST_LINKED or not chosen.kept:
            st.caption(
                "To cluster these sessions, save the filters first."
                if chosen.kept
                else "Weak sessions are not clustered."
            )
        else:
            link("cluster", f"Next: cluster {these}", where=where)
            link("prototypes", "Find their prototypes", where=where, among="All sessions")
            link("classifiers", "Train on them", where=where)
        rows = cube.sessions.summary["sessions"]
        show.download(lambda: sessions_table(workspace, cube.sessions), "sessions", "Download every session", rows)
