"""All the personae of a draft at a glance."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.cards import heading_html
from egm_core.charts.personae import profile_heatmap
from egm_core.clustering.summary import points_of
from egm_core.personae.persona import Persona
from egm_core.personae.sentences import sentence
from egm_core.sessions.features import FEATURES
from egm_core.steps.personae_edits import accept_suggestions
from egm_core.ui import show, state
from egm_core.ui.personae import actions
from egm_core.ui.personae.study import Study
from egm_core.ui.text import plain

ONE = "One persona"
LISTED = 15


def show_roster(study: Study) -> None:
    draft = study.draft
    largest = sorted(draft.personae, key=lambda persona: -study.sizes[persona.id])[:LISTED]
    if study.proposals:
        st.button(
            f"Accept {wording.count(len(study.proposals), 'proposed name')}", icon=":material/done_all:",
            on_click=lambda: actions.edit(study.workspace, draft, accept_suggestions, seen=draft.revision),
        )  # fmt: skip
    for persona in largest:
        _row(study, persona)
    if len(largest) < len(draft.personae):
        st.caption(f"The {LISTED} largest of {len(draft.personae)}. The download and “{ONE}” have them all.")

    st.subheader(f"A typical {points_of(draft.run.summary)[1]} of each", anchor=False)
    st.caption("Medians. Orange is higher than the rest and blue is lower. The features in bold were clustered on.")
    show.chart(profile_heatmap(study.profiles, largest, study.clustered_on), "profiles", wide=True)
    show.download(lambda: _medians(study), "persona profiles")


def facts(study: Study, persona: Persona) -> str:
    clusters = f"cluster{'s' * (len(persona.clusters) > 1)} {', '.join(map(str, persona.clusters))}"
    parts = [wording.count(study.sizes[persona.id], "session"), wording.percent(study.share(persona))]
    if players := study.players(persona):
        parts = [wording.count(players, "player"), wording.percent(study.clustered_share(persona)), parts[0]]
    return " · ".join(parts + [clusters] * (len(persona.clusters) > 1) + ["not a playstyle"] * (not persona.playstyle))


def _row(study: Study, persona: Persona) -> None:
    with st.container(border=True):
        who, what = st.columns([1, 2.4])
        with who.container(gap=None):
            st.html(heading_html(persona))
            st.caption(plain(facts(study, persona)))
            label = "Open" if persona.named else "Open and name"
            opened = {"view": ONE, "persona": persona.id}
            st.button(
                label, f"open-{persona.id}", on_click=state.put, args=[opened], type="tertiary", icon=":material/edit:"
            )
        with what.container(gap="xsmall"):
            st.markdown(plain(sentence(study.profiles.of(persona.id))))
            if persona.description:
                st.caption(plain(persona.description))
            if proposal := study.proposals.get(persona.id):
                st.caption(f"Proposed name: **{plain(proposal.name)}**. {plain(proposal.reason)}")
            verdicts = [entry.action for entry in study.feedback[persona.id]]
            if verdicts:
                st.caption(f"Partners: {verdicts.count('confirm')} confirmed, {verdicts.count('query')} queried.")


def _medians(study: Study) -> pd.DataFrame:
    table, personae = study.profiles.table, study.draft.personae
    rows = [table.loc[personae[0].id, "everyone"], *(table.loc[persona.id, "median"] for persona in personae)]
    medians = pd.DataFrame(rows).rename(columns=lambda name: FEATURES[name].title).reset_index(drop=True)
    sizes = [study.sizes[persona.id] for persona in personae]
    who = {"Persona": ["Everyone", *(persona.name for persona in personae)], "Sessions": [sum(sizes), *sizes]}
    return pd.DataFrame(who).join(medians)
