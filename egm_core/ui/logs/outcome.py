"""What an import brought, and what it did with every row."""

from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.logs.receipt import describe_totals, receipt
from egm_core.results.ledger import ROW_COUNTS
from egm_core.steps.accounts import rejects
from egm_core.store.workspace import Workspace
from egm_core.ui import show
from egm_core.ui.page import link
from egm_core.ui.text import plain

_RARE = ("Replaced", "Other records")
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
    if notes := counts.get("notes"):
        st.expander("Notes on the import", expanded=len(notes) <= 5).caption(plain("\n".join(notes)))
    labels = {key: label for key, label in ROW_COUNTS.items() if counts.get(key) or label not in _RARE}
    if len(files) == 1:
        figures = receipt(files[0])
        period, unread = figures.pop("Period"), figures.pop("Columns not read")
        st.markdown(plain(f"To hold against the operator's books, for {period}:"))
        show.figures(figures)
        st.caption(plain(f"Columns not read: {unread}"))
    show.figures({label: f"{counts[key]:,}" for key, label in labels.items()}, _HELPS)
    if len(files) > 1:
        rows = [{"File": one["name"]} | receipt(one) | {labels[key]: one[key] for key in labels} for one in files]
        show.table(pd.DataFrame(rows), "imported files")
    reasons = [(file["name"], reason, rows) for file in files for reason, rows in file["reasons"].items()]
    if reasons:
        st.dataframe(pd.DataFrame(reasons, columns=["File", "Why rows were rejected", "Rows"]), hide_index=True)
        if own := [file["id"] for file in files if "id" in file]:  # a file that is known already has no number
            show.download(lambda: rejects(workspace, own), "rejected rows", "Download rejected rows")


def show_log(totals: dict[str, Any], cut: bool) -> None:
    """What the workspace holds now, and where to go next. `cut` says that the saved sessions are of all of it."""
    st.markdown(plain(f"The log has {describe_totals(totals)}."))
    with st.container(horizontal=True):
        link("sessions", "See its sessions" if cut else "Next: cut it into sessions")
        link("quality", "Check or remove imports")
