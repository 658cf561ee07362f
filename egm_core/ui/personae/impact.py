"""Which personae matter: the finding, one chart, and the table."""

import streamlit as st

from egm_core.charts.personae import rate_bars
from egm_core.personae.impact import RATES
from egm_core.personae.impact_words import Impact
from egm_core.results.persona_draft import PersonaDraft
from egm_core.steps.personae_impact import personae_that_matter
from egm_core.steps.personae_publishing import is_published
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show
from egm_core.ui.page import mark_origins
from egm_core.ui.text import plain

MATTER = "Which matter"


@st.cache_data(max_entries=4, show_spinner="Adding up the sessions")
def _impact(_workspace: Workspace, run: int | None, about: object) -> Impact:
    return personae_that_matter(_workspace, run)


def show_impact(workspace: Workspace, draft: PersonaDraft) -> None:
    official = is_published(workspace, draft)
    about = (str(workspace.results()[-1].files.path), draft.revision, workspace.time_zone)
    found = _impact(workspace, None if official else draft.run.id, about)
    mark_origins(found.origins)
    st.subheader("Which playstyles should worry us?", anchor=False)
    st.markdown("\n".join(f"- {plain(finding)}" for finding in found.findings))
    if found.rates:
        key = held.one("Compare by", "rate", {key: RATES[key].label for key in found.rates}, found.leading, "pills")
        colours = {persona.name: persona.colour for persona in draft.personae}
        show.chart(rate_bars(found.table, key, colours), "personae that matter")
    cells = found.in_words("\n").replace("−", "−\u2060", regex=True)  # or a narrow column breaks after the sign
    show.sentences(cells, "personae that matter", found.table)
    scope = "All official sessions." if official else "The sessions that were clustered, under this draft's personae."
    st.caption("\n".join(f"- {plain(note)}" for note in [scope, *found.notes]))
