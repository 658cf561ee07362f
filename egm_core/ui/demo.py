"""What a page of the demo shows until it is filled."""

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.jobs.demo import start_building
from egm_core.steps.demo import TOPIC, is_built, is_filled, is_open
from egm_core.store.workspace import Workspace
from egm_core.ui import held, work


def wait_until_filled(demo: Workspace, page: str) -> None:
    """End the page here if the demo has yet to fill it, and carry on with a build that was interrupted."""
    with st.container():  # always there, since a widget that moves loses what is being typed in it
        if is_built(demo):
            return
        job, filled = jobs.latest(demo, TOPIC), is_filled(demo, page)
        # Once a visit, or a build that always crashed would be started for ever.
        if job is None or (job.status in ("interrupted", "done") and "demo-resumed" not in st.session_state):
            if job is not None:
                st.session_state["demo-resumed"] = True
            job = start_building(demo)
        if job.status != "running" and (page == "home" or not filled):
            _offer_to_finish(demo, job)
        elif not filled:
            if is_open(demo):
                st.info("This part of the demo is being filled, and will appear by itself. Look around meanwhile.")
            if not work.watch(demo, TOPIC, until=lambda: is_filled(demo, page)):
                st.rerun()  # it has ended just now
    if not filled:
        st.stop()


def _offer_to_finish(demo: Workspace, job: jobs.Job) -> None:
    if job.status == "failed":
        work.watch(demo, TOPIC)
    st.info("The demo was stopped before it was complete. What it has so far is kept.")
    if held.button("Finish building the demo", type="primary"):
        start_building(demo)
        st.rerun()
