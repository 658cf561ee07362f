"""The views of the SQL page."""

import pandas as pd
import pyarrow as pa
import streamlit as st

from egm_core import wording
from egm_core.errors import UserError
from egm_core.spreadsheets import table_bytes
from egm_core.sql import running
from egm_core.sql.dictionary import EXAMPLES, tables
from egm_core.sql.model import Model
from egm_core.sql.output import to_cells
from egm_core.sql.rows import Rows
from egm_core.steps.export import export
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.page import mark_origins, show_error
from egm_core.ui.text import plain


def query(workspace: Workspace) -> None:
    if example := held.maybe("Start from an example", "example", list(EXAMPLES), kind="pills", link=False):
        state.put({"query": EXAMPLES[example].strip(), "typed": None, "example": None})
        st.rerun()
    typed = held.text(
        "Query", "typed", state.get("query") or next(iter(EXAMPLES.values())).strip(), "text_area", height=170,
        help="One SELECT in DuckDB's SQL. It can only read. Tables lists every column.",
    )  # fmt: skip
    if held.button("Run the query", type="primary"):
        state.here().kept.pop("answer", None)
        state.put({"query": typed, "typed": None})
    if not (asked := state.get("query")):
        return
    opening, table = _answer(workspace, asked)
    mark_origins(opening.origins)
    for note in opening.notes:
        st.warning(plain(note))
    st.dataframe(to_cells(table[: show.SHOWN_ROWS]), hide_index=True, placeholder="–")
    more = f"The first {show.SHOWN_ROWS:,} rows. The download has them all."
    st.caption(more if len(table) > show.SHOWN_ROWS else f"{wording.count(len(table), 'row')}.")

    def whole() -> bytes:
        if len(table) <= show.SHOWN_ROWS:
            return table_bytes(to_cells(table))
        with running.run(workspace, asked) as answer:
            return table_bytes(map(to_cells, answer.pieces))

    show.download_file(whole, "answer", ".csv", "Download CSV", type="tertiary")


def dictionary(workspace: Workspace) -> None:
    name = held.one("Table", "table", list(tables()), "sessions", "pills")
    table = tables()[name]
    st.write(plain(table.meaning))
    rows = [(column.name, column.type, column.meaning) for column in Model(Rows(workspace)).columns[name]]
    show.sentences(pd.DataFrame(rows, columns=["Column", "Type", "Meaning"]), f"{name} columns")

    def database() -> bytes:
        with workspace.scratch() as folder:
            export(workspace, "database", folder / "export.duckdb")
            return (folder / "export.duckdb").read_bytes()

    if running.count_transactions(workspace) > running.IN_MEMORY.rows:
        st.caption("The database is too large for a download. To write it as a file: egm export database OUT.duckdb")
    elif workspace.results():
        show.download_file(database, "database", ".duckdb", "Download all tables as a DuckDB file")


def _answer(workspace: Workspace, asked: str) -> tuple[running.Opening, pa.Table]:
    """The first rows. A query runs once, not at every rerun, even if it fails."""

    def run() -> tuple[running.Opening, pa.Table] | UserError:
        try:
            with st.spinner("Running", show_time=True), running.run(workspace, asked) as answer:
                return answer, answer.table(first=show.SHOWN_ROWS + 1)
        except UserError as error:
            return error

    outcome = state.keep("answer", run, (asked, state.here().visit))
    if isinstance(outcome, UserError):
        said, _, place = outcome.cause.partition("\n\nLINE ")
        show_error(f"{said} {outcome.remedy}", outcome.page)
        if place:  # with a caret under the fault, which lines up only in a fixed font
            st.code(f"LINE {place}", language=None)
        st.stop()
    return outcome
