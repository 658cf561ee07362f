"""The menu. It only hides pages: each page checks access for itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit import cli_util
from streamlit.web.server import server_util

from egm_core.charts.brand import LOGO, MARK, NAME
from egm_core.ui import login
from egm_core.ui.garbage import collect_seldom, spare_survivors
from egm_core.ui.sitemap import PAGES, script

_built = False


def navigate() -> None:
    try:
        _menu().run()
    finally:
        spare_survivors()


@asynccontextmanager
async def announce(app: st.App) -> AsyncIterator[None]:
    """Give the address when the server starts, and open it, which Streamlit leaves undone for an app with a gate."""
    collect_seldom()
    url = server_util.get_url(server_util.get_display_address(st.get_option("server.address") or "localhost"))
    print(f"{NAME} is running. Press Ctrl+C to stop it.\nURL: {url}", flush=True)
    if not st.get_option("server.headless"):
        cli_util.open_browser(url)
    yield


def ensure_menu() -> None:
    """Until the menu has been built once, Streamlit runs a deep link's page past app.py, under a menu of its own."""
    if not _built:
        _menu()
        st.rerun()


def _menu() -> st.Page:
    global _built
    st.set_page_config(layout="wide", initial_sidebar_state=200)  # a width counts only before the menu is drawn
    sections: dict[str, list[st.Page]] = {}
    for name, place in PAGES.items():
        # No icon: Streamlit would fetch it from Google for the browser's tab.
        sections.setdefault(place.section, []).append(st.Page(script(name), title=place.label))
    _built = True
    chosen = st.navigation(sections, position="sidebar" if login.is_researcher() else "hidden", expanded=True)
    st.set_page_config(page_title=f"{chosen.title} · {NAME}", page_icon=MARK)
    st.logo(LOGO, size="large")
    return chosen
