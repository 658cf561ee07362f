"""The thresholds of the Sessions page."""

from typing import Any

import streamlit as st

from egm_core.currency import localised
from egm_core.sessions.settings import THRESHOLDS, WEAK_RULES
from egm_core.ui import held
from egm_core.ui.widgets import parameter_input

IDLE_STEPS = (30, 45, 60, 75, 90, 105, 120, 150, 180, 210, 240, 300, 360, 450, 600, 900, 1200, 1800, 3600)
CREDIT_STEPS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 10, 20)


def settings(start: dict[str, Any], cash: bool, size: int) -> dict[str, Any]:
    """Every session setting, from controls that begin at `start`, and go back to it when it changes.

    `size` is the currency's.
    """
    chosen, credits = {}, [round(step * size, 2) for step in CREDIT_STEPS]
    sliders = zip(THRESHOLDS, (IDLE_STEPS, credits), st.columns(2, gap="large"), strict=True)
    for parameter, steps, column in sliders:
        chosen[parameter.name] = held.one(
            localised(parameter.label), parameter.name, sorted({*map(float, steps), start[parameter.name]}),
            start[parameter.name], "select_slider", format_func="{:g}".format, help=parameter.help, on=column,
            about=start, disabled=parameter.name == "min_credit" and not cash,
        )  # fmt: skip
    with st.expander("Weak-session rules"):
        for parameters in WEAK_RULES.values():
            for parameter, column in zip(parameters, st.columns(3, vertical_alignment="center"), strict=False):
                with column:
                    chosen[parameter.name] = parameter_input(parameter, value=start[parameter.name], about=start)
    return chosen
