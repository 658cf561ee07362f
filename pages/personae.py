"""Name the clusters, and publish them as personae."""

import streamlit as st

from egm_core.clustering.summary import algorithm_label
from egm_core.results.freshness import withdrawn
from egm_core.results.official import latest_assignment
from egm_core.results.persona_draft import last_worked_on, load_draft, runs
from egm_core.sessions.players import of_people
from egm_core.steps.personae_publishing import is_published, status
from egm_core.store import kinds
from egm_core.ui import state, widgets, work
from egm_core.ui.page import mark, note_if_outdated, nothing_yet, page
from egm_core.ui.personae import actions
from egm_core.ui.personae.comments import show_comments, when
from egm_core.ui.personae.courses import COURSES, show_courses
from egm_core.ui.personae.detail import show_persona
from egm_core.ui.personae.history import show_history
from egm_core.ui.personae.impact import MATTER, show_impact
from egm_core.ui.personae.newer import offer_update, show_exact, show_newer
from egm_core.ui.personae.publishing import offer_publishing
from egm_core.ui.personae.roster import ONE, show_roster
from egm_core.ui.personae.statistics import show_statistics
from egm_core.ui.personae.study import Study

with page("personae", "What should each cluster be called?") as workspace:
    published = workspace.latest(kinds.PERSONAE)
    official = {published.params["run"]: f" (published as version {published.summary['version']})"} if published else {}
    clusterings = {
        run.id: f"Run {run.id}{official.get(run.id, '')}: {algorithm_label(run.summary['algorithm'])}, "
        f"{run.summary['clusters']} clusters{' of people' * of_people(run.params['features'])}, "
        f"{when(run, workspace.time_zone)}"
        for run in reversed(runs(workspace))
    }
    if not clusterings:
        nothing_yet("Personae are made from clusters, and nothing is clustered yet.", "cluster")
    # The page stays with the run that it opened on, whatever colleagues work on meanwhile.
    first = state.keep("first run", lambda: load_draft(workspace, last_worked_on(workspace)).run.id, state.here().visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        number = widgets.result_picker(
            workspace, "Clustering", "run", clusterings, first, label_visibility="collapsed", width=560
        )
        draft = load_draft(workspace, number)
        publishing = st.container(width="content")
        st.caption(status(workspace, draft))
    mark(draft.clustering)
    # One container, so that a message coming or going does not move the form below and lose what is typed in it.
    with st.container():
        busy = work.watch(workspace, actions.TOPIC)
        offer_update(workspace)
        # Published personae take in later logs, so those do not outdate them.
        if not is_published(workspace, draft) or withdrawn(workspace, draft.run):
            note_if_outdated(workspace, draft.run)
        assignment = latest_assignment(workspace)
        if assignment and assignment.summary["drift"] and state.get("view") != "Newer sessions":
            st.warning(
                "Play is drifting away from the published personae. See “Newer sessions”.", icon=":material/moving:"
            )
        if draft.run.id != (newest := max(clusterings)):
            opened = {"run": newest, "persona": None}
            st.button(f"Run {newest} is newer: open it", on_click=state.put, args=[opened], icon=":material/badge:")
        actions.show_message()
    with publishing:
        offer_publishing(workspace, draft, busy)

    view = widgets.view(
        ["All personae", MATTER, ONE, COURSES, "Statistics", "Where and when", "Newer sessions", "Comments", "History"]
    )
    if view == "All personae":
        show_roster(Study.of(workspace, draft))
    elif view == MATTER:
        show_impact(workspace, draft)
    elif view == ONE:
        show_persona(Study.of(workspace, draft), busy)
    elif view == COURSES:
        show_courses(workspace, draft)
    elif view == "Statistics":
        show_statistics(Study.of(workspace, draft))
    elif view == "Where and when":
        show_exact(workspace)
    elif view == "Newer sessions":
        show_newer(workspace)
    elif view == "Comments":
        show_comments(workspace)
    else:
        show_history(workspace, draft)
