"""The menu. It only hides pages: each page checks access for itself."""

import streamlit as st

from egm_core.ui.page import is_researcher
from egm_core.ui.sitemap import PAGES, script


def navigate() -> None:
    sections: dict[str, list] = {}
    for name, place in PAGES.items():
        entry = st.Page(script(name), title=place.label, icon=f":material/{place.icon}:")
        sections.setdefault(place.section, []).append(entry)
    st.navigation(sections, position="sidebar" if is_researcher() else "hidden", expanded=True).run()
