"""The form that names a persona, and the buttons that merge and split it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from egm_core.personae.persona import NAME_LENGTH, TEXT_LENGTH, Persona
from egm_core.results.persona_draft import load_draft
from egm_core.steps.personae_edits import (
    PARTS,
    EditConflictError,
    accept_suggestions,
    merge_personae,
    name_persona,
    split_persona,
)
from egm_core.store.records import Entry
from egm_core.ui.personae import actions
from egm_core.ui.personae.study import Study
from egm_core.ui.text import plain
from egm_core.ui.widgets import parameter_input

_OPENED = "persona-opened"


@dataclass
class Opened:
    """A persona as it was when its form appeared. Reruns leave the form, and so this, alone."""

    run: int
    persona: Persona
    seen: int
    form: str = field(default_factory=lambda: uuid4().hex)

    def key(self, name: str) -> str:
        return f"{name}-{self.form}"


def show_editor(study: Study, persona: Persona, busy: bool) -> None:
    opened, notice = _opened(study, persona), st.container()
    if later := study.draft.changes_since(opened.seen, persona.clusters):
        entry, change = later[-1]
        notice.warning(plain(f"{entry.author} changed this after you opened it. {change.text}."))
        notice.button("Load that version", on_click=_close)
    was = opened.persona
    with st.form(opened.key("form")):
        st.text_input("Name", was.name if was.named else "", NAME_LENGTH, opened.key("name"), placeholder=was.name)
        st.text_area(
            "Description", was.description, max_chars=TEXT_LENGTH, key=opened.key("description"),
            placeholder="What partners will read on its card",
        )  # fmt: skip
        st.checkbox(
            "This is a playstyle", was.playstyle, opened.key("playstyle"),
            "Untick for faults, tests and leftovers. Partners' cards and classifiers leave those out.",
        )  # fmt: skip
        st.form_submit_button("Save", type="primary", on_click=_save, args=(study, opened))
    if proposal := study.proposals.get(persona.id):
        st.caption(f"Proposed name: **{plain(proposal.name)}**. {plain(proposal.reason)}")
        st.button(
            "Use the proposed name", on_click=_edit, args=(study, accept_suggestions), kwargs={"clusters": [persona.id]}
        )
    elif match := study.matches.get(persona.id):
        st.caption(f"Its sessions overlap by {match.overlap:.0%} with the earlier **{plain(match.earlier.name)}**.")
    with st.container(horizontal=True):
        _merge(study, persona)
        _split(study, persona, busy)


def _opened(study: Study, persona: Persona) -> Opened:
    opened: Opened | None = st.session_state.get(_OPENED)
    # Streamlit forgets a widget's key once the widget has left the screen.
    on_screen = opened is not None and opened.key("name") in st.session_state
    if opened is None or not on_screen or (opened.run, opened.persona.id) != (study.draft.run.id, persona.id):
        opened = st.session_state[_OPENED] = Opened(study.draft.run.id, persona, study.draft.revision)
    return opened


def _close() -> None:
    st.session_state.pop(_OPENED, None)


def _save(study: Study, opened: Opened) -> None:
    was = opened.persona
    typed = {name: st.session_state[opened.key(name)] for name in ("name", "description", "playstyle")}
    if not was.named and not typed["name"]:
        del typed["name"]
    # A field left alone is not sent, so that saving again after a conflict keeps the other person's part.
    changed = {name: value for name, value in typed.items() if value != getattr(was, name)}
    refusal = actions.try_edit(study.workspace, study.draft, name_persona, cluster=was.id, seen=opened.seen, **changed)
    if refusal is None:
        _close()
    elif isinstance(refusal, EditConflictError):
        opened.seen = refusal.revision
        if was.id not in {persona.id for persona in load_draft(study.workspace, opened.run).personae}:
            # It was merged or split away, and its form goes with it.
            texts = [value for value in changed.values() if isinstance(value, str)]
            actions.keep_message(f"{refusal} You had typed: {' / '.join(texts)}", succeeded=False)


def _edit(study: Study, step: Callable[..., Entry | None], **arguments: Any) -> None:
    if actions.try_edit(study.workspace, study.draft, step, seen=study.draft.revision, **arguments) is None:
        _close()


def _merge(study: Study, persona: Persona) -> None:
    others = {other.id: other.name for other in study.draft.personae if other != persona}
    with st.popover("Merge", icon=":material/call_merge:", disabled=not others):
        key = f"merge-{persona.id}-{hash(tuple(others.items()))}"
        with st.form(key, border=False):
            st.selectbox("Merge it into", others, format_func=others.__getitem__, key=f"{key}-into")
            st.form_submit_button(
                "Merge them",
                on_click=lambda: _edit(study, merge_personae, cluster=persona.id, into=st.session_state[f"{key}-into"]),
            )


def _split(study: Study, persona: Persona, busy: bool) -> None:
    if len(persona.clusters) > 1:
        st.button(
            "Separate its clusters", icon=":material/call_split:", on_click=_edit, args=(study, split_persona),
            kwargs={"cluster": persona.id},
        )  # fmt: skip
        return

    def start() -> None:
        parts, label = st.session_state[f"split-{PARTS.name}"], f"Splitting “{persona.name}”"
        actions.start(study.workspace, study.draft, label, split_persona, cluster=persona.id, parts=parts)

    with st.popover("Split", icon=":material/call_split:", disabled=busy), st.form("split", border=False):
        parameter_input(PARTS, "split")
        st.caption("The largest part keeps the name. The other personae stay as they are.")
        st.form_submit_button("Split it", on_click=start)
