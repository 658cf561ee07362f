"""The boxes with which a user corrects how one kind of file is read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from egm_core.errors import Question
from egm_core.logs import matching, names
from egm_core.logs.files.cells import Cells
from egm_core.logs.mapping import SETTINGS, Mapping
from egm_core.ui import held, questions, state
from egm_core.ui.text import plain

WIDTH = 215  # pixels: two boxes a row on a tablet, four on a laptop
MOST_WORDS = 24
_UNITS = {"Whole units": 1.0, "Cents": 0.01, "Credits": None}


@dataclass
class Draft:
    """The mapping as it will be saved. Every box shows it and writes to it."""

    key: str
    saved: Mapping
    mapping: Mapping
    asked: list[Question] = field(default_factory=list)  # and answered
    in_credits: bool = False

    def box(
        self, change: Callable[[Any], None], widget: Callable[..., Any], label: str, name: str, **options: Any
    ) -> None:
        """Draw one of `held`'s widgets with the draft's value as its `default`, and hand any other to `change`."""
        name = f"{self.key}-{name}"
        value = widget(label, name, link=False, **{"width": WIDTH, **options})
        if state.get(name) is not None:
            change(value)
            state.put({name: None})
            st.rerun()

    def set(self, name: str, value: Any) -> None:
        changed: dict[str, Any] = {name: value or None}
        self.mapping = replace(self.mapping, **changed)

    def set_column(self, name: str, chosen: str | list[str] | None) -> None:
        given = "+".join(chosen) if isinstance(chosen, list) else chosen or ""
        self.mapping = Mapping(columns={name: given}).over(self.mapping)

    def set_event(self, word: str, meaning: str | None) -> None:
        events = {**self.mapping.events, word: meaning or ""}
        self.mapping = replace(self.mapping, events={word: to for word, to in events.items() if to})

    def forget(self, key: str) -> None:
        self.mapping = replace(self.mapping, answers={k: to for k, to in self.mapping.answers.items() if k != key})


def ask(draft: Draft, question: Question) -> None:
    if (choice := questions.choose(question, f"{draft.key}-{len(draft.asked)}")) is not None:
        draft.mapping = draft.mapping.answered({question.key: choice})
        draft.asked.append(question)
        st.rerun()


def column_inputs(draft: Draft, sample: Cells) -> None:
    suggested, row = matching.suggest(sample, draft.mapping), st.container(horizontal=True)
    for name, one in names.FIELDS.items():
        chosen, change = list(suggested.get(name, ())), partial(draft.set_column, name)
        shared: dict[str, Any] = {"choices": list(sample.columns), "help": one.help, "on": row}
        if name in matching.JOINED:
            shared |= {"default": chosen, "placeholder": "None", "max_selections": 2, "wrap": True}
            draft.box(change, held.several, one.label, name, **shared)
        else:
            draft.box(change, held.maybe, one.label, name, default=next(iter(chosen), None), none="None", **shared)


def event_inputs(draft: Draft, sample: Cells) -> None:
    """A box for each event word of the first rows, and for those that the user has explained."""
    if not (column := matching.suggest(sample, draft.mapping).get("event")):
        return
    known, values = names.MEANING_OF | draft.mapping.events, matching.values_of(sample.columns[column[0]])
    seen = list(dict.fromkeys(names.event_word(value, known) for value, _ in values.most_common()))[:MOST_WORDS]
    words = {names.simplify(word): word for word in [*draft.mapping.events, *seen]}
    row = st.expander("Event words").container(horizontal=True, vertical_alignment="bottom")
    for word in sorted(words):
        draft.box(
            partial(draft.set_event, word), held.maybe, plain(f"“{words[word][:40]}” means"), f"event-{word}",
            choices=names.MEANINGS, default=known.get(word), none="Not said", width=WIDTH - 16, on=row,
        )  # fmt: skip


def setting_inputs(draft: Draft, zone: str) -> None:
    """The time zone and the unit stay in view. The rest folds away."""
    mapping, row = draft.mapping, st.container(horizontal=True, vertical_alignment="bottom")
    draft.box(
        partial(draft.set, "time_zone"), held.one, "Time zone", "zone", choices=sorted(available_timezones()),
        default=mapping.time_zone or zone, on=row,
        help="The zone of times that have no offset. That of the first import becomes the workspace's.",
    )  # fmt: skip

    def set_unit(label: str | None) -> None:
        draft.in_credits = label == "Credits"
        draft.set("unit", label and (_UNITS[label] or 0.01))

    usual = [label for label, worth in _UNITS.items() if worth == mapping.unit and not draft.in_credits]
    unit = mapping.unit and next(iter(usual), "Credits")
    draft.box(
        set_unit, held.maybe, "Amounts are in", "unit", choices=list(_UNITS), default=unit, none="Automatic", on=row
    )
    if unit == "Credits":
        draft.box(
            partial(draft.set, "unit"), held.number, "One credit is worth", "worth", default=float(mapping.unit or 0),
            low=1e-9, high=1e9, step=0.01, format="%g", on=row,
        )  # fmt: skip
    row = st.expander("Dates, numbers and signs").container(horizontal=True, vertical_alignment="bottom")
    for one in (setting for setting in SETTINGS if setting.name not in ("unit", "time_zone")):
        value = getattr(mapping, one.name) or (None if one.choices else one.kind())
        widget: Callable[..., Any] = held.tick if one.kind is bool else held.text
        if one.choices:
            widget = partial(held.maybe, choices=one.choices, none="Automatic")
        draft.box(partial(draft.set, one.name), widget, one.label, one.name, default=value, help=one.help, on=row)


def answer_list(draft: Draft) -> None:
    """The answers that no box shows."""
    if not draft.mapping.answers:
        return
    asked, place = {question.key: question for question in draft.asked}, st.expander("Your answers")
    for key, choice in draft.mapping.answers.items():
        text, button = place.columns([5, 1], vertical_alignment="center")
        said = f"{asked[key].text} {asked[key].choices.get(choice)}." if key in asked else f"{key}: {choice}"
        text.markdown(plain(said))
        button.button("Ask again", key=f"{draft.key}-forget-{key}", on_click=draft.forget, args=[key])
