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
from egm_core.ui import questions
from egm_core.ui.text import plain

WIDTH = 215  # pixels: two boxes a row on a tablet, four on a laptop
MOST_WORDS = 24
_UNITS = {"Whole units": 1.0, "Cents": 0.01, "Credits": None}


@dataclass
class Draft:
    """The mapping as it will be saved. Every box shows it and writes to it, so no box has anything to forget."""

    key: str
    saved: Mapping
    mapping: Mapping
    asked: list[Question] = field(default_factory=list)  # and answered
    in_credits: bool = False

    def box(self, name: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
        """The options that tie a widget to the draft."""
        key = f"{self.key}-{name}"
        if key not in st.session_state or st.session_state[key] != value:
            st.session_state[key] = value
        return {"key": key, "on_change": lambda: change(st.session_state[key])}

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
        shared: dict[str, Any] = {"help": one.help, "placeholder": "None", "width": WIDTH}
        if name in matching.JOINED:
            tied = draft.box(name, chosen, change)
            row.multiselect(one.label, list(sample.columns), max_selections=2, wrap=True, **tied, **shared)
        else:  # only a box that starts at no index can be cleared
            tied = draft.box(name, next(iter(chosen), None), change)
            row.selectbox(one.label, list(sample.columns), None, **tied, **shared)


def event_inputs(draft: Draft, sample: Cells) -> None:
    """A box for each event word of the first rows, and for those that the user has explained."""
    if not (column := matching.suggest(sample, draft.mapping).get("event")):
        return
    known, values = names.MEANING_OF | draft.mapping.events, matching.values_of(sample.columns[column[0]])
    seen = list(dict.fromkeys(names.event_word(value, known) for value, _ in values.most_common()))[:MOST_WORDS]
    words = {names.simplify(word): word for word in [*draft.mapping.events, *seen]}
    row = st.expander("Event words").container(horizontal=True, vertical_alignment="bottom")
    for word in sorted(words):
        row.selectbox(
            plain(f"“{words[word][:40]}” means"), list(names.MEANINGS), None, names.MEANINGS.__getitem__,
            **draft.box(f"event-{word}", known.get(word), partial(draft.set_event, word)),
            placeholder="Choose", width=WIDTH - 16,
        )  # fmt: skip


def setting_inputs(draft: Draft, zone: str) -> None:
    """The time zone and the unit stay in view. The rest folds away."""
    mapping, row = draft.mapping, st.container(horizontal=True, vertical_alignment="bottom")
    row.selectbox(
        "Time zone", sorted(available_timezones()), width=WIDTH,
        help="The zone of times that have no offset. That of the first import becomes the workspace's.",
        **draft.box("zone", mapping.time_zone or zone, partial(draft.set, "time_zone")),
    )  # fmt: skip

    def set_unit(label: str | None) -> None:
        draft.in_credits = label == "Credits"
        draft.set("unit", label and (_UNITS[label] or 0.01))

    usual = [label for label, worth in _UNITS.items() if worth == mapping.unit and not draft.in_credits]
    unit = mapping.unit and next(iter(usual), "Credits")
    row.selectbox(
        "Amounts are in", list(_UNITS), None, placeholder="Automatic", width=WIDTH, **draft.box("unit", unit, set_unit)
    )
    if unit == "Credits":
        tied = draft.box("worth", mapping.unit, partial(draft.set, "unit"))
        row.number_input("One credit is worth", 1e-9, 1e9, step=0.01, format="%g", width=WIDTH, **tied)
    row = st.expander("Dates, numbers and signs").container(horizontal=True, vertical_alignment="bottom")
    for one in (setting for setting in SETTINGS if setting.name not in ("unit", "time_zone")):
        value = getattr(mapping, one.name) or (None if one.choices else one.kind())
        shared: dict[str, Any] = {"help": one.help, "width": WIDTH}
        shared |= draft.box(one.name, value, partial(draft.set, one.name))
        if one.choices:
            row.selectbox(
                one.label, list(one.choices), None, one.choices.__getitem__, placeholder="Automatic", **shared
            )
        else:
            (row.checkbox if one.kind is bool else row.text_input)(one.label, **shared)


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
