"""Uploading a table, and saying which column is which."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from egm_core.risk import player_table, screens
from egm_core.risk.settings import DATE_ORDER, PREVALENCE, SAMPLING
from egm_core.store.workspace import Workspace
from egm_core.tables import columns
from egm_core.tables.reading import read_table
from egm_core.ui import uploads, widgets

# fmt: off
LABELS = {
    "player_id": "Player or card", "date": "Screen date", "total": "PGSI total", "label": "Yes/no result",
    "venue_id": "Venue", "machine_id": "Machine or table", "game_id": "Game", "wagered": "Total staked",
    "won": "Total won", "cash_ins": "Number of cash-ins", "spend": "Spending",
}
# fmt: on


def upload(workspace: Workspace, label: str, key: str, help: str) -> Path | None:
    uploaded = st.file_uploader(label, key=key, help=help)
    return uploads.keep(workspace, uploaded) if uploaded else None


@st.cache_data(max_entries=4, show_spinner="Reading the file")
def header(path: str | Path) -> pd.DataFrame:
    return read_table(path).frame.head(0)


def reading_inputs(path: Path, fields: Mapping[str, Iterable[str]], key: str) -> dict[str, Any]:
    """The arguments `mapping` and `date_order`. Columns with usual names are matched already."""
    empty = header(path)
    found, names, mapping = columns.match(empty, fields, {}), list(empty), {}
    with st.expander("Columns", expanded="player_id" not in found):
        with st.container(horizontal=True):
            for field in fields:
                label = LABELS.get(field, field.replace("_", " ").capitalize())
                index = names.index(found[field]) if field in found else None
                chosen = st.selectbox(label, names, index, placeholder="None", key=f"{key}-{path}-{field}", width=200)
                if chosen not in (None, found.get(field)):
                    mapping[field] = chosen
        return {"mapping": mapping, "date_order": widgets.parameter_input(DATE_ORDER, key)}


def screen_inputs(workspace: Workspace, from_table: bool, key: str) -> dict[str, Any] | None:
    """The arguments that name screen results and say how they were drawn. None until they are complete."""
    arguments: dict[str, Any]
    if from_table:
        help = "One row a player, with columns of numbers and a column for the screen's result."
        if not (path := upload(workspace, "Table of players", f"{key}-table", help)):
            return None
        label = st.selectbox("Column with the screen's result", list(header(path)), None, key=f"{key}-label")
        arguments = {"table": str(path), "label": label} | reading_inputs(path, player_table.FIELDS, key)
    else:
        help = "One row a screen: player_id, screen_date, and pgsi_1 to pgsi_9, a pgsi_total or a yes/no label."
        if not (path := upload(workspace, "Screen results", f"{key}-screens", help)):
            return None
        arguments = {"screens": str(path)} | reading_inputs(path, screens.FIELDS, key)
    first, second, third = st.columns(3, vertical_alignment="bottom")
    choices = SAMPLING.choices or {}
    arguments["sampling"] = first.selectbox(
        SAMPLING.label, list(choices), None, choices.__getitem__, f"{key}-sampling", SAMPLING.help,
        placeholder="As the file says",
    )  # fmt: skip
    arguments["prevalence"] = second.number_input(
        "Prevalence, if self-selected", PREVALENCE.minimum, PREVALENCE.maximum, None, 0.01, "%g", f"{key}-prevalence",
        PREVALENCE.help, placeholder="Such as 0.1",
    )  # fmt: skip
    day = third.date_input("Screen date, if the file has none", None, "2000-01-01", "today", key=f"{key}-date")
    return None if from_table and not arguments["label"] else arguments | {"screen_date": day and day.isoformat()}
