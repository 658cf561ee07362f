"""The play and card links that markers come from, and how every view takes an uploaded table."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.results.risk import saved_reading, sources
from egm_core.risk import ratings
from egm_core.risk.inputs import match
from egm_core.steps.risk_inputs import add_ratings, link_cards
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables.reading import read_table
from egm_core.ui import held, questions, uploads, work
from egm_core.ui.page import link, mark
from egm_core.ui.text import plain

TOPIC, LINKING = "risk", "risk-links"
# fmt: off
LABELS = {
    "player_id": "Player or card", "date": "Screen date", "total": "PGSI total", "label": "Result",
    "venue_id": "Venue", "machine_id": "Machine or table", "game_id": "Game", "wagered": "Total staked",
    "won": "Total won", "cash_ins": "Number of cash-ins", "spend": "Spending",
}
# fmt: on


def show(workspace: Workspace, busy: bool) -> None:
    found = sources(workspace)
    mark(*found.values())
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
    if stored := workspace.latest(kinds.RISK_RATINGS):
        unknown = (
            f"Stake unknown: {stored.summary['without_stake']:,}. Loss unknown: {stored.summary['without_loss']:,}."
        )
        st.write(plain(f"{stored.description}. {unknown}"))
        show_notes(stored)
    help = "One row a session, as a loyalty system exports them: the player, the start, and stakes or losses."
    if path := upload(workspace, "Ratings file", "ratings", help):
        with asking(workspace, path) as answers:
            saved, _ = saved_reading(workspace, header(path, answers))
            arguments = {"file": path} | reading_inputs(path, ratings.FIELDS, answers, saved)
            arguments["replace"] = bool(stored) and held.tick(
                "Replace all the earlier ratings", "replace-ratings", link=False, about=path
            )
            if held.button("Add ratings", type="primary", disabled=busy):
                work.start(workspace, TOPIC, "Adding ratings", add_ratings, arguments)


def _links(workspace: Workspace, busy: bool) -> None:
    st.subheader("Replaced cards", anchor=False)
    stored = workspace.latest(kinds.RISK_LINKS)
    st.write(
        f"{stored.description}." if stored else "No cards are linked, so a player with a new card counts as a new one."
    )
    show_notes(stored)
    help = "The columns old_card and new_card, or card_id and player_id."
    path = upload(workspace, "Card links file", "links", help)
    with asking(workspace, path, LINKING) as answers:
        busy = work.watch(workspace, LINKING) or busy
    if path:
        arguments = {
            "file": path,
            "answers": answers,
            "replace": bool(stored) and held.tick("Replace the earlier links", "replace-links", link=False, about=path),
        }
        if held.button("Link cards", type="primary", disabled=busy):
            work.start(workspace, LINKING, "Linking cards", link_cards, arguments)


def show_notes(result: AnyResult | None) -> None:
    """What was not taken from the result's file."""
    for note in result.summary.get("notes", ()) if result else ():
        st.caption(plain(note))


def upload(workspace: Workspace, label: str, key: str, help: str) -> Path | None:
    uploaded = st.file_uploader(label, key=key, help=help)
    return uploads.keep(workspace, uploaded) if uploaded else None


def asking(workspace: Workspace, path: Path | None, topic: str = TOPIC) -> AbstractContextManager[dict[str, str]]:
    return questions.asking(topic, path, jobs.latest(workspace, topic))


@st.cache_data(max_entries=4, show_spinner="Reading the file")
def header(path: Path, answers: dict[str, str]) -> list[str]:
    return list(read_table(path, answers=answers).frame)


def reading_inputs(
    path: Path, fields: Mapping[str, Iterable[str]], answers: dict[str, str], saved: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The arguments `mapping` and `answers`. Columns with usual names, and those `saved`, are matched already."""
    names, mapping = header(path, answers), {}
    usual = match(pd.DataFrame(columns=names), fields, {})
    found = {field: name for field, name in usual.items() if name not in (saved or {}).values()} | dict(saved or {})
    names = list(dict.fromkeys([*names, *found.values()]))
    with st.expander("Columns", expanded="player_id" not in found), st.container(horizontal=True):
        for field in fields:
            label = LABELS.get(field, field.replace("_", " ").capitalize())
            chosen = held.maybe(label, f"{path}-{field}", names, found.get(field), none="None", link=False, width=200)
            if chosen not in (None, usual.get(field)):
                mapping[field] = chosen
    return {"mapping": mapping, "answers": answers}
