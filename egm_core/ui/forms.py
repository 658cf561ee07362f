"""Forms for things that colleagues can change too.

A form remembers what its author began from. A step refuses to save if that is no longer what is stored, and a refusal
changes nothing here, so that Save is refused however often it is pressed. Only `show_clash` offers a way past.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any
from uuid import uuid4

import streamlit as st

from egm_core.personae.persona import name_key
from egm_core.store.workspace import Workspace
from egm_core.ui import state
from egm_core.ui.personae.actions import attempt
from egm_core.ui.text import plain

Parts = dict[str, Any]


@dataclass
class Form:
    was: Parts  # as stored when the typing began, or at this form's last save
    seen: int = 0  # the revision of `was`, for a step that asks for one
    sent: Parts = field(default_factory=dict)  # saved, and still in the boxes as it was typed
    id: str = field(default_factory=lambda: uuid4().hex)
    lock: Lock = field(default_factory=Lock)  # the two runs of a double click overlap

    def name_of(self, part: str) -> str:
        return f"{part}-{self.id}"

    def typed(self) -> Parts:
        """The parts that were changed. No other is sent, so that saving keeps another person's part."""
        typed = {}
        for part, was in self.was.items():
            if (text := state.get(self.name_of(part))) is not None:
                value = text == "True" if isinstance(was, bool) else text
                if value not in (was, self.sent.get(part)):
                    typed[part] = value
        return typed

    def forget(self, *parts: str) -> None:
        state.put(dict.fromkeys(map(self.name_of, parts)))

    def follow(self, now: Parts, revision: int = 0) -> bool:
        """Before drawing, go on from what is stored `now`. False if that clashes with what is typed."""
        typed = self.typed()
        self.forget(*self.was.keys() - typed.keys())
        self.sent = {}
        if any(now[part] not in (self.was[part], value) for part, value in typed.items()):
            return False
        self.was, self.seen = now, revision
        return True

    def save(self, write: Callable[[Parts], tuple[Parts, str]], place: str = "top") -> None:
        """`write` stores what is typed, and returns those parts as stored and a message.

        The form goes on from there, since it may be saved again before the page is next drawn.
        """

        def action() -> str:
            stored, message = write(typed)
            self.was, self.sent = self.was | stored, self.sent | typed
            return message

        with self.lock:
            if typed := self.typed():
                attempt(action, place)

    def show_clash(
        self, what: str, now: Parts, save: Callable[[], None], revision: int = 0,
        in_form: bool = False,
    ) -> None:  # fmt: skip
        """Show the stored version, and offer to replace exactly that one.

        Draw it below Save. Messages push a form down, so a double click could land on anything above.
        """
        began, key = self.was, f"{self.id}-{revision}-{now}"
        button: Callable[..., bool] = st.form_submit_button if in_form else st.button

        def insist() -> None:
            if self.was is began:
                self.was, self.seen = now, revision
            save()

        texts = [
            f"Its {part} is now “{text}”."
            for part, text in now.items()
            if isinstance(text, str) and text != began[part]
        ]
        st.warning(plain(" ".join([what, *texts])))
        with st.container(horizontal=True):
            button("Save mine instead", key=f"mine-{key}", on_click=insist)
            button("Load that version", key=f"theirs-{key}", on_click=self.forget, args=list(now))


class Named:
    """For a form that saves under a typed name, in a topic of `Workspace.save`. Pass `seen` to its step."""

    def __init__(self, workspace: Workspace, topic: str) -> None:
        self.workspace, self.topic = workspace, topic
        self.seen = state.keep(f"seen-{topic}", lambda: workspace.saved(topic))  # it lasts as long as what is typed

    def accept(self, name: str) -> None:
        """What stands under the name is this page's own, or has just been loaded into its form."""
        self.seen.update(self._stored(name))

    def show_clash(self, name: str, button: str, describe: Callable[[Any], str]) -> None:
        """As `Form.show_clash`. `button` is the label of the `held.button` that saves."""

        def insist(shown: Parts) -> None:
            self.seen.update(shown)
            state.here().clicks.add(button)

        for spelled, value in self._stored(name).items():
            if value != self.seen.get(spelled):
                st.warning(plain(f"“{spelled}” was saved after you first opened this page, as: {describe(value)}"))
                key = f"mine-{self.topic}-{spelled}-{value}"
                st.button("Save mine instead", key=key, on_click=insist, args=[{spelled: value}])

    def _stored(self, name: str) -> Parts:
        saved = self.workspace.saved(self.topic)
        return {other: value for other, value in saved.items() if name_key(other) == name_key(name)}


def empty_later(*names: str) -> None:
    """These boxes are saved. They stay on screen until `empty_saved`, and until then can be saved again."""
    state.keep("saved boxes", dict[str, str | None]).update({name: state.get(name) for name in names})


def empty_saved() -> None:
    """Before drawing, empty the boxes of `empty_later`, unless the typing has gone on or a click waits for them."""
    saved: dict[str, str | None] = state.keep("saved boxes", dict)
    if saved and not state.here().clicks and all(state.get(name) == text for name, text in saved.items()):
        state.put(dict.fromkeys(saved))
    saved.clear()
