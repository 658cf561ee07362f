"""The views of one search's prototypes."""

from functools import partial

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.prototypes import FEWEST_SPOKES, radar_figure, spokes
from egm_core.personae.persona import NAME_LENGTH
from egm_core.prototypes.profiles import Profiles, Prototype
from egm_core.prototypes.settings import METHODS
from egm_core.prototypes.tables import ballot_table, prototype_table, support_table
from egm_core.steps.prototypes import Search, name_history, name_prototype
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.forms import Form, Parts
from egm_core.ui.personae import actions
from egm_core.ui.personae.replay import show_session
from egm_core.ui.text import plain

PROFILES, TABLES, ONE, PAIRS = "Profiles", "Tables", "One prototype", "Kernels and distances"
EXPLANATIONS = {
    "kmeb": "Records on the edge of the data. 30 ways of measuring the edge, each a kernel and a distance, vote.",
    "sivm": "Records as unlike each other as can be found, in the order found: the corners of the largest simplex.",
}
LONE = (
    "The lone support vector: the record that pairs most often return when held to one. They keep it at any "
    "count, so its votes come easily. The paper leaves such a record out."
)
RADAR = "A spoke runs from the lowest of all near the centre to the highest at the rim, by rank. Dotted: the median."


def cards(profiles: Profiles, names: dict[int, str], search: int) -> None:
    if len(spokes(profiles)) >= FEWEST_SPOKES:
        st.caption(RADAR)
    for method, found in profiles.prototypes.items():
        st.subheader(METHODS[method], anchor=False)
        st.caption(EXPLANATIONS[method])
        with st.container(horizontal=True):
            for prototype in found:
                with st.container(border=True, width=400, height="stretch"):
                    _card(profiles, prototype, names, method, search)


def _card(profiles: Profiles, prototype: Prototype, names: dict[int, str], method: str, search: int) -> None:
    st.markdown(f"**{plain(_title(prototype, names))}**")
    with st.container(horizontal=True, gap="small"):
        if prototype.votes is not None:
            st.badge(f"{prototype.votes:g} of 30 votes")
        records = "records" if prototype.session_id is None else "sessions"
        st.badge(f"{wording.percent(prototype.share)} of {records} are most like it", color="gray")
        if prototype.lone:
            st.badge("Easy votes", color="orange", help=LONE)
    _radar(profiles, prototype, f"{method}-{prototype.row}", 280)
    st.caption(plain(profiles.stands_out(prototype)))
    label = "Open and name" if prototype.session_id is None else "Open its session"
    opened = {"search": search, "view": ONE, "prototype": prototype.place}
    st.button(
        label,
        f"open-{method}-{prototype.row}",
        on_click=state.put,
        args=[opened],
        type="tertiary",
        icon=":material/hub:",
    )


def tables(profiles: Profiles, names: dict[int, str]) -> None:
    shown = {
        "Lone": st.column_config.CheckboxColumn(help=LONE),
        "Votes": st.column_config.NumberColumn(help="1 from each pair that hit the count, 0.5 from one off by one."),
        "Nearest, %": st.column_config.NumberColumn(
            format="%.1f", help="The share of records that are nearer to this prototype than to the others."
        ),
    }
    formats = {"$": "%.2f", "share": "percent"}
    for column in profiles.columns.values():
        if column.unit in formats:
            shown[column.title] = st.column_config.NumberColumn(format=formats[column.unit])
    for method in profiles.prototypes:
        st.subheader(METHODS[method], anchor=False)
        st.caption(EXPLANATIONS[method])
        show.table(prototype_table(profiles, method, names), f"prototypes {method}", column_config=shown)


def pairs(profiles: Profiles, count: int) -> None:
    st.caption(
        f"Support vectors of each pair, when asked for {count}. A pair that hit the count has one vote. One that "
        "missed shows its nearest counts below and above: off by one has half a vote, and * has none."
    )
    show.table(support_table(profiles), "support vectors")
    st.subheader("Every solution", anchor=False)
    show.table(ballot_table(profiles), "solutions")


def one(workspace: Workspace, result: Search, profiles: Profiles, names: dict[int, str]) -> None:
    records = {prototype.place: prototype for prototype in profiles.by_row.values()}
    choice, naming = st.columns([2, 3], vertical_alignment="bottom")
    prototype = records[held.one("Prototype", "prototype", list(records), on=choice)]
    with naming:
        _name_form(workspace, result, prototype, names.get(prototype.row, ""))
    st.subheader(plain(_title(prototype, names)), anchor=False)
    st.markdown(plain(profiles.stands_out(prototype)))
    if prototype.lone:
        st.caption(LONE)
    if prototype.session_id is not None:
        show_session(workspace, result.source(kinds.SESSIONS), prototype.session_id, "prototype")
    if details := [f"{name}: {value}" for name, value in prototype.details.items() if value is not None]:
        st.caption(plain(" · ".join(details)))
    with st.container(horizontal=True):
        with st.container(width=460):
            _radar(profiles, prototype, "one", 340)
        with st.container(width=460):
            show.table(_beside_the_rest(profiles, prototype), "prototype values", height="content")
    if entries := name_history(workspace, result)[prototype.row]:
        with st.expander("History of its name"):
            times = pd.to_datetime([entry.created for entry in entries]).tz_convert(workspace.time_zone)
            history = {"When": times.strftime("%Y-%m-%d %H:%M"), "Who": [entry.author for entry in entries]}
            show.table(pd.DataFrame(history | {"Name": [e.payload["name"] for e in entries]})[::-1], "names")


def _name_form(workspace: Workspace, result: Search, prototype: Prototype, name: str) -> None:
    place, now = f"name-{result.id}-{prototype.row}", {"name": name}
    form = state.keep(place, lambda: Form(now))

    def write(typed: Parts) -> tuple[Parts, str]:
        entry = name_prototype(workspace, prototype.row, typed["name"], prototypes=result, replacing=form.was["name"])
        return {"name": entry.payload["name"]}, ""

    save, agrees = partial(form.save, write, place), form.follow(now)
    with st.container():
        actions.show_message(place)
    with st.form(place, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            held.text("Name", form.name_of("name"), form.was["name"], max_chars=NAME_LENGTH)
            st.form_submit_button("Save name", on_click=save)
        if not agrees:
            form.show_clash("This was renamed after you opened it.", now, save, in_form=True)


def _beside_the_rest(profiles: Profiles, prototype: Prototype) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Measure": column.label,
            "Value": column.show(prototype.values[name]),
            "Typical": column.show(column.typical),
            "Higher than": wording.percent(prototype.ranks.get(name)),
        }
        for name, column in profiles.columns.items()
    )


def _radar(profiles: Profiles, prototype: Prototype, key: str, height: int) -> None:
    if len(spokes(profiles)) >= FEWEST_SPOKES:
        show.chart(radar_figure(profiles, prototype, height), f"radar-{key}")


def _title(prototype: Prototype, names: dict[int, str]) -> str:
    return f"{names[prototype.row]} ({prototype.place.lower()})" if prototype.row in names else prototype.place
