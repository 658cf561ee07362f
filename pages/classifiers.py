"""Train classifiers on sessions' first transactions, and compare them."""

import streamlit as st

from egm_core.early import findings
from egm_core.store import kinds
from egm_core.ui import state, widgets, work
from egm_core.ui.early import accuracy, training
from egm_core.ui.early.deciding import deciding
from egm_core.ui.early.reliance import reliance
from egm_core.ui.early.run import pick_run
from egm_core.ui.page import log_or_stop, nothing_yet, page
from egm_core.ui.text import plain

VIEWS = {
    "Accuracy": accuracy.overall,
    "By persona": accuracy.by_persona,
    "Deciding when": deciding,
    "What it relies on": reliance,
    "Size and time": accuracy.cost,
}

with page("classifiers", "How early can a persona be recognised?") as workspace:
    running = work.watch(workspace, training.TOPIC, training.draw_loss)
    if workspace.latest(kinds.CLASSIFIERS) is None:
        log_or_stop(workspace)
        if workspace.latest(kinds.CLUSTERING) is None:
            nothing_yet("Classifiers learn personae, and there are none yet. Cluster the sessions first.", "cluster")
        st.markdown(
            "Train models to name a session's persona from its first transactions, while the person still plays."
        )
        training.form(workspace, running)
        st.stop()

    with st.expander("Train other models", expanded=bool(state.get("where"))):
        training.form(workspace, running)
    run = pick_run(workspace)
    if run.summary["reason"]:
        st.info(f"No classifier could be trained. {run.summary['reason']}")
        st.stop()

    if where := run.result.params.get("where"):
        st.caption(plain(f"Trained and tested only on sessions where {where}."))
    accuracy.headline(run)
    VIEWS[widgets.view(list(VIEWS))](run)
    st.caption(findings.held_out(run.summary, run.result.params["latest_weeks"]))
