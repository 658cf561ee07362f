"""Buttons that change personae.

Their work is done in callbacks, whose arguments were fixed when the page was drawn: an edit is thus checked against
what its author had on screen, and not against what the rerun has just read.
"""

from collections.abc import Callable, Iterable
from threading import Lock
from typing import Any

import streamlit as st

from egm_core.errors import explain
from egm_core.jobs import job as jobs
from egm_core.results.persona_draft import PersonaDraft
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace
from egm_core.ui import state, work
from egm_core.ui.text import plain

TOPIC = "personae"


def attempt(action: Callable[[], str | None], place: str = "top", once: object = None) -> Exception | None:
    """Do it, and keep its message or its refusal for `show_message`. Returns the refusal.

    The last action to succeed is not repeated for the same `once`, where a double click would conflict with itself.
    So `once` must hold all that the action reads, typed text too.
    """
    page, deed = state.here(), repr(once)
    try:
        with state.keep("attempting", Lock):
            if once is None or (message := page.done.get(deed)) is None:
                message = action() or ""
                page.done = {deed: message}
            page.messages[place] = message, True
    except Exception as error:
        if (explained := explain(error)) is None:
            raise
        page.messages[place] = explained.text, False
        return error
    return None


def act(action: Callable[[], str | None], once: object = None) -> None:
    """`attempt` as a button's callback."""
    attempt(action, once=once)


def show_message(place: str = "top") -> None:
    message, succeeded = state.here().messages.get(place, ("", True))
    if message:
        (st.success if succeeded else st.error)(plain(message))


def past_own_names(draft: PersonaDraft, seen: int, clusters: Iterable[int]) -> int:
    """`seen`, moved past what this page has itself named or described since, up to any other change to the clusters."""
    own = _own_entries()
    for entry, _ in draft.changes_since(seen, clusters):
        if entry.id not in own or entry.action not in ("describe", "accept"):
            break
        seen = entry.id
    return seen


def apply(
    workspace: Workspace, draft: PersonaDraft, step: Callable[..., Entry | None], **arguments: Any
) -> tuple[Entry | None, str]:
    """Make an edit to the clustering on screen. Returns its entry, and what to tell its author."""
    own = _own_entries()  # first, since a run that is cut short ends when it next touches the state
    if entry := step(workspace, run=draft.run.id, **arguments):
        own.add(entry.id)
    if (job := jobs.latest(workspace, TOPIC)) and job.status != "running":
        jobs.dismiss(job)
    return entry, f"{entry.payload['text']}." if entry else "Nothing changed."


def try_edit(
    workspace: Workspace, draft: PersonaDraft, step: Callable[..., Entry | None], **arguments: Any
) -> Exception | None:
    """`apply` once, however often it is clicked. Returns any refusal."""
    once = step, draft.run.id, draft.revision, arguments | {"seen": None}  # the first click may move `seen`
    return attempt(lambda: apply(workspace, draft, step, **arguments)[1], once=once)


def edit(workspace: Workspace, draft: PersonaDraft, step: Callable[..., Entry | None], **arguments: Any) -> None:
    """`try_edit` as a button's callback."""
    try_edit(workspace, draft, step, **arguments)


def start(workspace: Workspace, draft: PersonaDraft, label: str, step: Callable[..., Any], **arguments: Any) -> None:
    """Start an edit that needs a worker."""

    def action() -> None:
        work.start(workspace, TOPIC, label, step, {"run": draft.run.id, "seen": draft.revision, **arguments})

    attempt(action)


def _own_entries() -> set[int]:
    return state.keep("own entries", set)
