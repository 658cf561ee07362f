"""How far a model can be trusted: the summary, and the evidence for each specification."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.risk_card import card
from egm_core.charts.risk_evidence import EVIDENCE
from egm_core.risk.measures import MEASURES
from egm_core.risk.model import KINDS
from egm_core.risk.report import Report, with_interval
from egm_core.risk.specifications import MET, NOT_MEASURED, NOT_MET, SPECIFICATIONS, verdicts
from egm_core.steps.risk_models import load_report
from egm_core.steps.risk_scoring import score_players
from egm_core.steps.risk_training import revalidate
from egm_core.store.workspace import Workspace
from egm_core.ui import show, work
from egm_core.ui.risk import files
from egm_core.ui.risk.status import TOPIC
from egm_core.ui.text import plain

BADGES = {
    MET: ":blue-badge[:material/check: Met]",
    NOT_MET: ":orange-badge[:material/close: Not met]",
    NOT_MEASURED: ":gray-badge[:material/question_mark: Not measured]",
}
ACCURACY, SPENDING, SHELF_LIFE = 1, 8, 9


def show_summary(report: Report) -> None:
    evaluation = report.evaluation
    held, training = (part.estimates(evaluation.threshold) for part in (evaluation.holdout, evaluation.training))
    meanings = {"auc": ("AUC", "0.5 is chance."), **{name: MEASURES[name] for name in ("sensitivity", "confidence")}}
    with st.container(horizontal=True, gap="medium"):
        for name, (label, meaning) in meanings.items():
            value, _, interval = with_interval(held[name], name == "auc").partition(" ")
            with st.container(width="content", gap=None):
                st.metric(f"{label}, holdout", value, help=meaning, width="content")
                beside = with_interval(training[name], name == "auc").split(" ")[0]
                st.caption(f"{interval.strip('()')}; training {beside}" if interval else "Nobody is flagged")
    st.caption(
        f"Risk model {report.number}: {KINDS[report.facts['kind']].lower()} on "
        f"{wording.count(len(report.facts['used']), 'marker')}, from {plain(report.facts['file'])}. Ranges are 95% "
        "intervals. A score is not a diagnosis, and not being flagged does not mean safe."
    )
    found = verdicts(report)
    st.subheader(f"Specifications met: {sum(verdict.status == MET for verdict in found)} of 9", anchor=False)
    for verdict in found:
        st.markdown(f"**{verdict.number}\\. {verdict.title}** {BADGES[verdict.status]}  \n{plain(verdict.finding)}")
    show.download_file(lambda: card(report), f"risk-model-{report.number}-card", ".html", "Download the model card")


def show_specification(workspace: Workspace, report: Report, busy: bool) -> None:
    titles = [title for title, *_ in SPECIFICATIONS]
    chosen = st.pills(
        "Specification", titles, default=titles[0], required=True, key="specification", bind="query-params",
        format_func=lambda title: f"{titles.index(title) + 1} · {title}", label_visibility="collapsed",
    )  # fmt: skip
    number = titles.index(chosen or titles[0]) + 1
    if number in (ACCURACY, SPENDING):
        report = _at_asked_confidence(workspace, report, busy)
    verdict = verdicts(report)[number - 1]
    st.markdown(f"{BADGES[verdict.status]} {plain(verdict.finding)}")
    st.caption(plain(f"To be met: {verdict.test}"))
    for position, block in enumerate(EVIDENCE[number](report), 1):
        name = f"risk-specification-{number}-{position}"
        if isinstance(block, str):
            st.markdown(plain(block))
        elif isinstance(block, pd.DataFrame):
            (show.sentences if "Meaning" in block else show.table)(block, name)
        else:
            show.chart(block, name)
    if number == SHELF_LIFE:
        _revalidation(workspace, report, busy)


def _at_asked_confidence(workspace: Workspace, report: Report, busy: bool) -> Report:
    in_use = round(100 * report.evaluation.confidence)
    row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    asked = row.slider(
        "Confidence level you need", 5, 99, in_use, format="%d%%", key="level", bind="query-params",
        help=MEASURES["confidence"][1],
    )  # fmt: skip
    if row.button("Flag at this level", disabled=busy or asked == in_use):
        work.start(workspace, TOPIC, "Scoring players", score_players, {"confidence": asked / 100})
    return report if asked == in_use else load_report(workspace, report.number, asked / 100)


def _revalidation(workspace: Workspace, report: Report, busy: bool) -> None:
    st.subheader("Revalidate on new screens", anchor=False)
    st.caption("The model is judged as it stands. Players that it was trained on do not count.")
    arguments = files.screen_inputs(workspace, report.settings["source"] == "table", "revalidate")
    if st.button("Revalidate", disabled=busy or not arguments) and arguments:
        work.start(workspace, TOPIC, "Revalidating", revalidate, arguments | {"model": report.number})
