"""The Workspace page's views of what is stored."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.steps import housekeeping
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.text import plain

NAMED = 8  # results named in a warning, before "and so many more"


def results(workspace: Workspace) -> None:
    listed = housekeeping.list_results(workspace)
    if not listed:
        st.info("Nothing is stored yet.")
        return
    totals = housekeeping.sizes_by_kind(listed)
    show.figures({"Results": f"{len(listed):,}", "Size": wording.size(sum(size for _, _, size in totals))})
    labels = {kind: f"{_words(kind)} ({count:,}): {wording.size(size)}" for kind, count, size in totals}
    kind = held.maybe("Show only", "kind", labels, kind="pills")
    shown = [row for row in listed if kind in (None, row["kind"])]
    rows = [
        {
            "Number": row["id"],
            "Kind": _words(row["kind"]),
            "What it is": row["description"] or row["name"],
            "Made": f"{row['created']:%Y-%m-%d %H:%M}",
            "MB": round(row["bytes"] / 1e6, 2),
            "Kept because": row["protected"],
            "Data": row["origin"].partition(":")[0] or None,
            "By": row["author"],
        }
        for row in shown
    ]
    widths = {"Kind": 95, "What it is": 310, "Made": 90, "Kept because": 115, "Data": 85, "By": 90}
    formats = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    formats["MB"] = st.column_config.NumberColumn(format="%.2f")
    # Text wraps only in rows this tall.
    show.table(
        pd.DataFrame(rows), "results", column_config=formats, row_height=66, height=min(600, 38 + 66 * len(rows))
    )

    titles = {row["id"]: f"{row['id']}: {_words(row['kind'])}, {row['description'] or row['name']}" for row in listed}
    free = [row["id"] for row in shown if not row["protected"]]
    if chosen := held.several(
        "Delete to free space", "delete", free, format_func=titles.__getitem__, link=False, about=state.here().visit
    ):
        doomed = [f"{result.id} ({_words(result.kind).lower()})" for result in housekeeping.deletion(workspace, chosen)]
        more = f" and {len(doomed) - NAMED:,} more" if len(doomed) > NAMED else ""
        st.warning(plain(f"This deletes, with what rests on them: {', '.join(doomed[:NAMED])}{more}."))
        if held.button(f"Delete {wording.count(len(doomed), 'result')} for good"):
            housekeeping.delete_results(workspace, chosen)
            st.rerun()


def check(workspace: Workspace) -> None:
    st.write("Every stored file is read and held against the checksum that was taken when it was written.")
    if not held.button("Check every file", type="primary"):
        return
    bar = st.progress(0.0)

    def advance(fraction: float, message: str, **details: object) -> None:
        bar.progress(fraction)

    found = housekeeping.check(workspace, progress=advance)
    bar.empty()
    if found.ok:
        st.success(f"Checked {wording.count(found.files, 'file')}: all are whole.")
    else:
        st.error(
            f"Damage in {len(found.damage):,} of {wording.count(found.files, 'file')}. "
            "Copy each back from a backup, or delete its result under Results."
        )
        rows = [(one.result, one.file.relative_to(workspace.path).as_posix(), one.fault) for one in found.damage]
        show.sentences(pd.DataFrame(rows, columns=["Result", "File", "Fault"]), "damage")
    if found.unlisted:
        names = ", ".join(folder.name for folder in found.unlisted)
        st.info(plain(f"These folders of results are not in the catalogue, and are left as they are: {names}."))


def _words(kind: str) -> str:
    return kind.replace("_", " ").capitalize()
