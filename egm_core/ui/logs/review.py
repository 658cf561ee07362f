"""Uploaded files before they are imported: as they are, how they are matched, and as they will be read."""

import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from egm_core import wording
from egm_core.errors import Question, UserError
from egm_core.logs import names, opening, preview
from egm_core.logs.files.cells import Cells, Table
from egm_core.logs.mapping import Mapping
from egm_core.logs.schema import LogReader
from egm_core.results.attached import kept_headers
from egm_core.steps.ingest import saved_mappings
from egm_core.store.workspace import Workspace
from egm_core.ui import held
from egm_core.ui.logs import mapping_form
from egm_core.ui.logs.mapping_form import Draft
from egm_core.ui.text import plain

_MONEY = [names.FIELDS[name].label for name in names.MONEY]


def review(workspace: Workspace, paths: list[Path], drafts: dict[str, Draft]) -> dict[str, dict[str, Any]] | None:
    """Draw each kind of file. Returns the mappings by header, or None while a question is open."""
    found, saved, zone = _open(tuple(paths)), saved_mappings(workspace), workspace.time_zone
    ready = True
    for name in found.skipped:
        st.caption(plain(f"{name} will be passed over: it has no time and amount."))
    for header, tables in found.by_header().items():
        known = saved.get(header, Mapping())
        if header not in drafts or drafts[header].saved != known:
            drafts[header] = Draft(uuid.uuid4().hex, known, known)
        with st.container(border=True):
            ready &= _review_tables(drafts[header], tables, zone)
    for log in found.logs:
        if not isinstance(log, Table):
            with st.container(border=True):
                st.subheader(plain(log.name), anchor=False)
                st.caption("SAS events need no matching. A game's win is a row of its own here, and is added to it.")
                trial = _try(lambda log=log: log, repr(log.source), zone)  # type: ignore[misc]
                ready &= isinstance(trial, Question) or _show(trial)  # the import asks, if no answer is saved
    return {header: drafts[header].mapping.to_json() for header in found.by_header()} if ready else None


def columns_to_keep(workspace: Workspace, paths: list[Path], mappings: dict[str, dict[str, Any]]) -> list[str]:
    """Offer the columns that no field reads."""
    kept, unread = {names.simplify(header) for header in kept_headers(workspace).values()}, []
    for header, tables in _open(tuple(paths)).by_header().items():
        mapping = Mapping.from_json(mappings[header])
        unread += _unread(tables, mapping, repr((paths, header, mapping)), workspace.time_zone)
    offered = [name for name in dict.fromkeys(unread) if names.simplify(name) not in kept]
    about = "They become columns of the sessions, from these logs and from later ones."
    return held.several("Also keep", "keep", offered, link=False, help=about, about=paths) if offered else []


@st.cache_resource(max_entries=32, ttl=3600, show_spinner=False)
def _unread(_tables: list[Table], _mapping: Mapping, identity: str, zone: str) -> list[str]:
    return _first_log(_tables, _mapping, zone).details.get("unread", [])


def _review_tables(draft: Draft, tables: list[Table], zone: str) -> bool:
    more = f" and {wording.count(len(tables) - 1, 'other')} with the same columns" if len(tables) > 1 else ""
    st.subheader(plain(tables[0].name + more), anchor=False)
    identity, mapping = repr([(table.source, table.name) for table in tables]), draft.mapping
    sample = _sample(tables[0], identity, mapping.encoding)
    st.dataframe(preview.as_written(sample), hide_index=True, placeholder="")
    st.markdown("**Which column is which?**")
    st.caption("Filled in from the mapping saved for this header." if draft.saved != Mapping() else "")
    mapping_form.column_inputs(draft, sample)
    # Each part has a place of its own, so that one which comes or goes does not redraw the boxes below it.
    problem, events, settings, answers = (st.container() for _ in range(4))
    with events:
        mapping_form.event_inputs(draft, sample)
    with settings:
        mapping_form.setting_inputs(draft, zone)
    with answers:
        mapping_form.answer_list(draft)
    trial = _try(partial(_first_log, tables, mapping, zone), identity + repr(mapping), mapping.time_zone or zone)
    if isinstance(trial, Question) and trial.choices:
        with problem:
            mapping_form.ask(draft, trial)
        return False
    with problem if isinstance(trial, UserError) else st.container():
        return _show(trial)


def _show(trial: preview.Preview | UserError) -> bool:
    """Returns whether the file can be imported."""
    if isinstance(trial, UserError):
        st.warning(plain(trial.text), icon=":material/help:") if isinstance(trial, Question) else st.error(
            plain(trial.text)
        )
        return False
    for note in trial.notes:
        st.info(plain(note))
    st.markdown("**As it will be read**")
    formats = {label: st.column_config.NumberColumn(format="%.2f") for label in _MONEY}
    st.dataframe(trial.rows, hide_index=True, placeholder="", column_config=formats)
    if len(trial.rejects):
        rows = wording.count(trial.read, "row")
        st.warning(f"{len(trial.rejects):,} of the first {rows} cannot be read, and will be set aside.")
        st.dataframe(trial.rejects.head(preview.ROWS).rename(columns=str.capitalize), hide_index=True)
    return True


def _first_log(tables: list[Table], mapping: Mapping, zone: str) -> LogReader:
    return opening.open_group(tables, Mapping.from_json(mapping.to_json()), zone)[0]


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Opening the files")
def _open(paths: tuple[Path, ...]) -> opening.Found:
    return opening.find_logs(paths, lambda header: Mapping())


@st.cache_resource(max_entries=8, ttl=3600, show_spinner=False)
def _sample(_table: Table, identity: str, encoding: str | None) -> Cells:
    try:
        return opening.in_encoding(_table, Mapping.from_json({"encoding": encoding})).sample()
    except UserError:  # the trial reading shows it, below the box that mends it
        return _table.sample()


@st.cache_resource(max_entries=32, ttl=3600, show_spinner="Reading the first rows")
def _try(_log: Callable[[], LogReader], identity: str, zone: str) -> preview.Preview | UserError:
    try:
        return preview.as_read(_log(), zone)
    except UserError as error:
        return error.with_traceback(None)
