"""What an import did with every row."""

from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.logs.receipt import describe_totals
from egm_core.steps.accounts import ROW_COUNTS, rejects
from egm_core.store.workspace import Workspace
from egm_core.ui import show
from egm_core.ui.page import link
from egm_core.ui.text import plain

_HELPS = {
    "Rejected": "Rows that could not be read. Each is kept with its line and the reason.",
    "Duplicate": "Rows that an earlier import holds too, and replayed events. They count once.",
    "Other records": "Records that are not transactions, such as a door opening. They are not among the rows read.",
}


def show_outcome(workspace: Workspace, counts: dict[str, Any]) -> None:
    files = counts["imports"]
    if counts["rows_accepted"]:
        st.success(plain(f"Imported {files[0]['name'] if len(files) == 1 else wording.count(len(files), 'file')}."))
    else:
        st.info("Nothing was added: the log has all of these transactions already.")
    labels = {key: label for key, label in ROW_COUNTS.items() if key != "rows_ignored" or counts[key]}
    show.figures({label: f"{counts[key]:,}" for key, label in labels.items()}, _HELPS)
    if len(files) > 1:
        frame = pd.DataFrame(files)[["name", *labels]]
        show.table(frame.rename(columns={"name": "File", **labels}), "imported files")
    reasons = [(file["name"], reason, rows) for file in files for reason, rows in file["reasons"].items()]
    if reasons:
        st.dataframe(pd.DataFrame(reasons, columns=["File", "Why rows were rejected", "Rows"]), hide_index=True)
        show.download(lambda: rejects(workspace), "rejected rows", "Download rejected rows")


def show_log(totals: dict[str, Any]) -> None:
    """What the workspace holds now, and where to go next."""
    st.markdown(plain(f"The log has {describe_totals(totals)}."))
    with st.container(horizontal=True):
        link("sessions", "Next: cut it into sessions")
        link("quality", "Check or remove imports")
