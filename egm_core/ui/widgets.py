"""Inputs that pages share."""

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egm_core.currency import localised
from egm_core.parameters import Parameter
from egm_core.sessions.features import FEATURES
from egm_core.steps.subsets import saved_filters
from egm_core.store.workspace import Workspace
from egm_core.ui import held, state, work


def view(names: Sequence[str]) -> str:
    """Choose one of a page's views. Unlike with tabs, only that view runs, and a link reopens it."""
    first = state.keep("first view", lambda: names[0], state.here().visit)  # a view that comes later does not take over
    place = st.container(key="view", width="content")
    return held.one("View", "view", names, first, "segmented_control", on=place, label_visibility="collapsed")


def result_picker(
    workspace: Workspace, label: str, name: str, titles: dict[int, str], default: int | None = None, **options: Any
) -> int:
    """The number of the result to show: the first of `titles`, until a link, the user or a job chooses another.

    Coming back from the menu forgets the choice, so that nobody takes an old result for the newest.
    """
    work.open_when_done(workspace, name)
    return held.one(label, name, titles, default, about=state.here().visit, **options)


def popover(label: str, disabled: bool, about: object = None, **options: Any) -> DeltaGenerator:
    """A popover that closes when it is disabled or what it is `about` changes, as by the work that it started."""
    key = f"popover-{label}-{disabled}-{about}"
    return st.container(key=key, width="content").popover(label, disabled=disabled, key=f"{key}-box", **options)


def subset_picker(workspace: Workspace) -> str | None:
    """A step's `where`: the condition that a link brought, or a saved filter."""
    choices = list(dict.fromkeys(filter(None, [state.get("where"), *saved_filters(workspace)])))
    return held.maybe("Only sessions that pass", "where", choices, none="All kept sessions") if choices else None


def feature_picker(label: str, names: Sequence[str], default: str, name: str) -> str:
    return held.one(label, name, {one: FEATURES[one].title for one in names}, default)


def parameter_input(parameter: Parameter, prefix: str = "", value: Any = None, **options: Any) -> Any:
    """The widget for one declared parameter, starting at `value` or else its default."""
    value, label = parameter.default if value is None else value, localised(parameter.label)
    name, options = f"{prefix}-{parameter.name}".lstrip("-"), {"help": parameter.help, **options}
    if parameter.choices is not None and value is None:
        return held.maybe(label, name, parameter.choices, none="Automatic", **options)
    if parameter.choices is not None:
        return held.one(label, name, parameter.choices, value, **options)
    if parameter.kind is bool:
        return held.tick(label, name, bool(value), **options)
    if parameter.kind is str:
        return held.text(label, name, value or "", **options) or None
    low, high, start = (None if v is None else parameter.kind(v) for v in (parameter.minimum, parameter.maximum, value))
    options |= {"step": 1} if parameter.kind is int else {"step": 0.01, "format": "%g"}
    return held.number(label, name, start, low, high, placeholder="Automatic", **options)


def parameter_inputs(
    parameters: Iterable[Parameter], prefix: str = "", values: dict[str, Any] | None = None, columns: int = 3
) -> dict[str, Any]:
    """Widgets for declared parameters, in rows of `columns`."""
    chosen = {}
    for position, parameter in enumerate(parameters):
        if position % columns == 0:
            row = st.columns(columns, vertical_alignment="bottom")
        with row[position % columns]:
            chosen[parameter.name] = parameter_input(parameter, prefix, (values or {}).get(parameter.name))
    return chosen
