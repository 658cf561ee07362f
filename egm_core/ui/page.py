"""The frame of every page: the access check, the title, and errors as messages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from egm_core.access import RESEARCHER, Visitor
from egm_core.currency import shown_as
from egm_core.errors import explain
from egm_core.jobs import job as jobs
from egm_core.origins import SIMULATED, origin_mark
from egm_core.results.currency import currency_of
from egm_core.results.formulas import units_of
from egm_core.results.freshness import notice
from egm_core.results.ledger import LedgerResult
from egm_core.sessions.features import formulas_in
from egm_core.steps.demo import demo_of
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.ui import login, navigation, state
from egm_core.ui.login import is_researcher
from egm_core.ui.scripts_ahead import load_scripts
from egm_core.ui.sessions.warming import warm_up
from egm_core.ui.sitemap import PAGES, script
from egm_core.ui.text import plain

FOR_JOBS = ("cluster", "prototypes", "classifiers", "risk")  # pages that people open in order to start one


@contextmanager
def page(name: str, title: str) -> Iterator[Workspace]:
    """Wrap a page's whole body: `with page("explore", "What do sessions look like?") as workspace:`."""
    navigation.ensure_menu()
    visitor = _admit(name)
    _sidebar(visitor)
    state.enter(name)
    st.title(title, anchor=False)
    load_scripts()
    workspace = None
    with messages():
        own = Workspace(user=visitor.name)
        workspace = demo_of(own) if in_demo() else own
    if workspace is None:
        st.stop()
    with messages():
        st.session_state["origin-badge"] = st.empty()
        mark(workspace.latest(kinds.LEDGER))
        if in_demo() and name == "upload":
            st.info("The demo is kept apart from your own data. Leave it to upload your logs.")
            st.button("Leave the demo and upload", type="primary", on_click=switch_demo, args=[False])
            st.stop()
        if in_demo():
            from egm_core.ui.demo import wait_until_filled  # it shows jobs, which use this module

            wait_until_filled(workspace, name)
        with shown_as(currency_of(workspace).sign), formulas_in(lambda: units_of(workspace)):
            yield workspace
        if visitor.role == RESEARCHER:
            warm_up(workspace, name)
        if name in FOR_JOBS:
            jobs.expect(workspace)
    state.finish(state.here())


def mark(*shown: AnyResult | None) -> None:
    """Make the page's badge and downloads say whether these results rest on simulated play.

    A page is marked by the current logs until it calls this with what it shows.
    """
    mark_origins(frozenset[str]().union(*(result.origins for result in shown if result)))


def mark_origins(origins: frozenset[str]) -> None:
    st.session_state["simulated"], place = origin_mark(origins), st.session_state["origin-badge"]
    if SIMULATED in origins:
        place.badge(origin_mark(origins), icon=":material/science:", color="orange")
    else:
        place.empty()


def _admit(name: str) -> Visitor:
    visitor = login.visitor()
    if visitor is None:
        login.turn_away()
        st.stop()
    if visitor.role != RESEARCHER and not PAGES[name].partners:
        st.switch_page(script("partners"))
    return visitor


def _sidebar(visitor: Visitor) -> None:
    if in_demo():
        if st.query_params.get("demo") != "1":  # so that a link or a reload stays in the demo
            st.query_params["demo"] = "1"
        st.sidebar.button("Leave the demo", on_click=switch_demo, args=[False], icon=":material/science_off:")
    login.sign_out_button(visitor)


def in_demo() -> bool:
    wanted = st.query_params.get("demo", os.environ.get("EGM_START_IN_DEMO")) == "1"
    return st.session_state.setdefault("in-demo", wanted) and is_researcher()


def switch_demo(on: bool) -> None:
    """Change workspace, and forget what was chosen in the other."""
    st.session_state.clear()
    st.session_state["in-demo"] = on
    st.query_params.from_dict({"demo": str(int(on))})


@contextmanager
def messages() -> Iterator[None]:
    """Show a failure that the user can mend as a message, and carry on after the block."""
    try:
        yield
    except Exception as error:
        if (explained := explain(error)) is None:
            raise
        show_error(explained.text, explained.page)


def show_error(text: str, remedy_page: str = "") -> None:
    st.error(plain(text))
    if remedy_page and is_researcher():
        link(remedy_page, f"Go to {PAGES[remedy_page].label}")


def link(name: str, label: str | None = None, **query: str) -> None:
    """A link to another page."""
    place = PAGES[name]
    st.page_link(script(name), label=label or place.label, icon=f":material/{place.icon}:", query_params=query)


def nothing_yet(message: str, next_page: str) -> NoReturn:
    """End an empty page with what to do next."""
    st.info(message)
    link(next_page, f"Go to {PAGES[next_page].label}")
    st.stop()


def log_or_stop(workspace: Workspace) -> LedgerResult:
    log = workspace.latest(kinds.LEDGER)
    if log is None or not log.summary["transactions"]:
        nothing_yet("There are no transactions yet. Upload a log first.", "upload")
    return log


def note_if_outdated(workspace: Workspace, result: AnyResult) -> None:
    """Say what has happened to the logs or the thresholds since this result was made, and what to do."""
    with st.container():  # always there, since a widget that moves loses what is being typed in it
        if (found := notice(workspace, result)) is not None:
            (st.warning if found.wrong else st.info)(plain(found.text), icon=":material/history:")
            if found.unsaved:
                link("sessions", "Go to Sessions")
