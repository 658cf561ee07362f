"""Starting a job from a page, and watching it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.store.workspace import Workspace
from egm_core.ui import questions
from egm_core.ui.page import show_error
from egm_core.ui.text import plain

ENDINGS = {
    "cancelled": "was cancelled. The workspace is as it was before.",
    "interrupted": "was interrupted before it finished. Nothing was lost; start it again.",
}


def start(
    workspace: Workspace,
    topic: str,
    label: str,
    step: Callable[..., Any],
    arguments: dict[str, Any],
    **limits: Any,
) -> None:
    """Run a step in a worker, and redraw the page so that `watch` shows it."""
    jobs.start(workspace, topic, label, step, arguments, **limits)
    st.rerun()


def watch(workspace: Workspace, topic: str, draw: Callable[[dict[str, Any]], None] | None = None) -> bool:
    """Show the topic's latest job: its progress, or why it ended badly. Returns whether it is running.

    The page reruns when the job ends. `draw` is called with the details that the step reports. To let the user answer
    what the job asks, call `questions.asking` with the same topic first.
    """
    job = jobs.latest(workspace, topic)
    if job is None or job.status == "done" or questions.is_shown(job):
        return False
    if job.status == "running":
        _progress(job.folder, draw)
    elif job.status == "failed":
        show_error(f"{job.label} failed. {job.message}", job.page)
    else:
        st.warning(plain(f"{job.label} {ENDINGS[job.status]}"))
    return job.status == "running"


@st.fragment(run_every=0.7)
def _progress(folder: Path, draw: Callable[[dict[str, Any]], None] | None) -> None:
    job = jobs.read(folder)
    if job.status != "running":
        st.rerun()
    with st.container(border=True):
        bar, button = st.columns([5, 1], vertical_alignment="center")
        bar.progress(job.fraction, plain(f"{job.label}: {job.message}"))
        if button.button("Cancel", key=f"cancel-{job.topic}", width="stretch"):
            jobs.cancel(job)
            st.rerun()
        if draw is not None and job.details:
            draw(job.details)
