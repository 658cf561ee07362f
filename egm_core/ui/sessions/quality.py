"""The views of the Data quality page."""

from pathlib import Path

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import sessions as charts
from egm_core.results.ledger import ROW_COUNTS, LedgerResult
from egm_core.steps import accounts, quality
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state, work
from egm_core.ui.text import plain

MACHINES_DRAWN = 40
LABELS = {
    "name": "File",
    **ROW_COUNTS,
    "first": "From",
    "last": "To",
    "file": "File",
    "line": "Line",
    "reason": "Reason",
    "text": "As written",
    "rows": "Rows",
    "machine_id": "Machine",
    "player_id": "Player",
    "day": "Day",
    "timestamp": "Time",
    "event": "Event",
    "amount": "Amount, $",
    "win": "Win, $",
    "credit": "Credit given, $",
    "expected_credit": "Credit expected, $",
}


def imports(workspace: Workspace, log: LedgerResult) -> None:
    found = pd.DataFrame(accounts.list_imports(workspace)).set_index("id")
    formats = dict.fromkeys(ROW_COUNTS.values(), st.column_config.NumberColumn(format="localized"))
    formats |= dict.fromkeys(["From", "To"], st.column_config.DatetimeColumn(format="D MMM YYYY, HH:mm"))
    show.table(found.rename(columns=LABELS), "imports", column_config=formats)
    st.caption(
        "Rows read = accepted + rejected + duplicate + replaced. "
        f"Other records are not transactions, such as a door opening. Times are in {workspace.time_zone}."
    )
    with st.expander("Remove an import"):
        titles = {number: f"{name} (import {number})" for number, name in found["name"].items()}
        number = held.maybe("Import", "import", titles, link=False, about=(log.id, state.here().visit))
        st.caption(
            "Saved sessions and partners' figures follow at once. Rows that another import also holds still count, "
            "and earlier runs stay readable."
        )
        name = "" if number is None else found["name"][number]
        sure = name and held.tick(
            plain(f"Yes, take {name} out of every figure"), "sure", link=False, about=(number, state.here().visit)
        )
        if held.button("Remove it", disabled=not sure):
            from egm_core.steps.imports import remove_import

            work.start(workspace, "remove", "Removing the import", remove_import, {"number": number})


def coverage(workspace: Workspace, log: LedgerResult) -> None:
    found = _coverage(workspace, log.files.path, workspace.time_zone)
    by_day = found.groupby("day")["rows"].sum()
    days = pd.date_range(by_day.index.min(), by_day.index.max())
    if len(days) > len(by_day):
        st.warning(f"{wording.count(len(days) - len(by_day), 'day')} of the {len(days):,} covered had no rows at all.")
    show.chart(charts.rows_by_day(by_day), "rows by day")
    active = found.groupby("machine_id").size().sort_values(kind="stable")
    if len(active):
        names = held.several("Machines", "machines", active.index, max_selections=200)
        if not names and len(active) > MACHINES_DRAWN:
            st.caption(f"The {MACHINES_DRAWN} machines with rows on the fewest days, of {len(active):,}.")
        drawn = found[found["machine_id"].isin(names or active.index[:MACHINES_DRAWN])]
        table = drawn.pivot(index="machine_id", columns="day", values="rows")
        show.chart(charts.coverage(table.reindex(columns=days if len(days) <= 1000 else by_day.index)), "coverage")
        st.caption(plain(f"A blank is a day with no rows. Days are in {workspace.time_zone}."))
    show.download(lambda: found.rename(columns=LABELS), "coverage")


def rejected(workspace: Workspace, log: LedgerResult) -> None:
    first = next(accounts.rejects(workspace))
    if first.empty:
        st.success("Every row could be read.")
        return
    show.table(quality.reject_reasons(workspace).rename(columns=LABELS), "commonest reasons")
    show.first_rows(lambda: accounts.rejects(workspace), "rejected rows", LABELS)


def credit(workspace: Workspace, log: LedgerResult) -> None:
    if recoveries := log.summary["recoveries"]:
        st.warning(f"Rebuilt credit had to recover {wording.count(recoveries, 'time')}, so some rows seem to be lost.")
        st.write(
            "Where a file gives no credit, it is rebuilt from the amounts. At these rows that left money in a machine "
            "which the next visit never used, or paid out more than it held. A row is probably missing shortly before."
        )
        labels = LABELS | {"credit": "Credit taken, $", "expected_credit": "Credit from the amounts, $"}
        show.first_rows(lambda: quality.credit_recoveries(workspace), "credit recoveries", labels)
    if not quality.gives_credit(workspace):
        if not recoveries:
            st.info("This log does not state the credit, and its amounts show no sign of lost rows.")
        return
    if not log.summary["mismatches"]:
        st.success("Every credit follows from the amounts.")
        return
    st.write(
        "On these rows the credit is not the credit before them plus and minus their amounts. Rows may be missing "
        "just before them, or a column may be matched wrongly. They are kept as given."
    )
    show.first_rows(lambda: quality.credit_mismatches(workspace), "credit mismatches", LABELS)


@st.cache_data(max_entries=2, show_spinner=False)
def _coverage(_workspace: Workspace, log: Path, zone: str) -> pd.DataFrame:
    return quality.coverage(_workspace)
