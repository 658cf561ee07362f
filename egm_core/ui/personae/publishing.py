"""The buttons that publish, each after showing what will change."""

from typing import Any

import streamlit as st

from egm_core.results.persona_draft import PersonaDraft
from egm_core.steps.personae_publishing import Review, is_published, publish, review
from egm_core.store.workspace import Workspace
from egm_core.ui import held, widgets
from egm_core.ui.personae import actions
from egm_core.ui.text import plain


def offer_publishing(workspace: Workspace, draft: PersonaDraft, busy: bool) -> None:
    done = is_published(workspace, draft)
    with widgets.popover("Publish", busy or done, draft.run.id, type="primary", icon=":material/publish:"):
        if not (busy or done):
            _confirm(workspace, draft, review(workspace, run=draft.run), "Publish this version")


def offer_going_back(workspace: Workspace, draft: PersonaDraft, versions: list[int]) -> None:
    with st.expander("Go back to an earlier version"):
        titles = {version: f"Version {version}" for version in versions}
        version = held.maybe("Version", "version", titles, link=False, about=versions)
        if version is not None:
            found = review(workspace, version=version)
            _confirm(workspace, draft, found, f"Publish version {version} again", version=version, run=None, seen=None)


def _confirm(workspace: Workspace, draft: PersonaDraft, found: Review, label: str, **arguments: Any) -> None:
    st.markdown("**What changes for partners, exports and SQL**")
    st.markdown("\n".join(f"- {plain(change)}" for change in found.changes) or "Nothing that they can see.")
    for warning in found.warnings:
        st.warning(plain(warning))
    st.button(
        label, type="primary", on_click=actions.start, args=(workspace, draft, "Publishing", publish), kwargs=arguments
    )
