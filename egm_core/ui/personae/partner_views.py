"""The views of the partner's page. They show only what the `PartnerPage` that they are given holds."""

import streamlit as st

from egm_core.charts.cards import card_html, sketch_note
from egm_core.charts.partners import BARS, sessions_against_money, share_bars, share_lines
from egm_core.personae.findings import findings
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.movement import STEPS
from egm_core.personae.narrowing import Choices, month_name
from egm_core.personae.partner_page import PartnerPage
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show
from egm_core.ui.personae.comments import ask_for_feedback
from egm_core.ui.text import plain

ABREAST = 3  # cards


def choose_narrowing(choices: Choices) -> tuple[str | None, str | None, str | None]:
    """The month, the venue and the group of venues."""
    month = place = None
    months = {month: month_name(month) for month in reversed(choices.months)}
    if len(months) > 1:
        month = held.maybe("Period", "month", months, none="All months", label_visibility="collapsed", width=170)
    if places := [*choices.groups, *choices.venues]:
        place = held.maybe("Place", "place", places, none="All venues", label_visibility="collapsed", width=170)
    return (month, None, place) if place in choices.groups else (month, place, None)


def show_findings(partner_page: PartnerPage) -> None:
    words, picture = st.columns([2, 3], gap="medium")
    for finding in findings(partner_page):
        words.container(border=True).markdown(plain(finding))
    with picture:
        show.chart(sessions_against_money(partner_page), "sessions against money")


def show_cards(partner_page: PartnerPage, workspace: Workspace, published: AnyResult) -> None:
    st.subheader("The ways of playing", anchor=False)
    st.caption(sketch_note(partner_page))
    for place, card in enumerate(partner_page.overview.cards):
        if place % ABREAST == 0:
            row = st.columns(ABREAST)
        with row[place % ABREAST].container(border=True, height="stretch", vertical_alignment="distribute"):
            st.html(card_html(partner_page, card))
            if card.group in partner_page.playstyles:
                with st.container():
                    ask_for_feedback(workspace, published, partner_page.groups[card.group])
    show.download(partner_page.cards, "personae")


def show_side_by_side(partner_page: PartnerPage) -> None:
    personae = {persona.name: persona for persona in partner_page.personae}
    if len(personae) < 2:
        st.info("There is only one persona, so there is nothing to compare it with.")
        return
    left, right = st.columns(2)
    first = personae[held.one("Compare", "first", list(personae), on=left)]
    second = personae[held.one("With", "second", list(personae), list(personae)[1], on=right)]
    if first == second:
        st.info("Choose two different personae.")
        return
    cards = {card.group: card for card in partner_page.overview.cards}
    for column, persona in zip(st.columns(2, border=True), (first, second), strict=True):
        column.html(card_html(partner_page, cards[persona.id]))
    show.sentences(partner_page.side_by_side(first, second), "side by side")
    st.caption(plain(partner_page.how_to_compare(first, second)))


def show_mix(partner_page: PartnerPage) -> None:
    dimensions = {DIMENSIONS[name].label: name for name in partner_page.overview.effects}
    if not dimensions:
        st.info("All the sessions come from one place and one hour, so there is nothing to compare.")
        return
    name = dimensions[held.one("By", "by", list(dimensions), kind="pills")]
    dimension, venue, order = DIMENSIONS[name], None, None
    st.markdown(plain(partner_page.mix_summary(name)))
    with st.container(horizontal=True):
        if name == "machine" and len(partner_page.venues()) > 1:
            venue = held.maybe("Venue", "venue", partner_page.venues(), none="All venues", width=300)
        rows = partner_page.mix(name, venue)
        if not dimension.in_time and len(rows) > 3:
            groups = {persona.name: group for group, persona in partner_page.playstyles.items()}
            label = "First show those with the highest share of"
            order = held.maybe(label, "order", list(groups), none="All play, the busiest first", width=300)
            rows = rows if order is None else rows.sort_values(groups[order], ascending=False, kind="stable")
    if dimension.in_time:
        show.chart(share_lines(partner_page.through_time(name), partner_page.playstyles, name), "mix")
    else:
        bars = partner_page.beside_everything(rows.head(BARS))
        show.chart(share_bars(bars, bars["label"], partner_page.playstyles), "mix")
    cut = f"The first {BARS} of {len(rows):,}; the table has more. " * (len(rows) > BARS and not dimension.in_time)
    st.caption(plain(cut + partner_page.mix_note(name)))
    show.table(partner_page.mix_table(name, rows), f"personae by {name}", placeholder="Hidden")
    if partner_page.narrowing:
        st.caption("To compare machines, choose all months and all venues above.")
    elif missing := [d.label.lower() for key, d in DIMENSIONS.items() if key not in partner_page.overview.effects]:
        st.caption(f"These logs have too little to compare by: {', '.join(missing)}.")


def show_movement(partner_page: PartnerPage) -> None:
    steps = {STEPS[step]: step for step in partner_page.steps()}
    if not steps:
        st.info(partner_page.why_no_movement)
        return
    step = steps[held.one("Follow players from", "step", list(steps), kind="pills")]
    st.markdown(plain(partner_page.movement_summary(step)))
    table = partner_page.movement_table(step)
    names = [f"After {name}" for name in table["Played as"]]
    show.chart(share_bars(partner_page.movement(step), names, partner_page.playstyles), "movement")
    show.table(table, f"movement by {step}", placeholder="Hidden")
