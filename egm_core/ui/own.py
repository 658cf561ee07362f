"""The views of the Your data page."""

from collections.abc import Callable, Mapping

import pandas as pd
import streamlit as st

from egm_core.results.attached import KEYS, SHARED_TOPIC, own_columns
from egm_core.results.formulas import TOPIC, formulas_of
from egm_core.steps import attach, features, subsets
from egm_core.store.expressions import FUNCTIONS
from egm_core.store.workspace import Workspace
from egm_core.tables.reading import read_table
from egm_core.ui import forms, held, questions, show, state, uploads
from egm_core.ui.page import link, messages
from egm_core.ui.text import plain


def tables(workspace: Workspace) -> None:
    st.write("Attach your own columns, such as a venue's region. They become filters and breakdowns.")
    of = held.one("A row for each", "of", {things: things[:-1].capitalize() for things in KEYS}, kind="pills")
    if uploaded := st.file_uploader(f"A table with a column {plain(KEYS[of])}: CSV, Excel or Parquet"):
        path = uploads.keep(workspace, uploaded)
        with messages(), questions.asking("attach", path) as answers:
            head = state.keep("head", lambda: read_table(path, answers=answers).frame.head(), (path, answers))
            st.dataframe(head, hide_index=True, placeholder="–")
            key = held.maybe("Column of ids", "key", list(head), none="Find it by its name", link=False, about=path)
            columns = held.several(
                "Columns to attach", "columns", list(head), placeholder="All the others", link=False, about=path
            )
            if held.button("Attach", type="primary"):
                done = attach.attach(workspace, of, path, key=key, columns=columns, answers=answers)
                st.success(plain(attach.describe(done)))
                for note in done["notes"]:
                    st.info(plain(note))
    _sharing(workspace)
    rows = {
        one.name: (one.of.capitalize(), "Text" if one.type == "VARCHAR" else "Numbers")
        for one in own_columns(workspace).values()
    }
    _listed(rows, ["Column", "From", "Holds"], lambda name: attach.detach(workspace, name))


def _sharing(workspace: Workspace) -> None:
    shared = workspace.saved(SHARED_TOPIC)
    for name in (one.name for one in own_columns(workspace).values() if one.of == "venues"):
        st.toggle(
            plain(f"Partners can narrow their page by {name}"), name in shared, f"share-{name}-{name in shared}",
            on_change=attach.share_column, args=(workspace, name, name not in shared),
        )  # fmt: skip


def formulas(workspace: Workspace) -> None:
    st.write("A formula makes a new feature from a session's columns, which the SQL page lists.")
    left, middle, right = st.columns([2, 4, 1])
    name = held.text("Name", "name", placeholder="loss_per_bet", on=left)
    formula = held.text(
        "Formula",
        "formula",
        placeholder="net_loss / bets",
        on=middle,
        help=f"Arithmetic, comparisons, CASE, and: {', '.join(FUNCTIONS)}.",
    )
    unit = held.one("Unit", "unit", list(features.UNITS), on=right, link=False)
    named = forms.Named(workspace, TOPIC)
    if held.button("Save the feature", type="primary"):
        with messages():
            tried = features.add_feature(workspace, name, formula, unit=unit, seen=named.seen)
            named.accept(name)
            st.success(plain(features.describe(name, unit, tried)))
    named.show_clash(name, "Save the feature", lambda stored: stored["text"])
    rows = {name: (formula["text"],) for name, formula in formulas_of(workspace).items()}
    _listed(rows, ["Feature", "Formula"], lambda name: features.remove_feature(workspace, name))


def filters(workspace: Workspace) -> None:
    st.write("Save filters in Explore. Then you can cluster those sessions, find their prototypes or train on them.")
    rows = {name: (condition,) for name, condition in subsets.saved_filters(workspace).items()}
    _listed(rows, ["Filter", "Condition"], lambda name: subsets.remove_filter(workspace, name))


def _listed(rows: Mapping[str, tuple[str, ...]], headers: list[str], remove: Callable[[str], None]) -> None:
    if rows:
        show.sentences(
            pd.DataFrame([(name, *cells) for name, cells in rows.items()], columns=headers), f"{headers[0]}s"
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = held.maybe(f"{headers[0]} to remove", f"remove-{headers[0]}", list(rows), link=False, width=300)
            if held.button("Remove", disabled=chosen is None) and chosen is not None:
                remove(chosen)
                st.rerun()
    link("explore", "Go to Explore")
