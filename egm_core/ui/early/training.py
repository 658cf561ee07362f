"""The form that starts training, and its live loss curve."""

from typing import Any

import streamlit as st

from egm_core.charts.early import loss_curve
from egm_core.early.models import CLASSIC, COUNT, COUNTS, MODELS, SETTINGS, check_counts, label
from egm_core.errors import UserError
from egm_core.steps.train import train
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, widgets, work
from egm_core.ui.page import messages

TOPIC = "classifiers"


def form(workspace: Workspace, running: bool) -> None:
    explanations = "\n".join(f"- **{model.label}**: {model.explanation}" for model in MODELS.values())
    models = held.several(
        "Models", "models", list(MODELS), CLASSIC, "pills", selection_mode="multi", format_func=label, help=explanations
    )
    typed = held.text(
        "Transaction counts", "counts", ", ".join(map(str, COUNTS)), link=True, width=360,
        help=f"Each model answers from this many first transactions, from {COUNT.minimum} to {COUNT.maximum}.",
    )  # fmt: skip
    where = widgets.subset_picker(workspace)
    with st.expander("Test on the latest weeks, and other settings"):
        settings = widgets.parameter_inputs(SETTINGS, "train", columns=2)
    if not all(MODELS[name].classic for name in models):
        st.caption("A network takes minutes. You can leave this page meanwhile.")
    if held.button("Train classifiers", type="primary", disabled=running or not models):
        with messages():
            arguments = {"models": models, "transactions": _counts(typed), "where": where, **settings}
            work.start(workspace, TOPIC, "Training classifiers", train, arguments, opens="run")


def draw_loss(details: dict[str, Any]) -> None:
    if details.get("loss"):
        st.caption(f"{label(details['model'])}: the round with the lowest validation loss is kept.")
        show.chart(loss_curve(details["loss"]), "live-loss")


def _counts(typed: str) -> list[int]:
    words = typed.replace(",", " ").replace(";", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise UserError("Write the transaction counts as whole numbers, such as: 20, 40, 60, 80")
    return check_counts(map(int, words))
