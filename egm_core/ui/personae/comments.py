"""Partners' confirmations and queries: giving one, and reading them."""

from zoneinfo import ZoneInfo

import pandas as pd
import streamlit as st

from egm_core.personae.persona import TEXT_LENGTH, Persona
from egm_core.results.personae import published_personae
from egm_core.steps.personae_feedback import VERDICTS, feedback, feedback_on, give_feedback
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Entry
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state, widgets
from egm_core.ui.personae import actions
from egm_core.ui.text import plain

SHOWN = 50


def ask_for_feedback(workspace: Workspace, published: AnyResult, persona: Persona) -> None:
    """Under a card. A partner sees their own last answer, and nobody else's."""
    answers = feedback_on(workspace, published.source(kinds.CLUSTERING), published_personae(published))
    own = [entry for entry in answers[persona.id] if entry.author == workspace.user]
    place = f"feedback-{published.params['run']}-{persona.id}"
    key, boxes = f"{place}-{own[0].id if own else 0}", state.keep(place, list[str])
    # Each answer gets a new box, unless the last holds text that was not sent.
    if not boxes or (state.get(boxes[0]) or "").strip() in ("", own and own[0].payload["comment"]):
        boxes[:] = [key]
    box = boxes[0]

    def send(verdict: str) -> None:
        def action() -> None:
            give_feedback(workspace, persona.id, verdict, state.get(box) or "", published=published.id)
            st.toast("Thank you. The researchers will see this.")

        actions.attempt(action, place)

    actions.show_message(place)
    if own:
        st.caption(plain(f"You {VERDICTS[own[0].action].lower()} this. {own[0].payload['comment']}"))
    with widgets.popover("Confirm or query", False, key, icon=":material/rate_review:"):
        held.text(
            "Do you recognise these players?", box, "", "text_area", max_chars=TEXT_LENGTH, placeholder="Your comment"
        )
        with st.container(horizontal=True):
            st.button("Yes, I confirm", f"{key}-confirm", on_click=send, args=["confirm"], icon=":material/check:")
            st.button("I have a query", f"{key}-query", on_click=send, args=["query"], icon=":material/help:")


def show_comments(workspace: Workspace) -> None:
    entries = feedback(workspace)
    if not entries:
        st.info("No partner has confirmed or queried a persona yet. They do that on its card in the partner view.")
        return
    for entry in entries[:SHOWN]:
        show_comment(entry, workspace.time_zone)
    rows = [
        (
            when(e, workspace.time_zone),
            e.author,
            e.payload["name"],
            e.payload["version"],
            VERDICTS[e.action],
            e.payload["comment"],
        )
        for e in entries
    ]
    columns = ["When", "Who", "Persona", "Version", "Answer", "Comment"]
    show.download(lambda: pd.DataFrame(rows, columns=columns), "partner comments", f"Download all {len(rows):,}")


def show_comment(entry: Entry, time_zone: str) -> None:
    colour = "green" if entry.action == "confirm" else "orange"
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":{colour}-badge[{VERDICTS[entry.action]}] **{plain(entry.payload['name'])}**")
        if entry.payload["comment"]:
            st.markdown(plain(entry.payload["comment"]))
        st.caption(plain(f"{entry.author} · {when(entry, time_zone)} · version {entry.payload['version']}"))


def when(record: Entry | AnyResult, time_zone: str) -> str:
    return f"{record.created.astimezone(ZoneInfo(time_zone)):%Y-%m-%d %H:%M %Z}"
