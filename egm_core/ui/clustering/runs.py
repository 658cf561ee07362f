"""Naming, choosing and starting runs."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.clustering import Look
from egm_core.charts.style import colour
from egm_core.clustering.cost import LONGEST_SECONDS
from egm_core.clustering.rules import NOISE
from egm_core.clustering.summary import method_of, numbered
from egm_core.jobs import job as jobs
from egm_core.personae.persona import default_name, owners
from egm_core.results.persona_draft import load_draft, runs
from egm_core.results.stability import summary_with_stability
from egm_core.sessions.players import of_people
from egm_core.steps.clustering import Run
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALERS
from egm_core.ui import state, widgets, work
from egm_core.ui.page import mark, messages, note_if_outdated

TOPIC = "clustering"
RESULT_VIEW = "Clusters"


def titles(workspace: Workspace) -> dict[int, str]:
    """The runs, newest first."""
    return {
        run.id: f"Run {run.id}: {wording.count(run.summary['clusters'], 'cluster')}"
        f"{' of people' * of_people(run.params['features'])} · {method_of(run.params)} · "
        f"{SCALERS[run.params['scaler']].label}{' · A subset' * ('where' in run.params)}"
        for run in reversed(runs(workspace))
    }


def choose_run(workspace: Workspace) -> Run | None:
    """The latest run, with a box to change it."""
    options = titles(workspace)
    if not options:
        st.info("Nothing is clustered yet. Press “Find clusters”: it needs no settings.")
        return None
    number = widgets.result_picker(workspace, "Run", "run", options, label_visibility="collapsed", width=640)
    run = workspace.get(kinds.CLUSTERING, number)
    mark(run)
    note_if_outdated(workspace, run)
    return run


def groups_of(workspace: Workspace, run: Run) -> pd.DataFrame:
    """The run's groups from the largest, with noise last."""
    groups = pd.DataFrame(summary_with_stability(workspace, run)["groups"])
    groups = groups.astype({"silhouette": float, "stability": float})
    return groups.iloc[groups["sessions"].mask(groups["cluster"] == NOISE, 0).mul(-1).argsort(kind="stable")]


def watch(workspace: Workspace) -> bool:
    """Show the page's job, and redraw the page as soon as its run is ready. Returns whether the job is running."""
    shown = _followed(workspace)

    def redraw(details: dict[str, Any]) -> None:
        if details.get("ready") != shown:
            st.rerun()

    return work.watch(workspace, TOPIC, redraw)


def being_tested(workspace: Workspace, run: Run) -> bool:
    return _followed(workspace) == run.id and not summary_with_stability(workspace, run)["resamples"]


def _followed(workspace: Workspace) -> int | None:
    """The run that the running job has stored, and whose stability it has gone on to."""
    job = jobs.latest(workspace, TOPIC)
    return job.details.get("ready") if job and job.status == "running" else None


def looks(workspace: Workspace, run: Run) -> dict[int, Look]:
    """Each group's name and colour: its persona's, once it has one."""
    owner = owners(load_draft(workspace, run.id).personae)

    def look(cluster: int) -> Look:
        persona = owner.get(cluster)
        if persona is None:  # split on the Personae page
            return Look(numbered(cluster), colour(cluster))
        if persona.name == default_name(persona.id):
            return Look(numbered(cluster), persona.colour)
        merged = len(persona.clusters) > 1
        return Look(f"{persona.name} ({numbered(cluster).lower()})" if merged else persona.name, persona.colour)

    return {cluster: look(cluster) for cluster in groups_of(workspace, run)["cluster"]}


def start(
    workspace: Workspace, label: str, step: Callable[..., AnyResult], arguments: dict[str, Any], opens: str = "run"
) -> None:
    """Run a step in a worker that is ended if it runs away, and show its result when it comes."""
    if opens == "run":
        state.put({"view": RESULT_VIEW})
    with messages():
        work.start(workspace, TOPIC, label, step, arguments, opens, seconds=2 * LONGEST_SECONDS)
