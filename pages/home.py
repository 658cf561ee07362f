import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.results.official import official_sessions
from egm_core.steps.days import calendar_of
from egm_core.steps.demo import demo_of, is_open
from egm_core.steps.stages import next_stage, stages
from egm_core.ui import work
from egm_core.ui.home import show_month
from egm_core.ui.logs.missing import missing_days
from egm_core.ui.page import in_demo, link, mark, messages, note_if_outdated, page, switch_demo
from egm_core.ui.text import plain

with page("home", "Where do things stand?") as workspace:
    sessions, found = official_sessions(workspace), stages(workspace)
    calendar = calendar_of(workspace) if sessions and sessions.summary["kept"] else None
    upcoming = next_stage(found)
    with st.container():
        if calendar is None:
            st.write(
                "From gaming machine logs to sessions, playstyles and personae, to understand play and reduce harm."
            )
        for stage in found if calendar is None else filter(None, [upcoming]):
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

    if sessions and calendar:
        mark(sessions)
        if not (upcoming and upcoming.page == "sessions"):
            note_if_outdated(workspace, sessions)
        with messages():
            show_month(workspace, calendar)
        missing_days(workspace)

    st.subheader("Go further", anchor=False)
    with st.container(horizontal=True):
        if calendar:
            link("explore", "Ask your own question")
        link("partners", "See what partners see")
        link("prototypes", "Find extreme sessions")
        link("risk", "Build a gambler-risk model")

    if not in_demo():
        st.subheader("Look around first" if calendar is None else "The demo", anchor=False)
        wait = "" if is_open(demo_of(workspace)) else " It takes about 15 seconds to open."
        st.write(f"The demo is a simulated floor with every page filled, kept apart from your own data.{wait}")
        st.button("Open the demo", type="secondary" if found[0].state else "primary", on_click=switch_demo, args=[True])
        if calendar is None:  # so the demo or an import comes next
            jobs.expect(workspace)
