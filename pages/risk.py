"""Markers of harm, and a risk model held to the nine specifications."""

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.results.risk import latest_scores, load_report, made_with, sources
from egm_core.store import kinds
from egm_core.ui import widgets, work
from egm_core.ui.page import mark, page
from egm_core.ui.risk import inputs, markers, report, scoring, training

with page("risk", "Who might be at risk of gambling harm?") as workspace:
    model, play = workspace.latest(kinds.RISK_MODEL), sources(workspace)
    job = jobs.latest(workspace, inputs.TOPIC)
    notices, progress, busy = st.container(), st.container(), job is not None and job.status == "running"
    if model:
        view = widgets.view(["Summary", "Specifications", "Players", "Markers", "Train", "Data"])
    else:
        view = widgets.view(["Markers", "Train", "Data"] if play else ["Data", "Train"])

    if view == "Data":
        inputs.show(workspace, busy)
    elif view == "Markers":
        markers.show(workspace, model is not None, busy)
    elif model is None:
        mark(*play.values())
        training.show(workspace, None, busy)
    else:
        known, scores = load_report(workspace, model), latest_scores(workspace, model)
        mark(model, scores, *(() if view == "Players" else made_with(workspace, model, kinds.RISK_VALIDATION)))
        with notices:
            report.show_warnings(known)
        if view == "Train":
            training.show(workspace, model, busy)
        elif view == "Summary":
            report.show_summary(known)
        elif view == "Specifications":
            report.show_specification(workspace, model, known, busy)
        else:
            scoring.show(workspace, known, scores, busy)

    with progress:  # last, since a view shows the question that stopped a job beside its file
        if work.watch(workspace, inputs.TOPIC) != busy:
            st.rerun()
