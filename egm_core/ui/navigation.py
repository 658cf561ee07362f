"""The menu."""

import streamlit as st

from egm_core.ui.sitemap import PAGES, script


def navigate() -> None:
    sections: dict[str, list] = {}
    for name, place in PAGES.items():
        entry = st.Page(script(name), title=place.label, icon=f":material/{place.icon}:")
        sections.setdefault(place.section, []).append(entry)
    st.navigation(sections, expanded=True).run()
