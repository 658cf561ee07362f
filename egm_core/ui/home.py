"""Home, once there are sessions: a month's figures, and what changed since the one before."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.months import by_day
from egm_core.periods.changes import Change
from egm_core.periods.days import Calendar
from egm_core.periods.months import METHOD, Months, months_of
from egm_core.personae.narrowing import month_name
from egm_core.results.official import latest_assignment
from egm_core.steps.months import Changed, checked_month, what_changed
from egm_core.steps.partners import load_partner_page
from egm_core.steps.report import edition_html
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show
from egm_core.ui.text import plain

MOST_MOVERS = 5


def show_month(workspace: Workspace, calendar: Calendar) -> None:
    logged = {month: month_name(month) for month in reversed(months_of(calendar))}
    with st.container(horizontal=True, vertical_alignment="center"):
        month = held.one(
            "Month", "month", logged, checked_month(calendar, None), width=190, label_visibility="collapsed"
        )
        if latest_assignment(workspace):
            show.download_file(
                lambda: edition_html(workspace, load_partner_page(workspace, month=month)),
                f"monthly pack {month}", ".html", "Monthly pack for partners",
            )  # fmt: skip
    changed = what_changed(workspace, month)
    months = changed.months
    _totals(changed)
    st.subheader("What changed since last month?", anchor=False)
    movers = months.movers
    if movers:
        st.markdown("\n".join(f"1. {plain(change.sentence)}" for change in movers[:MOST_MOVERS]))
    else:
        st.markdown(months.why_no_movers)
    for note in months.notes:
        st.caption(f":material/info: {plain(note)}")
    if len(months.by_day[None]):
        _details(months)


def _totals(changed: Changed) -> None:
    overall, last = changed.months.overall, changed.months.names[0]
    with st.container(horizontal=True, gap="medium"):
        for name, total in changed.totals.iterrows():
            change = overall.get(str(name))
            delta = plain(change.by) if change and change.by != wording.MISSING else None
            about = plain(f"{wording.amount(total['before'], total['unit'])} in {last}.")
            st.metric(
                total["label"], plain(wording.amount(total["now"], total["unit"])), delta,
                "blue" if change and change.real else "off", delta_arrow="off", width="content",
                help=about if changed.months.days[0] else None,
            )  # fmt: skip
    notes = [f"Changes are in the daily average, against {last}. A grey one may be chance."]
    if notes := notes * bool(changed.months.days[0]) + changed.notes:
        st.caption(plain(" ".join(notes)))


def _details(months: Months) -> None:
    movers = months.movers
    offered = [*movers, *(change for change in months.overall.values() if change not in movers)]
    known = {f"{change.name}@{change.venue}": change for change in offered}
    labels = {key: change.subject for key, change in known.items()}
    chosen = known[held.one("Day by day", "figure", labels, width=380)]
    show.chart(by_day(months, chosen), f"{chosen.subject} by day")
    more = len(movers) - MOST_MOVERS
    with st.expander("Every comparison" + f", with {wording.count(more, 'more real change')}" * (more > 0)):
        ordered = dict.fromkeys([*movers, *months.changes])
        show.table(pd.DataFrame([_row(months, change) for change in ordered]), "changes")
    st.caption(f"Sessions count on the day they began, and weak ones only in money, hours and players. {METHOD}")


def _row(months: Months, change: Change) -> dict[str, str]:
    return {
        "Figure": change.label,
        "Venue": "All" if change.venue is None else change.venue,
        **dict(zip(months.names, change.amounts(), strict=True)),
        "Change": change.by,
        "Verdict": "Real" if change.real else "No clear change",
    }
