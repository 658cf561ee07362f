"""The widgets with which a user corrects how one kind of file is read."""

from collections.abc import Collection
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from egm_core.logs import matching, names
from egm_core.logs.files.cells import Cells
from egm_core.logs.mapping import SETTINGS, Mapping
from egm_core.ui import widgets
from egm_core.ui.text import plain

PER_ROW = 4
MOST_WORDS = 24


def column_inputs(header: tuple[str, ...], sample: Cells, saved: Mapping, key: str, confirmed: bool) -> dict[str, str]:
    """A box for each field, filled by name. Returns nothing new until the user changes or confirms one."""
    suggested = matching.suggest(header, sample, saved)
    chosen: dict[str, tuple[str, ...]] = {}
    for position, (name, field) in enumerate(names.FIELDS.items()):
        if position % PER_ROW == 0:
            row = st.columns(PER_ROW)
        default = suggested.get(name, ())
        shared: dict[str, Any] = {"key": f"{key}-{name}", "help": field.help, "placeholder": "None"}
        with row[position % PER_ROW]:
            if name in matching.JOINED:
                chosen[name] = tuple(st.multiselect(field.label, header, default, max_selections=2, **shared))
            else:
                # Only a box that starts at no index can be cleared.
                st.session_state.setdefault(shared["key"], default[0] if default else None)
                column = st.selectbox(field.label, header, None, **shared)
                chosen[name] = (column,) if column else ()
    if not confirmed and {name: columns for name, columns in chosen.items() if columns} == suggested:
        return saved.columns
    return {
        name: "+".join(columns)
        for name, columns in chosen.items()
        if columns or confirmed or name in suggested or name in saved.columns
    }


def event_inputs(header: tuple[str, ...], sample: Cells, mapping: Mapping, late: list[str], key: str) -> dict[str, str]:
    """A box for each event word. Those that need an answer come first; `late` ones are from beyond the sample."""
    column = matching.suggest(header, sample, mapping).get("event")
    if not column:
        return mapping.events
    seen = [word for word, _ in matching.values_of(sample.columns[column[0]]).most_common(MOST_WORDS)]
    words = {names.simplify(word): word for word in [*seen, *late]}
    known = names.MEANING_OF | mapping.events
    meanings, chosen = list(names.MEANINGS), dict(mapping.events)
    unknown = any(word not in known for word in words)
    with st.expander("Event words", expanded=unknown):
        for position, word in enumerate(sorted(words, key=known.__contains__)):
            if position % PER_ROW == 0:
                row = st.columns(PER_ROW, vertical_alignment="bottom")
            meaning = row[position % PER_ROW].selectbox(
                plain(f"“{words[word][:40]}” means"), meanings, meanings.index(known[word]) if word in known else None,
                names.MEANINGS.__getitem__, key=f"{key}-event-{word}", placeholder="Choose",
            )  # fmt: skip
            if meaning and meaning != known.get(word):
                chosen[word] = meaning
    return chosen


def setting_inputs(saved: Mapping, zone: str, asked: Collection[str], key: str) -> dict[str, Any]:
    """The time zone, the unit and whatever has been asked stay in view. The rest folds away."""
    values = saved.to_json()
    shown = [setting for setting in SETTINGS if setting.name in {"unit", *asked} - {"time_zone"}]
    row = st.columns(max(PER_ROW, len(shown) + 1), vertical_alignment="bottom")
    zones = sorted(available_timezones())
    own = row[0].selectbox(
        "Time zone", zones, zones.index(saved.time_zone or zone), key=f"{key}-zone",
        help="The zone of times that have no offset. That of the first import becomes the workspace's.",
    )  # fmt: skip
    chosen = {"time_zone": own if own != zone or saved.time_zone else None}
    for place, setting in zip(row[1:], shown, strict=False):
        with place:
            chosen[setting.name] = widgets.parameter_input(setting, key, values.get(setting.name))
    with st.expander("Dates, numbers and signs"):
        chosen |= widgets.parameter_inputs([s for s in SETTINGS if s.name not in chosen], key, values)
    return {name: value for name, value in chosen.items() if value}
