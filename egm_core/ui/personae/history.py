"""Who changed what, with undo, and the versions that were published."""

import pandas as pd
import streamlit as st

from egm_core.results.persona_draft import PersonaDraft
from egm_core.results.personae import published_personae
from egm_core.steps.personae_edits import undo_edit
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import show
from egm_core.ui.personae import actions
from egm_core.ui.personae.comments import when
from egm_core.ui.personae.publishing import offer_going_back
from egm_core.ui.text import plain

LISTED = 30


def show_history(workspace: Workspace, draft: PersonaDraft) -> None:
    zone, in_force, newest_first = workspace.time_zone, draft.in_force(), draft.history[::-1]
    if not draft.history:
        st.info("Nothing has been changed yet. Every name, description, merge and split will be listed here.")
    for entry, change in newest_first[:LISTED]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.markdown(plain(change.text))
                st.caption(plain(f"{entry.author} · {when(entry, zone)}{' · undone' * (entry.id not in in_force)}"))
            if entry.id in in_force:
                arguments = {"step": undo_edit, "entry": entry.id}
                st.button("Undo", f"undo-{entry.id}", on_click=actions.edit, args=(workspace, draft), kwargs=arguments)
    if draft.history:
        rows = [(e.id, when(e, zone), e.author, change.text, e.id not in in_force) for e, change in newest_first]
        columns = ["Entry", "When", "Who", "Change", "Undone"]
        show.download(lambda: pd.DataFrame(rows, columns=columns), "persona history", "Download the whole history")
    if versions := workspace.results(kinds.PERSONAE):
        st.subheader("Published versions", anchor=False)
        table = [
            {
                "Version": version.summary["version"],
                "When": when(version, zone),
                "Who": version.author,
                "Clustering": version.params["run"],
                "Personae": "; ".join(persona.name for persona in published_personae(version) if persona.playstyle),
            }
            for version in reversed(versions)
        ]
        show.table(pd.DataFrame(table), "published versions")
        if len(versions) > 1:
            offer_going_back(workspace, draft, [version.summary["version"] for version in versions[-2::-1]])
