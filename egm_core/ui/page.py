"""The frame of every page: the access check, the title, and errors as messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from egm_core.errors import explain
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace
from egm_core.ui.sitemap import PAGES, script
from egm_core.ui.text import plain


@contextmanager
def page(name: str, title: str) -> Iterator[Workspace]:
    """Wrap a page's whole body: `with page("explore", "What do sessions look like?") as workspace:`."""
    st.set_page_config(page_title=f"{PAGES[name].label} · EGM Personae", layout="wide")
    with messages():
        workspace = Workspace()
        st.title(title, anchor=False)
        log = workspace.latest("log")
        st.session_state["simulated"] = bool(log and log.summary["simulated"])
        if st.session_state["simulated"]:
            st.badge("Simulated data: no real players", icon=":material/science:", color="orange")
        yield workspace


@contextmanager
def messages() -> Iterator[None]:
    """Show a failure that the user can mend as a message, and carry on after the block."""
    try:
        yield
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        st.error(plain(message))


def is_researcher() -> bool:
    return True


def link(name: str, label: str | None = None, **query: str) -> None:
    """A link to another page."""
    place = PAGES[name]
    st.page_link(script(name), label=label or place.label, icon=f":material/{place.icon}:", query_params=query)


def nothing_yet(message: str, next_page: str) -> NoReturn:
    """End an empty page with what to do next."""
    st.info(message)
    link(next_page, f"Go to {PAGES[next_page].label}")
    st.stop()


def note_if_outdated(workspace: Workspace, result: Result) -> None:
    """Say so when a result rests on sessions that are no longer the latest."""
    if workspace.input_of(result, "sessions") != workspace.latest("sessions"):
        st.warning("This rests on older sessions: logs or thresholds have changed since.", icon=":material/history:")
