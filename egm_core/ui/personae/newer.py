"""Sessions that came after the clustering: assigning them, and drift."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from egm_core.charts.personae import drift_chart
from egm_core.errors import UserError
from egm_core.jobs import job as jobs
from egm_core.personae.drift import drift_sentence
from egm_core.steps.partners import keep_current, latest_assignment, sessions_to_assign
from egm_core.steps.personae import why_unassignable
from egm_core.steps.personae_publishing import agreement_sentence
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import show, work
from egm_core.ui.page import is_researcher, link
from egm_core.ui.text import plain

TOPIC = "assignment"


def catch_up(workspace: Workspace) -> None:
    """Assign the newest sessions in a worker if nobody has yet. The page meanwhile shows the last figures."""
    sessions = sessions_to_assign(workspace)
    if sessions is None:
        return
    # One try for each visit and state of the workspace, so that a job that fails is not started for ever.
    tried, state = st.session_state.setdefault("assignments-tried", set()), (workspace.path, workspace.results()[-1].id)
    if state not in tried:
        tried.add(state)
        with suppress(UserError):  # another visitor has just started it
            jobs.start(workspace, TOPIC, "Assigning the newest sessions", keep_current, {})
    if is_researcher():
        work.watch(workspace, TOPIC)
    elif _running(workspace):
        _wait(workspace)
    elif sessions_to_assign(workspace) is not None:
        st.info("The newest sessions are not included yet.")


def _running(workspace: Workspace) -> bool:
    job = jobs.latest(workspace, TOPIC)
    return job is not None and job.status == "running"


@st.fragment(run_every=1)
def _wait(workspace: Workspace) -> None:
    if not _running(workspace):
        st.rerun()
    st.info("The newest sessions are being added. This page will refresh by itself.")


def show_newer(workspace: Workspace) -> None:
    published = workspace.latest(kinds.PERSONAE)
    if published is None:
        st.info(
            "Publish the personae first. Sessions from later logs are then assigned to them, and checked for drift."
        )
        return
    newest = workspace.latest(kinds.SESSIONS)
    if newest is not None and (reason := why_unassignable(published, newest)):
        st.warning(plain(reason))
    if (assignment := latest_assignment(workspace)) is not None:
        summary = assignment.summary
        (st.warning if summary["drift"] else st.markdown)(plain(drift_sentence(summary)))
        if summary["new_sessions"]:
            show.chart(drift_chart(summary), "drift")
            headings = {"week": "Week from", "sessions": "Sessions", "unfamiliar": "Unfamiliar", "new": "New"}
            show.table(pd.DataFrame(summary["weeks"]).rename(columns=headings), "unfamiliar sessions")
        link(*(("cluster", "Cluster again") if summary["drift"] else ("upload", "Add later logs")))
    st.caption(plain(f"Version {published.summary['version']}. {agreement_sentence(published.summary)}"))
