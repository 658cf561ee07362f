"""Uploaded files before they are imported: as they are, how they are matched, and as they will be read."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from egm_core import wording
from egm_core.errors import UserError
from egm_core.logs import names, opening
from egm_core.logs.files.cells import Cells, Table, column_text
from egm_core.logs.mapping import Mapping
from egm_core.logs.parsing import unknown_word
from egm_core.logs.reader import open_log
from egm_core.logs.sas.reader import SasLog
from egm_core.logs.schema import EVENTS, LogReader
from egm_core.logs.values.conventions import Question
from egm_core.progress import silent
from egm_core.steps.mappings import saved_mappings
from egm_core.store.workspace import Workspace
from egm_core.ui.logs import mapping_form
from egm_core.ui.text import plain

PREVIEW_ROWS = 6
_MONEY = [names.FIELDS[name].label for name in names.MONEY]


@dataclass(frozen=True)
class Trial:
    """What came of reading the start of a file."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    rejects: pd.DataFrame = field(default_factory=pd.DataFrame)
    accepted: int = 0
    problem: str = ""
    setting: str = ""  # that would solve the problem
    words: tuple[str, ...] = ()  # events that are not understood


def review(workspace: Workspace, paths: list[Path]) -> dict[str, dict[str, Any]] | None:
    """Draw each kind of file. Returns the mappings by header, or None while a question is open."""
    found, samples = _open(tuple(paths))
    saved, mappings, ready = saved_mappings(workspace), {}, True
    for name in found.skipped:
        st.caption(plain(f"{name} will be passed over: it has no time and amount."))
    for header, tables in found.by_header().items():
        with st.container(border=True):
            _title([table.name for table in tables])
            mappings[header], trial = _review_tables(
                workspace, tables, samples[header], saved.get(header), header, paths
            )
            ready &= bool(trial.accepted)
    for log in found.logs:
        if isinstance(log, SasLog):
            with st.container(border=True):
                _title([log.name])
                st.caption(
                    "SAS events need no matching. A game's win is a row of its own here, and is then added to it."
                )
                trial = _try_sas(log, str(log.source), workspace.time_zone)
                _show_problem(trial)
                _show_trial(trial)
                ready &= not trial.problem
    if st.session_state.pop("newly-asked", False):
        st.rerun()  # to bring the box that answers the question into view
    return mappings if ready else None


def _title(files: list[str]) -> None:
    more = f" and {wording.count(len(files) - 1, 'other')} with the same columns" if len(files) > 1 else ""
    st.subheader(plain(files[0] + more), anchor=False)


def _review_tables(
    workspace: Workspace, tables: list[Table], sample: Cells, saved: Mapping | None, header: str, paths: list[Path]
) -> tuple[dict[str, Any], Trial]:
    columns = tables[0].header
    key = f"map-{hashlib.sha256(repr(columns).encode()).hexdigest()[:12]}"
    asked = st.session_state.setdefault(f"{key}-asked", {"settings": {"", "columns", "events"}, "words": []})
    raw = {name: column_text(column.slice(0, PREVIEW_ROWS)).to_pylist() for name, column in sample.columns.items()}
    st.dataframe(pd.DataFrame(raw), hide_index=True, placeholder="")
    st.markdown("**Which column is which?**")
    if saved is not None and saved != Mapping():
        st.caption("Filled in from the mapping saved for this header.")
    saved = saved or Mapping()
    confirmed = st.session_state.get(f"{key}-confirmed", False)
    mapping = replace(saved, columns=mapping_form.column_inputs(columns, sample, saved, key, confirmed))
    question = st.container()
    events = mapping_form.event_inputs(columns, sample, mapping, asked["words"], key)
    settings = mapping_form.setting_inputs(saved, workspace.time_zone, asked["settings"], key)
    chosen = {"columns": mapping.columns, "events": events, **settings}

    trial = _try_tables(tables, (header, *paths), chosen, workspace.time_zone)
    words = [word for word in trial.words if word not in asked["words"]]
    if words or trial.setting not in asked["settings"]:
        asked["settings"].add(trial.setting)
        asked["words"] += words
        st.session_state["newly-asked"] = True
    with question:
        _show_problem(trial)
        if "confirm" in asked["settings"]:
            st.checkbox("The columns above are right", key=f"{key}-confirmed")
    _show_trial(trial)
    return chosen, trial


def _show_problem(trial: Trial) -> None:
    if trial.problem:
        # The boxes stand in for the command's options.
        text = plain(re.sub(r" \(--.*?\)(?=[.,]|$)| Its columns are: .*?\.(?= [“IA]|$)", "", trial.problem))
        st.warning(text, icon=":material/help:") if trial.setting else st.error(text)


def _show_trial(trial: Trial) -> None:
    if len(trial.rows):
        st.markdown("**As it will be read**")
        formats = {label: st.column_config.NumberColumn(format="%.2f") for label in _MONEY}
        st.dataframe(trial.rows, hide_index=True, placeholder="", column_config=formats)
    if len(trial.rejects):
        read = trial.accepted + len(trial.rejects)
        st.warning(
            f"{len(trial.rejects):,} of the first {wording.count(read, 'row')} cannot be read, and will be set aside."
        )
        st.dataframe(trial.rejects.head(PREVIEW_ROWS).rename(columns=str.capitalize), hide_index=True)


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Opening the files")
def _open(paths: tuple[Path, ...]) -> tuple[opening.Found, dict[str, Cells]]:
    found = opening.find_logs(paths, lambda header: Mapping())
    return found, {header: tables[0].sample() for header, tables in found.by_header().items()}


@st.cache_data(max_entries=32, ttl=3600, show_spinner="Reading the first rows")
def _try_tables(_tables: list[Table], identity: tuple, chosen: dict[str, Any], zone: str) -> Trial:
    try:
        mapping = Mapping.from_json(chosen)
        logs = [open_log(one, mapping, zone, _tables) for one in _tables]
        return _read_start(logs[0], mapping.time_zone or zone)
    except Question as question:
        return Trial(problem=str(question), setting=question.setting, words=question.words)
    except UserError as error:
        return Trial(problem=str(error))


@st.cache_data(max_entries=32, ttl=3600, show_spinner="Reading the first events")
def _try_sas(_log: SasLog, identity: str, zone: str) -> Trial:
    try:
        return _read_start(_log, zone)
    except UserError as error:
        return Trial(problem=str(error))


def _read_start(log: LogReader, zone: str) -> Trial:
    # Asking for a second batch runs the closing checks of a file that has only one.
    batches = list(islice(log.batches(silent), 2))
    rows = next((batch.rows for batch in batches if len(batch.rows)), None)
    rejects = pa.concat_tables([batch.rejects for batch in batches]).to_pandas() if batches else pd.DataFrame()
    words = tuple(filter(None, map(unknown_word, rejects["reason"].unique()))) if len(rejects) else ()
    if rows is None:
        return Trial(rejects=rejects, problem=f"No transaction can be read from the start of {log.name}.", words=words)
    first = rows.slice(0, PREVIEW_ROWS).to_pandas()
    first["timestamp"] = first["timestamp"].dt.tz_convert(zone).dt.strftime("%d %b %Y %H:%M:%S %Z")
    first["event"] = [names.MEANINGS[EVENTS[code]] for code in first["event"]]
    shown = {
        field.label: first[name] / 100 if name in names.MONEY else first[name].astype(object)
        for name, field in names.FIELDS.items()
        if name in first and first[name].notna().any()
    }
    return Trial(pd.DataFrame(shown), rejects, sum(len(batch.rows) for batch in batches), words=words)
