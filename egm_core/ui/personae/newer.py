"""Sessions that came after the clustering: assigning them, and drift."""

import pandas as pd
import streamlit as st

from egm_core.charts.personae import drift_chart
from egm_core.personae.drift import drift_sentence
from egm_core.results.official import latest_assignment, official_sessions
from egm_core.results.personae import why_unassignable
from egm_core.steps.partners import can_catch_up, keep_current
from egm_core.steps.personae_publishing import agreement_sentence
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import show, work
from egm_core.ui.page import is_researcher, link
from egm_core.ui.text import plain

TOPIC = "assignment"


def offer_update(workspace: Workspace) -> None:
    """Let a researcher bring partners' figures up to the current logs, where they are behind."""
    if (
        is_researcher()
        and not work.watch(workspace, TOPIC)
        and can_catch_up(workspace)
        and st.button("Add the newest logs", icon=":material/update:")
    ):
        work.start(workspace, TOPIC, "Adding the newest logs", keep_current, {})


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
        if summary["new_sessions"]:
            show.chart(drift_chart(summary), "drift")
            headings = {"week": "Week from", "sessions": "Sessions", "unfamiliar": "Unfamiliar", "new": "New"}
            show.table(pd.DataFrame(summary["weeks"]).rename(columns=headings), "unfamiliar sessions")
        link(*(("cluster", "Cluster again") if summary["drift"] else ("upload", "Add later logs")))
    st.caption(plain(f"Version {published.summary['version']}. {agreement_sentence(published.summary)}"))
