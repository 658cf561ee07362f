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

WIDTH = 215  # pixels: two boxes a row on a tablet, four on a laptop
MOST_WORDS = 24
_UNITS = {"Whole units, such as $": 1.0, "Cents": 0.01, "Credits": None}


def column_inputs(header: tuple[str, ...], sample: Cells, saved: Mapping, key: str, confirmed: bool) -> dict[str, str]:
    """A box for each field, filled by name. Returns nothing new until the user changes or confirms one."""
    suggested = matching.suggest(header, sample, saved)
    chosen: dict[str, tuple[str, ...]] = {}
    row = st.container(horizontal=True)
    for name, field in names.FIELDS.items():
        default = suggested.get(name, ())
        shared: dict[str, Any] = {"key": f"{key}-{name}", "help": field.help, "placeholder": "None", "width": WIDTH}
        if name in matching.JOINED:
            chosen[name] = tuple(row.multiselect(field.label, header, default, max_selections=2, wrap=True, **shared))
        else:
            # Only a box that starts at no index can be cleared.
            st.session_state.setdefault(shared["key"], default[0] if default else None)
            column = row.selectbox(field.label, header, None, **shared)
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
        row = st.container(horizontal=True, vertical_alignment="bottom")
        for word in sorted(words, key=known.__contains__):
            meaning = row.selectbox(
                plain(f"“{words[word][:40]}” means"), meanings, meanings.index(known[word]) if word in known else None,
                names.MEANINGS.__getitem__, key=f"{key}-event-{word}", placeholder="Choose", width=WIDTH - 16,
            )  # fmt: skip
            if meaning and meaning != known.get(word):
                chosen[word] = meaning
    return chosen


def setting_inputs(saved: Mapping, zone: str, asked: Collection[str], key: str) -> dict[str, Any]:
    """The time zone, the unit and whatever has been asked stay in view. The rest folds away."""
    values = saved.to_json()
    shown = [setting for setting in SETTINGS if setting.name in set(asked) - {"unit", "time_zone"}]
    chosen = widgets.parameter_inputs(shown, key, values, columns=2)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    zones = sorted(available_timezones())
    own = row.selectbox(
        "Time zone", zones, zones.index(saved.time_zone or zone), key=f"{key}-zone", width=WIDTH,
        help="The zone of times that have no offset. That of the first import becomes the workspace's.",
    )  # fmt: skip
    chosen["time_zone"] = own if own != zone or saved.time_zone else None
    units = list(_UNITS)
    start = None if saved.unit is None else next((i for i, u in enumerate(units) if _UNITS[u] == saved.unit), 2)
    unit = row.selectbox("Amounts are in", units, start, key=f"{key}-unit", placeholder="Automatic", width=WIDTH)
    chosen["unit"] = _UNITS[unit] if unit else None
    if unit == "Credits":
        worth = saved.unit or 0.01
        chosen["unit"] = row.number_input(
            "One credit is worth", 1e-9, 1e9, worth, 0.01, "%g", key=f"{key}-worth", width=WIDTH
        )
    with st.expander("Dates, numbers and signs"):
        chosen |= widgets.parameter_inputs([s for s in SETTINGS if s.name not in chosen], key, values, columns=2)
    return {name: value for name, value in chosen.items() if value}
