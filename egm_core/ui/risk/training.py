"""The forms that take screen results: to train a risk model, and to revalidate one."""

from datetime import date
from pathlib import Path
from typing import Any

import streamlit as st

from egm_core.results.risk import RiskModel, sources
from egm_core.risk import player_table, screens
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS, PREVALENCE, SAMPLING, SOURCE
from egm_core.steps.risk_inputs import SCREEN_ANSWERS, screens_header
from egm_core.steps.risk_scoring import train_and_score
from egm_core.steps.risk_training import revalidate
from egm_core.store.workspace import Workspace
from egm_core.ui import held, widgets, work
from egm_core.ui.risk.inputs import TOPIC, asking, header, reading_inputs, show_notes, upload

FROM_PLAY, FROM_TABLE = "Screens and the workspace's play", "A ready table of players"


def show(workspace: Workspace, model: RiskModel | None, busy: bool) -> None:
    if model is None:
        st.write("A risk model learns from players who have answered a screen such as the PGSI.")
    else:
        st.write(f"Risk model {model.id} is in use: see Summary. Training makes a new one, and scores the players.")
        show_notes(model)
    found = sources(workspace)
    usual = FROM_PLAY if found else FROM_TABLE
    from_table = held.one("Train on", "on", [FROM_PLAY, FROM_TABLE], usual, "radio", horizontal=True) == FROM_TABLE
    if not from_table and not found:
        st.info("There is no carded play yet. Add it under Data.")
        return
    path = _upload(workspace, from_table, "train")
    with asking(workspace, path) as answers:
        arguments = _screen_inputs(workspace, path, from_table, answers, "train")
        main = [setting for setting in MODEL_SETTINGS if setting.name in ("min_sessions", "cutoff", "confidence")]
        settings: dict[str, Any] = widgets.parameter_inputs(main, "train")
        with st.expander("More settings"):
            others = [setting for setting in MODEL_SETTINGS if setting not in (*main, SAMPLING, PREVALENCE)]
            if not from_table:
                others += [*MARKER_SETTINGS, *[SOURCE] * (len(found) > 1)]
            settings |= widgets.parameter_inputs(others, "train")
            if from_table and path:
                help = "Ids, demographics and columns that give the label away stay out unless named here."
                columns, tie = header(path, answers), dict[str, Any](link=False, about=path)
                settings["include"] = held.several("Columns to use all the same", "include", columns, help=help, **tie)
                settings["exclude"] = held.several("Columns to leave out", "exclude", columns, **tie)
        if held.button("Train and score", type="primary", disabled=busy or not arguments) and arguments:
            work.start(workspace, TOPIC, "Training a risk model", train_and_score, arguments | settings)


def show_revalidation(workspace: Workspace, model: RiskModel, busy: bool) -> None:
    st.subheader("Revalidate on new screens", anchor=False)
    st.caption("The model is judged as it stands. Players that it was trained on do not count.")
    from_table = model.params["source"] == "table"
    path = _upload(workspace, from_table, "revalidate")
    with asking(workspace, path) as answers:
        arguments = _screen_inputs(workspace, path, from_table, answers, "revalidate")
        if held.button("Revalidate", disabled=busy or not arguments) and arguments:
            work.start(workspace, TOPIC, "Revalidating", revalidate, arguments | {"model": model.id})


def _upload(workspace: Workspace, from_table: bool, key: str) -> Path | None:
    if from_table:
        help = "One row a player, with columns of numbers and a column for the screen's result."
        return upload(workspace, "Table of players", f"{key}-table", help)
    help = "One row a screen: player_id, screen_date, and pgsi_1 to pgsi_9, a pgsi_total or a label."
    return upload(workspace, "Screen results", f"{key}-screens", help)


def _screen_inputs(
    workspace: Workspace, path: Path | None, from_table: bool, answers: dict[str, str], key: str
) -> dict[str, Any] | None:
    """The arguments that name screen results and say how they were drawn. None until they are complete."""
    if path is None:
        return None
    tie: dict[str, Any] = {"link": False, "about": path}  # what was said of one file does not hold for the next
    label = None
    if from_table:
        label = held.maybe("Column with the screen's result", f"{key}-label", header(path, answers), **tie)
        arguments = {"table": path, "label": label} | reading_inputs(path, player_table.FIELDS, answers)
    else:
        arguments = {"screens": path} | reading_inputs(path, screens.FIELDS, answers)
    if screens_header(header(path, answers), label) in workspace.saved(SCREEN_ANSWERS):
        help = "Questions about a file with these columns have been answered before, and those answers are used."
        if held.tick("Ask again how to read it", f"{key}-again", help=help, **tie):
            arguments["answers"] = answers | {"saved": "forget"}
    first, second, third = st.columns(3, vertical_alignment="bottom")
    arguments["sampling"] = held.maybe(
        SAMPLING.label, f"{key}-sampling", SAMPLING.choices or {}, none="As the file says", help=SAMPLING.help,
        on=first, **tie,
    )  # fmt: skip
    arguments["prevalence"] = held.number(
        "Prevalence, if self-selected", f"{key}-prevalence", None, PREVALENCE.minimum, PREVALENCE.maximum, 0.01,
        format="%g", help=PREVALENCE.help, placeholder="Such as 0.1", on=second, **tie,
    )  # fmt: skip
    span = date(2000, 1, 1), date.today()
    day = held.days("Screen date, if the file has none", f"{key}-date", None, *span, on=third, **tie)
    return None if from_table and not arguments["label"] else arguments | {"screen_date": day and day.isoformat()}
