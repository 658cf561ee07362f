"""The form that trains a risk model."""

from typing import Any

import streamlit as st

from egm_core.risk import settings as declared
from egm_core.risk.report import Report
from egm_core.steps.risk_inputs import sources
from egm_core.steps.risk_scoring import train_and_score
from egm_core.store.workspace import Workspace
from egm_core.ui import widgets, work
from egm_core.ui.risk import files
from egm_core.ui.risk.status import TOPIC

FROM_PLAY, FROM_TABLE = "Screens and the workspace's play", "A ready table of players"


def show(workspace: Workspace, report: Report | None, busy: bool) -> None:
    if report is None:
        st.write("A risk model learns from players who have answered a screen such as the PGSI.")
    else:
        st.write(
            f"Risk model {report.number} is in use: see Summary. Training makes a new one, and scores the players."
        )
    found = sources(workspace)
    from_table = st.radio("Train on", [FROM_PLAY, FROM_TABLE], 0 if found else 1, horizontal=True) == FROM_TABLE
    if not from_table and not found:
        st.info("There is no carded play yet. Add it under Data.")
        return
    arguments = files.screen_inputs(workspace, from_table, "train")
    main = [setting for setting in declared.MODEL_SETTINGS if setting.name in ("min_sessions", "cutoff", "confidence")]
    settings: dict[str, Any] = widgets.parameter_inputs(main, "train")
    with st.expander("More settings"):
        others = [s for s in declared.MODEL_SETTINGS if s not in (*main, declared.SAMPLING, declared.PREVALENCE)]
        if not from_table:
            others += [*declared.MARKER_SETTINGS, *[declared.SOURCE] * (len(found) > 1)]
        settings |= widgets.parameter_inputs(others, "train")
        if from_table and arguments:
            names = list(files.header(arguments["table"]))
            help = "Ids, demographics and columns that nearly are the label stay out unless named here."
            settings["include"] = st.multiselect("Columns to use all the same", names, help=help)
            settings["exclude"] = st.multiselect("Columns to leave out", names)
    if st.button("Train and score", type="primary", disabled=busy or not arguments) and arguments:
        work.start(workspace, TOPIC, "Training a risk model", train_and_score, arguments | settings)
