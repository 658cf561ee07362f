"""The form that starts a search for prototypes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from egm_core.clustering.feature_sets import choose_features
from egm_core.parameters import SEED
from egm_core.prototypes.settings import COUNT, METHOD, SCALING
from egm_core.sessions.features import FEATURES, available
from egm_core.steps.personae import current_personae
from egm_core.steps.prototypes import find_prototypes, find_table_prototypes
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables.choosing import Choice, choose_columns
from egm_core.tables.column_types import holds_numbers
from egm_core.tables.reading import read_table
from egm_core.ui import uploads, widgets, work
from egm_core.ui.page import messages
from egm_core.ui.text import plain

TOPIC = "prototypes"
ALL, PERSONA, TABLE = "All sessions", "One persona", "A table of my own"


def search_form(workspace: Workspace, running: bool) -> None:
    sessions, personae = workspace.latest(kinds.SESSIONS), current_personae(workspace)
    sources = [*([ALL] if sessions else []), *([PERSONA] if sessions and personae else []), TABLE]
    source = st.radio("Look among", sources, horizontal=True)
    arguments: dict[str, Any] | None = {}
    step: Callable[..., AnyResult] = find_table_prototypes if source == TABLE else find_prototypes
    if source == TABLE:
        arguments = _table_arguments(workspace)
    elif sessions:
        arguments = {"persona": st.selectbox("Persona", [p.name for p in personae])} if source == PERSONA else {}
        traits = sessions.summary["traits"]
        arguments["features"] = st.multiselect(
            "Features", available(traits), choose_features(None, traits)[0], lambda name: FEATURES[name].title
        )
    settings = widgets.parameter_inputs([COUNT], TOPIC, columns=2)
    with st.expander("Method and scaling"):
        settings |= widgets.parameter_inputs([METHOD, SCALING, SEED], TOPIC, columns=2)
    if st.button("Find prototypes", type="primary", disabled=running or arguments is None) and arguments is not None:
        st.session_state["prototypes-show-latest"] = True
        work.start(workspace, TOPIC, "Finding prototypes", step, arguments | settings)


def _table_arguments(workspace: Workspace) -> dict[str, Any] | None:
    uploaded = st.file_uploader("A table with one row for each record: CSV, Excel or Parquet")
    if uploaded is None:
        return None
    with messages():
        path = uploads.keep(workspace, uploaded)
        names, numbers, found = _columns(path)
        key = uploaded.file_id
        numeric = st.multiselect("Numbers", numbers, found.numeric, key=f"numeric-{key}")
        nominal = st.multiselect(
            "Nominal columns", names, found.nominal, key=f"nominal-{key}",
            help="Their values are only equal or different. Add any column whose numbers are codes.",
        )  # fmt: skip
        if unused := [f"{name} ({why})" for name, why in found.left_out.items() if name not in numeric + nominal]:
            st.caption(plain(f"Left out: {'; '.join(unused)}."))
        return {"table": str(path), "columns": numeric + nominal, "nominal": nominal} if numeric or nominal else None
    return None


@st.cache_data(max_entries=4, show_spinner="Reading the table")
def _columns(path: Path) -> tuple[list[str], list[str], Choice]:
    """Every column, those that could be used as numbers, and the choice that the command would make."""
    table = read_table(path).frame
    return (
        list(table.columns),
        [name for name in table.columns if holds_numbers(table[name])],
        choose_columns(table, nominal=()),
    )
