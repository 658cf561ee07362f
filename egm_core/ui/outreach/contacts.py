"""The week's list, the record of contacts, and their evaluation."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import streamlit as st

from egm_core import wording
from egm_core.charts.outreach import around_a_contact
from egm_core.outreach.contacts import KINDS, SELF_EXCLUSION
from egm_core.outreach.listing import EXCLUDED
from egm_core.steps import approaching, follow_up
from egm_core.steps import contacts as steps
from egm_core.store.workspace import Workspace
from egm_core.ui import forms, held, questions, show, state, uploads, widgets
from egm_core.ui.page import link, mark_origins, messages
from egm_core.ui.text import plain


def this_week(workspace: Workspace) -> None:
    left, right = st.columns(2)
    with right:
        size = widgets.parameter_input(approaching.SIZE)
    week = approaching.whom_to_approach(workspace, size=size)
    mark_origins(week.origins)
    st.caption(plain(" ".join([f"From play between {week.first} and {week.last}.", approaching.CAUTION, *week.notes])))
    if not week.venues:
        st.info("Nobody broke a rule or is flagged.")
        link("alerts", "Go to the rules", view="Rules")
        return
    # Kept, or the page would jump to another venue once the last contact at this one is recorded.
    first = state.keep("first venue", lambda: next(filter(week.pressing, week.venues), None), state.here().visit)
    venue = held.one("Venue", "venue", week.venues, first, on=left)
    for status, players in week.sections(venue).items():
        st.subheader(f":red[{status}]" if status == EXCLUDED else status, anchor=False)
        st.table(players.loc[:, (players != "").any()].map(plain), hide_index=True, border="horizontal")
    st.write(" ".join(week.remarks(venue)))
    with st.container(horizontal=True):
        show.download_file(lambda: week.html(venue), f"approach {venue}", ".html", "This venue's list, to print")
        show.download_file(week.html, "approach at every venue", ".html", "Every venue's")
        show.download(lambda: approaching.download(week), "whom to approach")
    _form(workspace, week.listed["player_id"][week.listed["venue"] == venue].tolist())


def record(workspace: Workspace) -> None:
    st.caption("Contacts are personal data. Partners never see them.")
    _form(workspace, None)
    with st.expander("Import a table of contacts"):
        _import(workspace)
    contacts = steps.load_contacts(workspace)
    if contacts.empty:
        return
    days = {name: contacts[name].dt.date for name in ("date", "until")}
    show.table(
        contacts.assign(**days).rename(columns={"player_id": "player"}).rename(columns=str.capitalize), "contacts"
    )
    with st.expander("Erase one player's contacts"):
        st.caption(f"This cannot be undone, and takes their self-exclusions too. {steps.NOT_ERASED}")
        player = held.text("Player to erase", "erase").strip()
        theirs = contacts["date"][contacts["player_id"] == player].dt.strftime("%Y-%m-%d").unique().tolist()
        day = held.maybe("Only those of", "erase-day", theirs, none="Every day", link=False)
        if held.button("Erase", disabled=not player):
            _done(
                f"Erased {wording.count(steps.erase_contacts(workspace, player, day), 'contact')}.",
                "erase",
                "erase-day",
            )


def did_it_help(workspace: Workspace) -> None:
    found = follow_up.evaluate_contacts(workspace, **widgets.parameter_inputs([follow_up.MEASURE, follow_up.WEEKS]))
    st.markdown(f"**{plain(found.finding)}**")
    show.figures({
        "Against matched players": found.amount(found.effect),
        "Plain before and after": found.amount(found.after - found.before),
        "Approached": f"{found.players:,}", "Matched": f"{found.controls:,}",
    })  # fmt: skip
    st.write(plain(found.why_they_differ))
    show.chart(around_a_contact(found.weekly, *follow_up.MEASURES[found.measure][:2]), "around a contact")
    st.subheader("Were the matched players alike?", anchor=False)
    show.sentences(found.balance_table(), "balance")
    st.caption(plain(" ".join([f"A gap under {follow_up.WELL_BALANCED} standard deviations is small.", *found.notes])))


def _form(workspace: Workspace, players: list[str] | None) -> None:
    """Nothing of it goes into the address."""
    if players == []:
        return
    forms.empty_saved()
    st.subheader("Record a contact", anchor=False)
    today = datetime.now(ZoneInfo(workspace.time_zone)).date()
    with st.container(horizontal=True):
        player = (
            held.text("Player", "player") if players is None else held.maybe("Player", "listed", players, link=False)
        )
        day = held.days("When", "when", today, date(2000, 1, 1), today, link=False)
        kind = held.one("What kind", "kind", KINDS, link=False)
        until = (
            held.days("Until", "until", None, date(2000, 1, 1), date(2099, 1, 1), link=False)
            if kind == SELF_EXCLUSION
            else None
        )
        by = held.text("By", "by", workspace.user)
    note = held.text("Note", "note", kind="text_area", height=68)
    if held.button("Record the contact", type="primary"):
        with messages():
            steps.record_contact(workspace, player or "", day, kind=kind, by=by, note=note, until=until)
            forms.empty_later("player", "listed", "note", "kind", "until")
            _done("Recorded.")


def _import(workspace: Workspace) -> None:
    uploaded = st.file_uploader("Columns player\\_id and date, and any of kind, by, note and until")
    if uploaded is not None:
        with messages(), questions.asking("contacts", uploaded.file_id) as answers:
            if held.button("Import the contacts"):
                path = uploads.keep(workspace, uploaded)
                try:
                    done = steps.import_contacts(workspace, path, answers=answers)
                finally:  # no copy may outlast an erasure
                    uploads.discard([path])
                st.success(plain(" ".join([steps.describe(done), *done["notes"]])))


def _done(message: str, *emptied: str) -> None:
    state.put(dict.fromkeys(emptied))
    st.toast(message)
    st.rerun()
