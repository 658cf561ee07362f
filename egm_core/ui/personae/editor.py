"""The form that names a persona, and the buttons that merge and split it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from egm_core.personae.persona import NAME_LENGTH, TEXT_LENGTH, Persona
from egm_core.results.persona_draft import load_draft
from egm_core.steps.personae_edits import (
    PARTS,
    accept_suggestions,
    merge_personae,
    name_persona,
    split_persona,
)
from egm_core.store.records import Entry
from egm_core.ui import held, state, widgets
from egm_core.ui.forms import Form, Parts
from egm_core.ui.personae import actions
from egm_core.ui.personae.study import Study
from egm_core.ui.text import plain


def show_editor(study: Study, persona: Persona, busy: bool) -> None:
    form, now, revision = _form(study, persona), _parts(persona), study.draft.revision
    later = study.draft.changes_since(
        actions.past_own_names(study.draft, form.seen, persona.clusters), persona.clusters
    )
    if not later:  # any difference is this page's own doing
        form.was = form.was | {part: now[part] for part in form.typed()}
    agrees = form.follow(now, revision)
    was, save = form.was, partial(_save, study, persona, form)
    with st.container(border=True):
        held.text("Name", form.name_of("name"), was["name"], max_chars=NAME_LENGTH, placeholder=persona.name)
        # Not next to Save: a save can move the form, and the second half of a double click would untick it.
        held.tick(
            "This is a playstyle", form.name_of("playstyle"), was["playstyle"], link=False,
            help="Untick for faults, tests and leftovers. Partners' cards and classifiers leave those out.",
        )  # fmt: skip
        held.text(
            "Description", form.name_of("description"), was["description"], "text_area", max_chars=TEXT_LENGTH,
            placeholder="What partners will read on its card",
        )  # fmt: skip
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Save", type="primary", on_click=save)
            st.caption("Unsaved changes" if form.typed() else "")
        actions.show_message(form.id)  # above, it would move a box under the second half of a double click
        if not agrees:
            authors = " and ".join(dict.fromkeys(entry.author for entry, _ in later))
            changes = "".join(f" {change.text}." for entry, change in later if entry.action != "describe")
            form.show_clash(f"{authors} changed this after you opened it.{changes}", now, save, revision)
    if proposal := study.proposals.get(persona.id):
        st.caption(f"Proposed name: **{plain(proposal.name)}**. {plain(proposal.reason)}")
        st.button("Use the proposed name", on_click=_accept, args=(study, persona, form))
    elif match := study.matches.get(persona.id):
        st.caption(f"Its sessions overlap by {match.overlap:.0%} with the earlier **{plain(match.earlier.name)}**.")
    with st.container(horizontal=True):
        _merge(study, persona)
        _split(study, persona, busy)


def _parts(persona: Persona) -> Parts:
    return {"name": persona.name * persona.named, "description": persona.description, "playstyle": persona.playstyle}


def _form(study: Study, persona: Persona) -> Form:
    """A form goes with its persona through a merge or a split."""
    forms: list[tuple[int, Form]] = state.keep(f"forms-{study.draft.run.id}", list)
    own = [form for cluster, form in forms if study.draft.continuing(cluster) == persona]
    if not own:
        own.append(Form(_parts(persona), study.draft.revision))
        forms.append((persona.id, own[0]))
    return max(own, key=lambda form: bool(form.typed()))


def _seen(study: Study, seen: int, *clusters: int) -> int:
    """For a callback, whose draft is from before any save that came since the page was drawn."""
    return actions.past_own_names(load_draft(study.workspace, study.draft.run), seen, clusters)


def _save(study: Study, persona: Persona, form: Form) -> None:
    def write(typed: Parts) -> tuple[Parts, str]:
        seen = _seen(study, form.seen, persona.id)
        entry, text = actions.apply(study.workspace, study.draft, name_persona, cluster=persona.id, seen=seen, **typed)
        form.seen = entry.id if entry else seen
        stored = _parts(load_draft(study.workspace, study.draft.run, form.seen).state.holding(persona.id))
        return {part: stored[part] for part in typed}, text

    form.save(write, form.id)


def _accept(study: Study, persona: Persona, form: Form) -> None:
    if _edit(study, accept_suggestions, [persona.id], clusters=[persona.id]) is None:
        form.forget("name")


def _edit(study: Study, step: Callable[..., Entry | None], touched: list[int], **arguments: Any) -> Exception | None:
    seen = _seen(study, study.draft.revision, *touched)
    return actions.try_edit(study.workspace, study.draft, step, seen=seen, **arguments)


def _merge(study: Study, persona: Persona) -> None:
    others = {other.id: other.name for other in study.draft.personae if other != persona}
    with widgets.popover("Merge", not others, persona.clusters, icon=":material/call_merge:"):
        if others:
            into = held.one("Merge it into", "into", others, link=False, about=persona.clusters)

            def merge() -> None:
                other = int(state.get("into") or into)
                _edit(study, merge_personae, [persona.id, other], cluster=persona.id, into=other)

            st.button("Merge them", f"merge-{persona.clusters}", on_click=merge)


def _split(study: Study, persona: Persona, busy: bool) -> None:
    if len(persona.clusters) > 1:

        def separate() -> None:
            _edit(study, split_persona, [persona.id], cluster=persona.id)

        st.button("Separate its clusters", icon=":material/call_split:", on_click=separate)
        return
    with widgets.popover("Split", busy, persona.id, icon=":material/call_split:"):
        parts = widgets.parameter_input(PARTS, link=False)
        st.caption("The largest part keeps the name. The other personae stay as they are.")

        def start() -> None:
            label, arguments = f"Splitting “{persona.name}”", {"parts": int(state.get(PARTS.name) or parts)}
            arguments["seen"] = _seen(study, study.draft.revision, persona.id)
            actions.start(study.workspace, study.draft, label, split_persona, cluster=persona.id, **arguments)

        st.button("Split it", f"split-{persona.id}", disabled=busy, on_click=start)
