"""The play and card links that markers come from."""

import streamlit as st

from egm_core import wording
from egm_core.risk import ratings
from egm_core.steps import risk_inputs
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import work
from egm_core.ui.page import link
from egm_core.ui.risk import files
from egm_core.ui.risk.status import TOPIC
from egm_core.ui.text import plain


def show(workspace: Workspace, busy: bool) -> None:
    found = risk_inputs.sources(workspace)
    if not found:
        st.info(
            "Markers need play by known players: upload a log with a player column, or add player ratings below. "
            "If you have a ready table of screened players, go straight to Train."
        )
    st.subheader("Carded transactions", anchor=False)
    if "sessions" in found:
        st.write("The workspace's sessions have players. Every carded play counts, in weak sessions and orphans too.")
    else:
        st.write("The workspace has no sessions with players.")
        link("sessions" if workspace.latest(kinds.LEDGER) else "upload")
    _ratings(workspace, busy)
    _links(workspace, busy)


def _ratings(workspace: Workspace, busy: bool) -> None:
    st.subheader("Player ratings", anchor=False)
    if held := workspace.latest(kinds.RISK_RATINGS):
        facts = held.summary
        st.write(
            f"{wording.count(facts['ratings'], 'rating')} of {wording.count(facts['players'], 'player')}, from "
            f"{facts['first']} to {facts['last']}. Stake unknown: {facts['without_stake']:,}. "
            f"Loss unknown: {facts['without_loss']:,}. "
            f"The last file, {plain(held.params['file'])}, added {facts['added']:,}."
        )
    help = "One row a session, as a loyalty system exports them: the player, the start, and stakes or losses."
    if path := files.upload(workspace, "Ratings file", "ratings", help):
        arguments = {"file": str(path)} | files.reading_inputs(path, ratings.FIELDS, "ratings")
        arguments["replace"] = bool(held) and st.checkbox("Replace the earlier ratings")
        if st.button("Add ratings", type="primary", disabled=busy):
            work.start(workspace, TOPIC, "Adding ratings", risk_inputs.add_ratings, arguments)


def _links(workspace: Workspace, busy: bool) -> None:
    st.subheader("Replaced cards", anchor=False)
    if held := workspace.latest(kinds.RISK_LINKS):
        cards, players = wording.count(held.summary["cards"], "card"), wording.count(held.summary["players"], "player")
        st.write(f"{cards} linked to {players}.")
    else:
        st.write("No cards are linked, so a player with a new card counts as a new player.")
    help = "The columns old_card and new_card, or card_id and player_id."
    if path := files.upload(workspace, "Card links file", "links", help):
        arguments = {"file": str(path), "replace": bool(held) and st.checkbox("Replace the earlier links")}
        if st.button("Link cards", type="primary", disabled=busy):
            work.start(workspace, TOPIC, "Linking cards", risk_inputs.link_cards, arguments)
