"""Inputs that pages share."""

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

from egm_core.currency import localised
from egm_core.parameters import Parameter
from egm_core.sessions.features import FEATURES


def view(names: Sequence[str], key: str = "view") -> str:
    """Choose one of a page's views. Unlike with tabs, only that view runs, and a link reopens it."""
    chosen = st.segmented_control(
        "View",
        names,
        default=names[0],
        required=True,
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
    return chosen or names[0]


def feature_picker(label: str, names: Sequence[str], default: str, key: str) -> str:
    return st.selectbox(
        label, names, names.index(default) if default in names else 0, lambda name: FEATURES[name].title,
        key=key, bind="query-params",
    )  # fmt: skip


def parameter_input(parameter: Parameter, key: str, value: Any = None) -> Any:
    """The widget for one declared parameter, starting at `value` or else its default."""
    value = parameter.default if value is None else value
    shared: dict[str, Any] = {"key": f"{key}-{parameter.name}", "help": parameter.help}
    if parameter.choices is not None:
        names = list(parameter.choices)
        index = None if value is None else names.index(value)
        return st.selectbox(
            localised(parameter.label), names, index, parameter.choices.__getitem__, placeholder="Automatic", **shared
        )
    if parameter.kind is bool:
        return st.checkbox(localised(parameter.label), bool(value), **shared)
    if parameter.kind is str:
        return st.text_input(localised(parameter.label), value, **shared) or None
    low, high, start = (None if v is None else parameter.kind(v) for v in (parameter.minimum, parameter.maximum, value))
    number = {"step": 1} if parameter.kind is int else {"step": 0.01, "format": "%g"}
    return st.number_input(localised(parameter.label), low, high, start, placeholder="Automatic", **number, **shared)


def parameter_inputs(
    parameters: Iterable[Parameter], key: str, values: dict[str, Any] | None = None, columns: int = 3
) -> dict[str, Any]:
    """Widgets for declared parameters, in rows of `columns`."""
    chosen = {}
    for position, parameter in enumerate(parameters):
        if position % columns == 0:
            row = st.columns(columns, vertical_alignment="bottom")
        with row[position % columns]:
            chosen[parameter.name] = parameter_input(parameter, key, (values or {}).get(parameter.name))
    return chosen
