"""One persona: what sets it apart, its name, and real sessions of it."""

import re

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.cards import heading_html
from egm_core.charts.personae import difference_chart
from egm_core.personae.examples import extreme_sessions, typical_sessions
from egm_core.personae.persona import Persona
from egm_core.personae.profiles import size_of
from egm_core.personae.rules import RuleOfThumb
from egm_core.personae.sentences import sentence, traits
from egm_core.sessions.features import FEATURES
from egm_core.ui import held, show, state
from egm_core.ui.personae.comments import show_comment
from egm_core.ui.personae.editor import show_editor
from egm_core.ui.personae.replay import show_session
from egm_core.ui.personae.roster import facts
from egm_core.ui.personae.study import Study
from egm_core.ui.text import plain

DRAWN = 10


def show_persona(study: Study, busy: bool) -> None:
    personae = study.draft.personae
    asked = state.get("persona") or ""
    # A persona that was merged or split is followed to the one that continues it.
    first = state.keep("first persona", lambda: personae[0].id, study.draft.run.id)
    heir = study.draft.continuing(int(asked) if re.fullmatch(r"-?\d{1,9}", asked) else first) or personae[0]
    names = {one.id: one.name for one in personae}
    persona = study.draft.state.holding(held.one("Persona", "persona", names, heir.id, width=400))
    profile = study.profiles.of(persona.id)
    st.html(heading_html(persona))
    st.markdown(plain(sentence(profile)))
    st.caption(plain(facts(study, persona)))
    evidence = st.container(horizontal=True, gap="medium")
    with evidence.container(width=340):
        show_editor(study, persona, busy)
    with evidence.container(width=480):
        if len(personae) > 1:
            st.markdown("**What sets it apart:** its median against everyone else's")
            show.chart(difference_chart(profile.head(DRAWN), persona.colour), "differences")
            _rule(study.rule(persona), study.clustered_share(persona))
    with st.expander("Every feature"):
        show.table(_features(profile, study.clustered_on), "persona features")
    _sessions(study, persona, profile)
    if comments := study.feedback[persona.id]:
        st.subheader("What partners say", anchor=False)
        for entry in comments:
            show_comment(entry, study.workspace.time_zone)


def _rule(rule: RuleOfThumb | None, share: float) -> None:
    if rule is None:
        st.caption("No short rule tells these sessions from the rest.")
        return
    st.markdown(f"**Rule of thumb:** {plain(rule)}")
    where = "sessions that were not used to choose it" if rule.held_out else "the sessions that chose it, so flattering"
    st.caption(
        plain(
            f"Accuracy {wording.percent(rule.accuracy)}, against {wording.percent(max(share, 1 - share))} for always "
            f"giving the commoner answer. It finds {wording.percent(rule.recall)} of this persona, and "
            f"{wording.percent(rule.precision)} of what it finds belongs to it. Measured on {where}."
        )
    )


def _features(profile: pd.DataFrame, clustered: list[str]) -> pd.DataFrame:
    rows = []
    for name, row in profile.iterrows():
        low, median, high, others, everyone = (wording.quantity(value, FEATURES[name].unit) for value in row[:5])
        difference = size_of(row["chance"]).capitalize(), round(2 * row["chance"] - 1, 2)
        figures = median, f"{low} to {high}", others, everyone, *difference, wording.percent(row["known"])
        rows.append((FEATURES[name].label, *figures, name in clustered))
    columns = [
        "Feature",
        "Median",
        "Middle half",
        "Everyone else",
        "Everyone",
        "Difference",
        "Cliff's delta",
        "Sessions that have it",
        "Clustered on",
    ]
    return pd.DataFrame(rows, columns=columns)


def _sessions(study: Study, persona: Persona, profile: pd.DataFrame) -> None:
    st.subheader("Example sessions", anchor=False)
    typical = typical_sessions(study.digest, persona.clusters, [*study.clustered_on, *traits(profile)])
    choices = {
        "Typical": {f"Typical session {place}": session for place, session in enumerate(typical, 1)},
        "Extreme": extreme_sessions(study.digest, persona.clusters, profile),
    }
    row = st.container(horizontal=True, gap="medium")
    for kind, sessions in choices.items():
        with row.container(width=450):
            chosen = held.one(kind, kind, list(sessions), link=False, about=persona.id)
            show_session(study.workspace, study.draft.sessions, sessions[chosen], kind.lower(), persona.colour)
