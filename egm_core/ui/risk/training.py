"""The forms that take screen results: to train a risk model, and to revalidate one."""

from pathlib import Path
from typing import Any

import streamlit as st

from egm_core.results.risk import RiskModel, sources
from egm_core.risk import player_table, screens
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS, PREVALENCE, SAMPLING, SOURCE
from egm_core.steps.risk_scoring import train_and_score
from egm_core.steps.risk_training import revalidate
from egm_core.store.workspace import Workspace
from egm_core.ui import widgets, work
from egm_core.ui.risk.inputs import TOPIC, asking, header, reading_inputs, show_notes, upload

FROM_PLAY, FROM_TABLE = "Screens and the workspace's play", "A ready table of players"


def show(workspace: Workspace, model: RiskModel | None, busy: bool) -> None:
    if model is None:
        st.write("A risk model learns from players who have answered a screen such as the PGSI.")
    else:
        st.write(f"Risk model {model.id} is in use: see Summary. Training makes a new one, and scores the players.")
        show_notes(model)
    found = sources(workspace)
    from_table = st.radio("Train on", [FROM_PLAY, FROM_TABLE], 0 if found else 1, horizontal=True) == FROM_TABLE
    if not from_table and not found:
        st.info("There is no carded play yet. Add it under Data.")
        return
    path = _upload(workspace, from_table, "train")
    with asking(workspace, path) as answers:
        arguments = _screen_inputs(path, from_table, answers, "train")
        main = [setting for setting in MODEL_SETTINGS if setting.name in ("min_sessions", "cutoff", "confidence")]
        settings: dict[str, Any] = widgets.parameter_inputs(main, "train")
        with st.expander("More settings"):
            others = [setting for setting in MODEL_SETTINGS if setting not in (*main, SAMPLING, PREVALENCE)]
            if not from_table:
                others += [*MARKER_SETTINGS, *[SOURCE] * (len(found) > 1)]
            settings |= widgets.parameter_inputs(others, "train")
            if from_table and path:
                help = "Ids, demographics and columns that give the label away stay out unless named here."
                settings["include"] = st.multiselect("Columns to use all the same", header(path, answers), help=help)
                settings["exclude"] = st.multiselect("Columns to leave out", header(path, answers))
        if st.button("Train and score", type="primary", disabled=busy or not arguments) and arguments:
            work.start(workspace, TOPIC, "Training a risk model", train_and_score, arguments | settings)


def show_revalidation(workspace: Workspace, model: RiskModel, busy: bool) -> None:
    st.subheader("Revalidate on new screens", anchor=False)
    st.caption("The model is judged as it stands. Players that it was trained on do not count.")
    from_table = model.params["source"] == "table"
    path = _upload(workspace, from_table, "revalidate")
    with asking(workspace, path) as answers:
        arguments = _screen_inputs(path, from_table, answers, "revalidate")
        if st.button("Revalidate", disabled=busy or not arguments) and arguments:
            work.start(workspace, TOPIC, "Revalidating", revalidate, arguments | {"model": model.id})


def _upload(workspace: Workspace, from_table: bool, key: str) -> Path | None:
    if from_table:
        help = "One row a player, with columns of numbers and a column for the screen's result."
        return upload(workspace, "Table of players", f"{key}-table", help)
    help = "One row a screen: player_id, screen_date, and pgsi_1 to pgsi_9, a pgsi_total or a label."
    return upload(workspace, "Screen results", f"{key}-screens", help)


def _screen_inputs(path: Path | None, from_table: bool, answers: dict[str, str], key: str) -> dict[str, Any] | None:
    """The arguments that name screen results and say how they were drawn. None until they are complete."""
    if path is None:
        return None
    if from_table:
        label = st.selectbox("Column with the screen's result", header(path, answers), None, key=f"{key}-label")
        arguments = {"table": path, "label": label} | reading_inputs(path, player_table.FIELDS, answers)
    else:
        arguments = {"screens": path} | reading_inputs(path, screens.FIELDS, answers)
    first, second, third = st.columns(3, vertical_alignment="bottom")
    choices = SAMPLING.choices or {}
    arguments["sampling"] = first.selectbox(
        SAMPLING.label, list(choices), None, choices.__getitem__, f"{key}-sampling", SAMPLING.help,
        placeholder="As the file says",
    )  # fmt: skip
    arguments["prevalence"] = second.number_input(
        "Prevalence, if self-selected", PREVALENCE.minimum, PREVALENCE.maximum, None, 0.01, "%g", f"{key}-prevalence",
        PREVALENCE.help, placeholder="Such as 0.1",
    )  # fmt: skip
    day = third.date_input("Screen date, if the file has none", None, "2000-01-01", "today", key=f"{key}-date")
    return None if from_table and not arguments["label"] else arguments | {"screen_date": day and day.isoformat()}
