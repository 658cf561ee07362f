"""The published personae on all official sessions: keeping up with the logs, drift, and exact figures."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.personae import drift_chart
from egm_core.personae.drift import NAMED_SHIFTS, describe_shift, drift_sentence
from egm_core.results.official import latest_assignment, official_sessions
from egm_core.results.personae import why_unassignable
from egm_core.steps.partners import can_catch_up, keep_current, load_partner_page
from egm_core.steps.personae_publishing import agreement_sentence
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, work
from egm_core.ui.page import is_researcher, link
from egm_core.ui.personae.partner_views import show_mix, show_movement
from egm_core.ui.text import plain

TOPIC = "assignment"


def offer_update(workspace: Workspace) -> None:
    """Let a researcher bring partners' figures up to the current logs, where they are behind."""
    if (
        is_researcher()
        and not work.watch(workspace, TOPIC)
        and can_catch_up(workspace)
        and held.button("Add the newest logs", icon=":material/update:")
    ):
        work.start(workspace, TOPIC, "Adding the newest logs", keep_current, {})
    assignment = latest_assignment(workspace)
    if is_researcher() and assignment and (waiting := assignment.summary.get("waiting")):
        sessions = wording.count(waiting, "new session")
        st.caption(f"To protect players, partners' figures leave out {sessions} until more have come.")


def show_newer(workspace: Workspace) -> None:
    published = workspace.latest(kinds.PERSONAE)
    if published is None:
        st.info(
            "Publish the personae first. Sessions from later logs are then assigned to them, and checked for drift."
        )
        return
    newest = official_sessions(workspace)
    if newest is not None and (reason := why_unassignable(published, newest)):
        st.warning(plain(reason))
    if (assignment := latest_assignment(workspace)) is not None:
        summary = assignment.summary
        (st.warning if summary["drift"] else st.markdown)(plain(drift_sentence(summary)))
        for shift in summary.get("shifts", [])[NAMED_SHIFTS:]:
            st.caption(plain(describe_shift(shift)))
        if summary["new_sessions"]:
            show.chart(drift_chart(summary), "drift")
            headings = {"week": "Week from", "sessions": "Sessions", "unfamiliar": "Unfamiliar", "new": "New"}
            show.table(pd.DataFrame(summary["weeks"]).rename(columns=headings), "unfamiliar sessions")
        link(*(("cluster", "Cluster again") if summary["drift"] else ("upload", "Add later logs")))
    st.caption(plain(f"Version {published.summary['version']}. {agreement_sentence(published.summary)}"))


def show_exact(workspace: Workspace) -> None:
    """The partner's tables with nothing rounded or hidden."""
    if workspace.latest(kinds.PERSONAE) is None:
        st.info("Publish the personae first. This view then shows exactly where and when each one plays.")
        return
    with st.spinner("Counting the sessions"):
        figures = load_partner_page(workspace, exact=True)
    st.caption(f"Exact figures for version {figures.version}, on all official sessions. Partners see them rounded.")
    if figures.personae:
        show.table(figures.cards(), "exact shares")
        show_mix(figures)
        if figures.steps():
            st.subheader("Returning players", anchor=False)
            show_movement(figures)
