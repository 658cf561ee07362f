"""Each persona's typical course of stake, pace and credit."""

from pathlib import Path

import streamlit as st

from egm_core.charts.courses import course_chart
from egm_core.results.persona_draft import PersonaDraft, Run
from egm_core.steps.courses import CourseSample, courses_of, sample_courses
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show
from egm_core.ui.text import plain

COURSES = "Course of play"
EVERY = "all"


def show_courses(workspace: Workspace, draft: PersonaDraft) -> None:
    left, right = st.columns(2, vertical_alignment="bottom")
    relative = held.tick(
        "Relative to each session's own mean", "relative", True, "toggle", on=right,
        help="Shows the shape alone. In real units, the bands mostly show how much sessions differ in size.",
    )  # fmt: skip
    courses = courses_of(draft, _sample(draft.clustering.files.path, workspace.time_zone, draft.clustering), relative)
    notes = plain(" ".join(courses.notes))
    if courses.table.empty:
        st.info(notes)
        return
    drawn = {str(one.id): one.name for one in draft.personae if one.name in set(courses.table["persona"])}
    chosen = held.one("Bands for", "bands", {EVERY: "Every persona"} | drawn, on=left)
    banded = list(drawn.values()) if chosen == EVERY else [drawn[chosen]]
    show.chart(course_chart(courses.table, draft.personae, banded, relative), "course of play")
    st.caption(f"A line is the median in each tenth of the bets, and its band the middle half of sessions. {notes}")
    show.download(lambda: courses.table, "relative courses" if relative else "courses")


@st.cache_resource(max_entries=4, show_spinner="Reading a sample of sessions")
def _sample(folder: Path, time_zone: str, _clustering: Run) -> CourseSample:
    return sample_courses(_clustering, time_zone)
