"""The form that starts a search for prototypes."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from egm_core.clustering.feature_sets import ORIGINAL, choose_features
from egm_core.parameters import SEED
from egm_core.prototypes.settings import COUNT, METHOD, SCALING
from egm_core.results.formulas import formulas_of
from egm_core.results.personae import current_personae
from egm_core.sessions.features import FEATURES, available
from egm_core.steps.prototypes import Search, TablePreview, find_prototypes, find_table_prototypes, preview_table
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, questions, uploads, widgets, work
from egm_core.ui.page import messages
from egm_core.ui.text import plain

TOPIC = "prototypes"
ALL, PERSONA, TABLE = "All sessions", "One persona", "A table of my own"


def search_form(workspace: Workspace, running: bool) -> None:
    sessions, personae = workspace.latest(kinds.SESSIONS), current_personae(workspace)
    sources = [*([ALL] if sessions else []), *([PERSONA] if sessions and personae else []), TABLE]
    source = held.one("Look among", "among", sources, kind="radio", horizontal=True)
    arguments: dict[str, Any] | None = {}
    step: Callable[..., Search] = find_table_prototypes if source == TABLE else find_prototypes
    if source == TABLE:
        arguments = _table_arguments(workspace)
    elif sessions:
        arguments = {"persona": held.one("Persona", "persona", [p.name for p in personae])} if source == PERSONA else {}
        arguments["where"] = widgets.subset_picker(workspace)
        traits = sessions.summary["traits"]
        usual, _ = choose_features(ORIGINAL, traits, sessions.summary["features"])
        titles = {name: FEATURES[name].title for name in (*available(traits), *formulas_of(workspace))}
        arguments["features"] = held.several("Features", "feature", titles, usual)
    settings = widgets.parameter_inputs([COUNT], columns=2)
    with st.expander("Method and scaling"):
        settings |= widgets.parameter_inputs([METHOD, SCALING, SEED], columns=2)
    if held.button("Find prototypes", type="primary", disabled=running or arguments is None) and arguments is not None:
        work.start(workspace, TOPIC, "Finding prototypes", step, arguments | settings, opens="search")


def _table_arguments(workspace: Workspace) -> dict[str, Any] | None:
    uploaded = st.file_uploader("A table with one row for each record: CSV, Excel or Parquet")
    if uploaded is None:
        return None
    with messages():
        path = uploads.keep(workspace, uploaded)
        with questions.asking(TOPIC, path) as answers:
            preview = _preview(path, answers)
            if len(preview.sheets) > 1 and "sheet" not in answers:
                answers["sheet"] = held.one("Sheet", "sheet", preview.sheets, link=False, about=path)
                preview = _preview(path, answers)
            return _choose_columns(preview, {"table": str(path), "answers": answers})
    return None


def _choose_columns(preview: TablePreview, arguments: dict[str, Any]) -> dict[str, Any] | None:
    numbers, usual = [name for name, numeric in preview.columns.items() if numeric], preview.choice
    numeric = held.several("Numbers", "numeric", numbers, usual.numeric, link=False, about=arguments)
    nominal = held.several(
        "Nominal columns", "nominal", list(preview.columns), usual.nominal, link=False, about=arguments,
        help="Their values are only equal or different. Add any column whose numbers are codes.",
    )  # fmt: skip
    unused = "; ".join(f"{name} ({why})" for name, why in usual.left_out.items() if name not in numeric + nominal)
    if notes := [*preview.notes, *([f"Left out: {unused}."] if unused else [])]:
        st.caption(plain(" ".join(notes)))
    return arguments | {"columns": numeric + nominal, "nominal": nominal} if numeric or nominal else None


_preview = st.cache_data(max_entries=4, show_spinner="Reading the table")(preview_table)
