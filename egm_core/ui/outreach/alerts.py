"""The alerts of some days, and the rules behind them."""

from datetime import timedelta

import pandas as pd
import streamlit as st

from egm_core.currency import localised
from egm_core.outreach import clock
from egm_core.outreach.rules import EXAMPLES, MEASURES, Rule
from egm_core.results.spells import days_of_play
from egm_core.steps import alerts as steps
from egm_core.store.workspace import Workspace
from egm_core.ui import forms, held, show, state
from egm_core.ui.page import link, messages
from egm_core.ui.personae.replay import show_session
from egm_core.ui.text import plain

_TITLES = {
    "day": "Day",
    "venue_id": "Venue",
    "machine_id": "Machine",
    "player_id": "Player",
    "rule": "Rule",
    "reason": "What happened",
    "session_id": "Session",
}
_UNITS = {"h": "hours", "$": "$", "": "times"}


def alerts(workspace: Workspace) -> None:
    if not steps.saved_rules(workspace):
        st.info("No rule is saved yet. Add the examples, or write your own under Rules.")
        _examples(workspace)
        return
    sessions = steps.sessions_for(workspace)
    opening, closing = map(clock.dated, days_of_play(workspace, sessions))
    days = held.days("Days", "days", (max(opening, closing - timedelta(6)), closing), opening, closing, width=240)
    found = steps.find_alerts(workspace, first=days[0] if days else None, last=days[-1] if days else None)
    st.markdown(f"**{found.finding}**")
    st.caption(
        plain(" ".join(["An alert is a fact about play, not a risk score. A day runs from 06:00.", *found.notes]))
    )
    if len(table := found.table):
        show.figures({name: f"{count:,}" for name, count in table["rule"].value_counts().items()})
        wide = {"What happened": st.column_config.TextColumn(width="large")}
        titled = table[list(_TITLES)].rename(columns=_TITLES)
        show.table(titled.assign(Day=steps.when(table)), "alerts", titled, column_config=wide)
        offered = table["session_id"][: show.SHOWN_ROWS].dropna().unique().tolist()
        if session := held.maybe("Replay session", "session", offered, none="None", width=240):
            show_session(workspace, sessions, session, "alert")
    link("contacts", "Next: whom to approach this week")


def rules(workspace: Workspace) -> None:
    saved, named = steps.saved_rules(workspace), forms.Named(workspace, steps.TOPIC)
    if saved:
        show.sentences(
            pd.DataFrame({"Rule": list(saved), "Raises an alert for anyone who": list(map(str, saved.values()))}),
            "rules",
        )
    _examples(workspace)
    st.subheader("Write or change a rule", anchor=False)
    known = EXAMPLES | saved
    if start := held.maybe("Start from", "start", {name: plain(name) for name in known}, kind="pills", link=False):
        named.accept(start)
        state.put({"name": start, "start": None, **vars(known[start])})
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = held.one("Measure", "measure", {name: one.label for name, one in MEASURES.items()})
        measure = MEASURES[name]
        over = held.one("Over a", "over", measure.periods)
        above = held.number(localised(f"More than, {_UNITS[measure.unit]}"), "above", 3.0, 0.0, None, 1.0, format="%g")
        times = None
        if measure.can_rise and over != "session":
            times = held.number("And times their usual", "times", None, 1.1, 100.0, 0.5, format="%g", placeholder="Any")
    rule = Rule(name, over, above, times)
    with messages():  # a rule that the logs cannot check can still be removed
        st.info(plain(f"{rule}. {steps.preview_rule(workspace, rule)[1]}"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = held.text("Name", "name", width=260)
        saves = held.button("Save the rule", type="primary")
        if title in saved and held.button("Remove the rule"):
            steps.remove_rule(workspace, title)
            st.rerun()
    if saves:
        with messages():
            steps.add_rule(workspace, title, **vars(rule), seen=named.seen)
            named.accept(title)
            st.rerun()
    named.show_clash(title, "Save the rule", lambda values: f"{Rule(**values)}.")


def _examples(workspace: Workspace) -> None:
    if not steps.saved_rules(workspace) and held.button("Add the examples"):
        named = forms.Named(workspace, steps.TOPIC)
        for name in steps.add_example_rules(workspace):
            named.accept(name)
        st.rerun()
