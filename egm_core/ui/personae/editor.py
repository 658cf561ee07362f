"""The form that names a persona, and the buttons that merge and split it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import streamlit as st

from egm_core.personae.persona import NAME_LENGTH, TEXT_LENGTH, Persona
from egm_core.steps.personae_edits import (
    PARTS,
    EditConflictError,
    accept_suggestions,
    merge_personae,
    name_persona,
    split_persona,
)
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace
from egm_core.ui import held, state, widgets
from egm_core.ui.personae import actions
from egm_core.ui.personae.study import Study
from egm_core.ui.text import plain


@dataclass(repr=False)  # `try_edit` knows a double click by the repr of `save`, which must not change as it saves
class Form:
    """A persona as it was when the typing in its form began."""

    persona: Persona
    seen: int
    id: str = field(default_factory=lambda: uuid4().hex)

    def name_of(self, part: str) -> str:
        return f"{part}-{self.id}"

    def typed(self) -> dict[str, Any]:
        """The parts that were changed. No other is sent, so that saving keeps another person's part."""
        texts = {part: state.get(self.name_of(part)) for part in ("name", "description", "playstyle")}
        typed = {
            part: text == "True" if part == "playstyle" else text for part, text in texts.items() if text is not None
        }
        return {part: value for part, value in typed.items() if value != _parts(self.persona)[part]}

    def save(self, workspace: Workspace, run: int, seen: int, **typed: Any) -> Entry | None:
        """The form goes on from what it saved, since it may be saved again before the page is next drawn."""
        if entry := name_persona(workspace, self.persona.id, run=run, seen=seen, **typed):
            self.persona, self.seen = replace(self.persona, **typed), entry.id
        return entry

    def forget(self, *parts: str) -> None:
        state.put(dict.fromkeys(map(self.name_of, parts or _parts(self.persona))))


def show_editor(study: Study, persona: Persona, busy: bool) -> None:
    form, notice, now = _form(study, persona), st.container(), _parts(persona)
    typed, later = form.typed(), study.draft.changes_since(form.seen, persona.clusters)
    if later and any(now[part] not in (_parts(form.persona)[part], value) for part, value in typed.items()):
        entry, change = later[-1]
        notice.warning(plain(f"{entry.author} changed this after you opened it. {change.text}."))
        notice.button("Load that version", on_click=form.forget)
    else:
        if untouched := [part for part in now if part not in typed and now[part] != _parts(form.persona)[part]]:
            form.forget(*untouched)
        form.persona, form.seen = persona, study.draft.revision
    was = _parts(form.persona)
    with st.container(border=True):
        held.text("Name", form.name_of("name"), was["name"], max_chars=NAME_LENGTH, placeholder=form.persona.name)
        held.text(
            "Description", form.name_of("description"), was["description"], "text_area", max_chars=TEXT_LENGTH,
            placeholder="What partners will read on its card",
        )  # fmt: skip
        held.tick(
            "This is a playstyle", form.name_of("playstyle"), was["playstyle"], link=False,
            help="Untick for faults, tests and leftovers. Partners' cards and classifiers leave those out.",
        )  # fmt: skip
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Save", type="primary", on_click=_save, args=(study, form))
            st.caption("Unsaved changes" if form.typed() else "")
    if proposal := study.proposals.get(persona.id):
        st.caption(f"Proposed name: **{plain(proposal.name)}**. {plain(proposal.reason)}")
        st.button("Use the proposed name", on_click=_accept, args=(study, form))
    elif match := study.matches.get(persona.id):
        st.caption(f"Its sessions overlap by {match.overlap:.0%} with the earlier **{plain(match.earlier.name)}**.")
    with st.container(horizontal=True):
        _merge(study, persona)
        _split(study, persona, busy)


def _parts(persona: Persona) -> dict[str, Any]:
    return {"name": persona.name * persona.named, "description": persona.description, "playstyle": persona.playstyle}


def _form(study: Study, persona: Persona) -> Form:
    """A form goes with its persona through a merge or a split."""
    forms: list[Form] = state.keep(f"forms-{study.draft.run.id}", list)
    own = [form for form in forms if study.draft.continuing(form.persona.id) == persona]
    if not own:
        own.append(Form(persona, study.draft.revision))
        forms += own
    return max(own, key=lambda form: bool(form.typed()))


def _save(study: Study, form: Form) -> None:
    seen = form.seen  # first, since a double click's other half may save meanwhile
    if not (typed := form.typed()):
        return
    refusal = actions.try_edit(study.workspace, study.draft, form.save, seen=seen, **typed)
    if refusal is None:
        form.forget()
    elif isinstance(refusal, EditConflictError):
        form.seen = refusal.revision


def _accept(study: Study, form: Form) -> None:
    form.forget("name")
    _edit(study, accept_suggestions, clusters=[form.persona.id])


def _edit(study: Study, step: Callable[..., Entry | None], **arguments: Any) -> None:
    actions.edit(study.workspace, study.draft, step, seen=study.draft.revision, **arguments)


def _merge(study: Study, persona: Persona) -> None:
    others = {other.id: other.name for other in study.draft.personae if other != persona}
    with widgets.popover("Merge", not others, persona.clusters, icon=":material/call_merge:"):
        if others:
            into = held.one("Merge it into", "into", others, link=False, about=persona.clusters)
            st.button(
                "Merge them", f"merge-{persona.clusters}",
                on_click=lambda: _edit(study, merge_personae, cluster=persona.id, into=int(state.get("into") or into)),
            )  # fmt: skip


def _split(study: Study, persona: Persona, busy: bool) -> None:
    if len(persona.clusters) > 1:
        st.button(
            "Separate its clusters", icon=":material/call_split:", on_click=_edit, args=(study, split_persona),
            kwargs={"cluster": persona.id},
        )  # fmt: skip
        return
    with widgets.popover("Split", busy, persona.id, icon=":material/call_split:"):
        parts = widgets.parameter_input(PARTS, link=False)
        st.caption("The largest part keeps the name. The other personae stay as they are.")

        def start() -> None:
            label, arguments = f"Splitting “{persona.name}”", {"parts": int(state.get(PARTS.name) or parts)}
            actions.start(study.workspace, study.draft, label, split_persona, cluster=persona.id, **arguments)

        st.button("Split it", f"split-{persona.id}", disabled=busy, on_click=start)
