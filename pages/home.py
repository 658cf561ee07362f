import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.steps.demo import build_demo, demo_of, is_built
from egm_core.steps.stages import next_stage, stages
from egm_core.ui import held, work
from egm_core.ui.page import in_demo, link, page, switch_demo
from egm_core.ui.text import plain

with page("home", "Where does the work stand?") as workspace:
    st.write("From gaming machine logs to sessions, playstyles and personae, to understand play and reduce harm.")

    if in_demo() and not is_built(workspace):
        if not work.watch(workspace, "demo") and (
            jobs.latest(workspace, "demo") is None or held.button("Build the demo", type="primary")
        ):
            work.start(workspace, "demo", "Building the demo", build_demo, {})
        st.stop()

    found = stages(workspace)
    upcoming = next_stage(found)
    for stage in found:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            link(stage.page, stage.task)
            st.space("stretch")
            if stage.state:
                st.caption(plain(stage.state), width="content")
            if stage is upcoming:
                st.badge("Next: the logs or thresholds have changed" if stage.behind else "Next", color="blue")
            elif stage.state and not stage.behind:
                st.badge("Done", icon=":material/check:", color="green")
    for job in jobs.history(workspace):
        if job.status == "running":
            work.watch(workspace, job.topic)

    st.subheader("Go further", anchor=False)
    with st.container(horizontal=True):
        link("partners", "See what partners see")
        link("prototypes", "Find extreme sessions")
        link("risk", "Build a gambler-risk model")

    if not in_demo():
        st.subheader("Look around first", anchor=False)
        wait = "" if is_built(demo_of(workspace)) else " It takes under a minute to build."
        st.write(f"The demo is a simulated floor with every page filled, kept apart from your own data.{wait}")
        st.button("Open the demo", type="secondary" if found[0].state else "primary", on_click=switch_demo, args=[True])
