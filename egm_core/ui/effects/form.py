"""Say what changed, where and when."""

import streamlit as st

from egm_core.effects.findings import day_of
from egm_core.sql import panels
from egm_core.sql.cube import Cube
from egm_core.steps.effects import MOST_OUTCOMES, NAME_LENGTH, WEEKS, evaluate_change
from egm_core.ui import held, state, widgets
from egm_core.ui.personae.actions import attempt, show_message
from egm_core.ui.text import plain

MOST_DATED = 30


def ask(cube: Cube) -> None:
    spots, known = panels.spots_of(cube), panels.described_spots(cube)
    first, last = day_of(spots["first"].min()), day_of(spots["last"].max())
    values = {str(column): sorted(set(known[column].dropna()) - {""}) for column in known}
    columns = {column: column.replace("_", " ").capitalize() for column in values if values[column]}
    if not columns:
        st.info("These logs name no venue or machine, so there is nothing to compare.")
        return
    st.write("Play where the change applied is compared with play elsewhere, before and after.")
    left, right = st.columns([3, 1])
    example = "Such as: Stakes capped at 2"
    name = held.text("What changed", "name", on=left, placeholder=example, max_chars=NAME_LENGTH)
    day = held.days("From", "date", None, first, last, on=right)
    left, right = st.columns([1, 3])
    column = held.one("Choose by", "by", columns, on=left)
    chosen = held.several("Where it applied", "treated", values[column], on=right, about=column)
    treated = [f"{column}={value}" for value in chosen]
    if 1 < len(chosen) <= MOST_DATED and held.tick("They began on different days", "staggered"):
        with st.container(horizontal=True):
            days = [held.days(plain(value), f"from-{value}", day, first, last, width=160) for value in chosen]
        treated = [f"{item}@{own}" if own else item for item, own in zip(treated, days, strict=True)]
    outcomes = {key: one.label for key, one in panels.outcomes_of(cube).items()}
    why = "Choose them before you look. The more there are, the larger an effect must be to count."
    measures = held.several("Outcomes", "measure", outcomes, ["wagered"], help=why, max_selections=MOST_OUTCOMES)
    with st.expander("The comparison"):
        rest = [value for value in values[column] if value not in chosen]
        against = held.several("Compare only with", "against", rest, placeholder="All the others", about=column)
        weeks = widgets.parameter_input(WEEKS)
    options = {"against": [f"{column}={value}" for value in against], "weeks": weeks, "name": name}

    def evaluate() -> None:
        saved = evaluate_change(cube.rows.workspace, day, treated, measures, **options).result
        state.put({"view": "Results", "evaluation": saved.id})

    if held.button("Evaluate", type="primary"):
        with st.spinner("Comparing"):
            failed = attempt(evaluate, "form", once=(day, treated, measures, options))
        if not failed:
            st.rerun()
    show_message("form")
