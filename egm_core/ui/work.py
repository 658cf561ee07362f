"""Starting a job from a page, and watching it."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import questions, state
from egm_core.ui.page import show_error
from egm_core.ui.text import plain

ENDINGS = {
    "cancelled": "was cancelled. The workspace is as it was before.",
    "interrupted": "was interrupted before it finished. Nothing was lost; start it again.",
}
# A topic's failure is old news once one of these results has come, from wherever.
MAKES: dict[str, tuple[str, ...]] = {
    "ingest": (kinds.LEDGER,),
    "update": (kinds.LEDGER,),
    "remove": (kinds.LEDGER,),
    "sessions": (kinds.SESSIONS,),
    "clustering": (kinds.CLUSTERING, kinds.STABILITY, kinds.SWEEP, kinds.SCALABILITY),
    "personae": (kinds.CLUSTERING, kinds.PERSONAE),
    "labels": (kinds.LESSON,),
    "assignment": (kinds.ASSIGNMENT,),
    "prototypes": (kinds.PROTOTYPES,),
    "classifiers": (kinds.CLASSIFIERS,),
    "risk": (kinds.RISK_RATINGS, kinds.RISK_MARKERS, kinds.RISK_MODEL, kinds.RISK_SCORES, kinds.RISK_VALIDATION),
    "risk-links": (kinds.RISK_LINKS,),
}


def start(
    workspace: Workspace, topic: str, label: str, step: Callable[..., Any], arguments: dict[str, Any],
    opens: str = "", **limits: Any,
) -> None:  # fmt: skip
    """Run a step in a worker, and redraw the page so that `watch` shows it.

    `opens` names the `widgets.result_picker` that turns to the step's result when it comes.
    """
    own: dict[str, Path] = state.keep("jobs", dict)
    awaited = state.here().fields[f"next-{opens}"]
    with state.keep("starting", Lock):  # the two runs of a double click overlap
        job = jobs.latest(workspace, topic)
        if not (job and job.status == "running" and job.folder == own.get(label)):
            own[label] = jobs.start(workspace, topic, label, step, arguments, **limits).folder
        awaited.texts = [own[label].name] if opens else None
    st.rerun()


def open_when_done(workspace: Workspace, name: str) -> None:
    """Choose the result of the job that `opens` this name. The address names that job, so a reload waits for it too.

    A step that has more to do after its result reports that as `ready`, and it opens then.
    """
    if awaited := state.get(f"next-{name}"):
        job = next((job for job in jobs.history(workspace) if job.folder.name == awaited), None)
        result = job and (job.result or job.details.get("ready"))
        if job is None or job.status != "running" or result:
            state.put({f"next-{name}": None} | ({name: result} if result else {}))


def watch(
    workspace: Workspace, topic: str, draw: Callable[[dict[str, Any]], None] | None = None,
    until: Callable[[], bool] | None = None,
) -> bool:  # fmt: skip
    """Show the topic's latest job: its progress, or why it ended badly. Returns whether it is running.

    The page reruns when the job ends, or as soon as `until` holds. `draw` is called with the details that the step
    reports. To let the user answer what the job asks, call `questions.asking` with the same topic first.
    """
    job = jobs.latest(workspace, topic)
    with st.container():  # always there, since a widget that moves loses what is being typed in it
        if job is None or job.status == "done" or questions.is_shown(job):
            return False
        if job.status == "running":
            _progress(job.folder, draw, until)
        elif not job.dismissed and not _overtaken(workspace, job):
            _failure(job)
    return job.status == "running"


def _overtaken(workspace: Workspace, job: jobs.Job) -> bool:
    made = MAKES.get(job.topic, ())
    return any(result.kind in made and result.created.timestamp() > job.updated for result in workspace.results())


def _failure(job: jobs.Job) -> None:
    message, button = st.columns([7, 1], vertical_alignment="center")
    saved = "ready" in job.details
    with message:
        if job.status == "failed":
            show_error(f"{job.label}{' was saved, but what follows it' * saved} failed. {job.message}", job.page)
        elif saved:
            st.warning(plain(f"{job.label} was saved. {job.message} was {job.status}."))
        else:
            st.warning(plain(f"{job.label} {ENDINGS[job.status]}"))
    button.button("Dismiss", f"dismiss-{job.folder.name}", on_click=jobs.dismiss, args=[job], type="tertiary")


@st.fragment(run_every=0.7)
def _progress(folder: Path, draw: Callable[[dict[str, Any]], None] | None, until: Callable[[], bool] | None) -> None:
    job = jobs.read(folder)
    if job.status != "running" or (until and until()):
        st.rerun()
    with st.container(border=True):
        bar, button = st.columns([5, 1], vertical_alignment="center")
        bar.progress(job.fraction, plain(f"{job.label}: {job.message}"))
        button.button("Cancel", f"cancel-{job.topic}", on_click=jobs.cancel, args=[job], width="stretch")
        if draw is not None and job.details:
            draw(job.details)
