"""A saved evaluation, for researchers; and the published ones, for partners."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.effects import weekly_lines
from egm_core.effects import sentences
from egm_core.effects.chance import LEVEL
from egm_core.effects.protection import Published
from egm_core.effects.summary import Finding, Outcome
from egm_core.results.freshness import notice
from egm_core.steps import effect_publishing as publishing
from egm_core.steps.effects import Effect, evaluate_change
from egm_core.steps.housekeeping import delete_results
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state, widgets
from egm_core.ui.page import mark, note_if_outdated
from egm_core.ui.personae.actions import act, show_message
from egm_core.ui.text import plain


def show_evaluation(workspace: Workspace, result: Effect) -> None:
    summary, outcomes = result.summary, result.summary["outcomes"]
    mark(result)
    note_if_outdated(workspace, result)
    st.caption(plain(sentences.scope(summary)))
    one = outcomes[0]
    if len(outcomes) > 1:
        labels = {place: plain(one["label"]) for place, one in enumerate(outcomes)}
        one = outcomes[held.one("Outcome", "outcome", labels, kind="pills", about=result.id)]
    _show_outcome(one, summary["counted"], summary["machines"], summary["starts"].values(), "weekly lines")
    for caution in summary["cautions"]:
        st.warning(plain(caution))
    show.table(_table("Outcome", [row["label"] for row in outcomes], outcomes), "effects")
    if one["effect"] is not None:
        st.subheader("For whom?", anchor=False)
        personae = [row for row in summary["personae"] if row["measure"] == one["measure"]]
        st.write(plain(sentences.for_whom(personae)))
        if personae:
            show.table(_table("Persona beforehand", [row["persona"] for row in personae], personae), "for whom")
        st.subheader("Did play move?", anchor=False)
        st.write(plain(sentences.movement(summary)))
    st.caption(plain(" ".join([*summary["notes"], sentences.METHOD])))
    _actions(workspace, result)


def show_published(evaluations: Mapping[Effect, Published]) -> None:
    mark(*evaluations)
    for result, shown in evaluations.items():
        st.subheader(plain(shown["name"]), anchor=False)
        st.caption(plain(sentences.period(shown["dates"], shown["first_day"], shown["last_day"])))
        for place, one in enumerate(shown["outcomes"]):
            _show_outcome(one, shown["counted"], shown["machines"], shown["dates"], f"change {result.id} {place + 1}")
        for caution in shown["cautions"]:
            st.warning(plain(caution))
        for label in shown["hidden"]:
            st.caption(plain(sentences.hidden(label)))
    st.caption(f"{sentences.METHOD} Figures are rounded.")


def _show_outcome(one: Outcome, counted: str, machines: bool, dates: Collection[str], key: str) -> None:
    st.markdown(f"**{plain(sentences.sentence(one, counted, machines))}**")
    if one["parallel"] is False:
        st.warning(plain(sentences.beforehand(one)))
    if one["weeks"]:
        show.chart(weekly_lines(one, dates), key)
    checked = sentences.beforehand(one) * (one["parallel"] is not False)
    part = "A hollow point is part of a week." * any(not week["whole"] for week in one["weeks"])
    st.caption(plain(f"{sentences.course(one)} {checked} {part}"))


def _table(heading: str, names: Sequence[str], rows: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: name,
            "Effect": sentences.size(one["effect"], one["unit"]),
            "Per cent": sentences.percent(one["percent"]),
            "95% interval": sentences.interval(one),
            "Beyond chance": _verdict(one),
            "Before": wording.amount(one["before"], one["unit"]),
            "After": wording.amount(one["after"], one["unit"]),
            "Elsewhere, before": wording.amount(one["others_before"], one["unit"]),
            "Elsewhere, after": wording.amount(one["others_after"], one["unit"]),
        }
        for name, one in zip(names, rows, strict=True)
    )


def _verdict(one: Finding) -> str:
    if one["p"] is None:
        return wording.MISSING
    return "Yes" if one["clear"] else f"Not among {one['tests']} tests" if one["p"] < LEVEL else "No"


def _actions(workspace: Workspace, result: Effect) -> None:
    def publish() -> str:
        hidden = publishing.publish_evaluation(workspace, result)["hidden"]
        return " ".join(["Partners now see this, rounded and with no place named.", *map(sentences.hidden, hidden)])

    def withdraw() -> str:
        publishing.withdraw_evaluation(workspace, result)
        return "Partners no longer see this."

    def delete() -> None:
        delete_results(workspace, result)

    def again() -> None:
        own = result.params
        saved = evaluate_change(
            workspace, own["date"], own["treated"], own["measures"], against=own["against"], weeks=own["weeks"],
            name=own["name"],
        )  # fmt: skip
        state.put({"evaluation": saved.result.id})

    is_published = result in publishing.ever_published(workspace)
    with st.container(horizontal=True):
        label, action = ("Withdraw from partners", withdraw) if is_published else ("Publish to partners", publish)
        st.button(label, on_click=act, args=[action], type="secondary" if is_published else "primary")
        if notice(workspace, result):
            st.button("Evaluate again", on_click=act, args=[again, result.id])
        with widgets.popover("Delete", False, result.id):
            st.button("Delete for good" + ", for partners too" * is_published, on_click=act, args=[delete])
    show_message()
