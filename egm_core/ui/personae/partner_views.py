"""The views of the partner's page. They are given a briefing, which holds nothing that a partner may not see."""

import streamlit as st

from egm_core.charts.partners import BARS, card_html, share_bars
from egm_core.personae.briefing import Briefing
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.movement import STEPS
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace
from egm_core.ui import show
from egm_core.ui.personae.comments import ask_for_feedback
from egm_core.ui.text import plain


def show_cards(briefing: Briefing, workspace: Workspace, published: Result) -> None:
    with st.container(horizontal=True):
        for card in briefing.overview.cards:
            with st.container(border=True, width=268, height="stretch", vertical_alignment="distribute"):
                st.html(card_html(briefing, card))
                if card.group in briefing.playstyles:
                    with st.container():
                        ask_for_feedback(workspace, published, briefing.groups[card.group])
    show.download(briefing.cards, "personae")


def show_side_by_side(briefing: Briefing) -> None:
    personae = {persona.name: persona for persona in briefing.personae}
    if len(personae) < 2:
        st.info("There is only one persona, so there is nothing to compare it with.")
        return
    left, right = st.columns(2)
    first = personae[left.selectbox("Compare", personae, 0, key="first", bind="query-params")]
    second = personae[right.selectbox("With", personae, 1, key="second", bind="query-params")]
    if first == second:
        st.info("Choose two different personae.")
        return
    cards = {card.group: card for card in briefing.overview.cards}
    for column, persona in zip(st.columns(2, border=True), (first, second), strict=True):
        column.html(card_html(briefing, cards[persona.id]))
    show.sentences(briefing.side_by_side(first, second), "side by side")
    st.caption(plain(briefing.how_to_compare(first, second)))


def show_mix(briefing: Briefing) -> None:
    dimensions = {DIMENSIONS[name].label: name for name in briefing.overview.effects}
    if not dimensions:
        st.info("All the sessions come from one place and one hour, so there is nothing to compare.")
        return
    labels = list(dimensions)
    name = dimensions[
        st.pills("By", labels, default=labels[0], required=True, key="by", bind="query-params") or labels[0]
    ]
    dimension, venue, order = DIMENSIONS[name], None, None
    st.markdown(plain(briefing.mix_summary(name)))
    with st.container(horizontal=True):
        if name == "machine" and len(briefing.venues()) > 1:
            venue = st.selectbox(
                "Venue", briefing.venues(), None, placeholder="All venues", key="venue", bind="query-params", width=300
            )
        rows = briefing.mix(name, venue)
        if not dimension.in_time and len(rows) > 3:
            groups = {persona.name: group for group, persona in briefing.playstyles.items()}
            order = st.selectbox(
                "First show those with the highest share of", groups, None, placeholder="All play (the busiest)",
                key="order", bind="query-params", width=300,
            )  # fmt: skip
            rows = rows if order is None else rows.sort_values(groups[order], ascending=False, kind="stable")
    drawn = rows if dimension.in_time else rows.head(BARS)
    bars, upright = briefing.beside_everything(drawn), name in ("hour", "week") and len(rows) > 12
    show.chart(share_bars(bars, bars["label"], briefing.playstyles, upright), "mix")
    cut = f"The first {BARS} of {len(rows):,}; the table has more. " if len(drawn) < len(rows) else ""
    st.caption(plain(cut + briefing.mix_note(name)))
    show.table(briefing.mix_table(name, rows), f"personae by {name}", placeholder="Hidden")
    if missing := [d.label.lower() for key, d in DIMENSIONS.items() if key not in briefing.overview.effects]:
        st.caption(f"These logs have too little to compare by: {', '.join(missing)}.")


def show_movement(briefing: Briefing) -> None:
    steps = {STEPS[step]: step for step in briefing.steps()}
    if not steps:
        st.info(briefing.why_no_movement)
        return
    labels = list(steps)
    step = steps[
        st.pills("Follow players from", labels, default=labels[0], required=True, key="step", bind="query-params")
        or labels[0]
    ]
    st.markdown(plain(briefing.movement_summary(step)))
    table = briefing.movement_table(step)
    names = [f"After {name}" for name in table["Played as"]]
    show.chart(share_bars(briefing.movement(step), names, briefing.playstyles), "movement")
    show.table(table, f"movement by {step}", placeholder="Hidden")
