"""How far a model can be trusted: the summary, and the evidence for each specification."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.risk_report import EVIDENCE, card
from egm_core.results.risk import RiskModel, load_report, made_with
from egm_core.risk.measures import MEASURES, with_interval
from egm_core.risk.model import KINDS
from egm_core.risk.report import Report
from egm_core.risk.specifications import MET, NOT_MEASURED, NOT_MET, SPECIFICATIONS, verdicts
from egm_core.steps.risk_scoring import score_players
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, work
from egm_core.ui.risk.inputs import TOPIC, show_notes
from egm_core.ui.risk.training import show_revalidation
from egm_core.ui.text import plain

BADGES = {
    MET: ":blue-badge[:material/check: Met]",
    NOT_MET: ":orange-badge[:material/close: Not met]",
    NOT_MEASURED: ":gray-badge[:material/question_mark: Not measured]",
}
PREVIEWS = {MET: ":gray-badge[Would be met]", NOT_MET: ":gray-badge[Would not be met]"}
ACCURACY, SPENDING, SHELF_LIFE = 1, 8, 9


def show_warnings(report: Report) -> None:
    warnings = [plain(warning) for warning in report.warnings()]
    if not report.evaluation.beats_chance:
        st.error(warnings.pop(0), icon=":material/casino:")
    if warnings:
        st.warning("\n\n".join(warnings))


def show_summary(report: Report) -> None:
    evaluation = report.evaluation
    holdout, training = (part.estimates(evaluation.flagged_from) for part in (evaluation.holdout, evaluation.training))
    meanings = {
        "auc": ("AUC", "How often a positive player outscores a negative one. 0.5 is chance."),
        "sensitivity": ("Positive screens found", "Sensitivity. " + MEASURES["sensitivity"][1]),
        "confidence": ("Flagged who screen positive", "Confidence level. " + MEASURES["confidence"][1]),
    }
    with st.container(horizontal=True, gap="medium"):
        for name, (label, meaning) in meanings.items():
            value, _, interval = with_interval(holdout[name], name == "auc").partition(" ")
            with st.container(width="content", gap=None):
                st.metric(label, value, help=meaning, width="content")
                beside = with_interval(training[name], name == "auc").split(" ")[0]
                st.caption(f"{interval.strip('()')}; training {beside}" if interval else "No flags in the holdout")
    st.caption(
        f"Risk model {report.number}: {KINDS[report.facts['kind']].lower()} on "
        f"{wording.count(len(report.facts['used']), 'marker')}, from {plain(report.facts['file'])}. The figures are "
        "of the holdout, the players kept back from training, and ranges are 95% intervals. A score is not a "
        "diagnosis, and not being flagged does not mean safe."
    )
    found = verdicts(report)
    st.subheader(f"Specifications met: {sum(verdict.status == MET for verdict in found)} of 9", anchor=False)
    for verdict in found:
        st.markdown(f"**{verdict.number}\\. {verdict.title}** {BADGES[verdict.status]}  \n{plain(verdict.finding)}")
    show.download_file(lambda: card(report), f"risk-model-{report.number}-card", ".html", "Download the model card")


def show_specification(workspace: Workspace, model: RiskModel, report: Report, busy: bool) -> None:
    titles = {title: f"{number} · {title}" for number, (title, *_) in enumerate(SPECIFICATIONS, 1)}
    chosen = held.one("Specification", "specification", titles, kind="pills", label_visibility="collapsed")
    number = list(titles).index(chosen) + 1
    badges = BADGES
    if number in (ACCURACY, SPENDING) and (asked := _other_confidence(workspace, report, busy)):
        report, badges = load_report(workspace, model, asked), BADGES | PREVIEWS
    verdict = verdicts(report)[number - 1]
    st.markdown(f"{badges[verdict.status]} {plain(verdict.finding)}")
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
        show_notes(next(reversed(made_with(workspace, model, kinds.RISK_VALIDATION)), None))
        show_revalidation(workspace, model, busy)


def _other_confidence(workspace: Workspace, report: Report, busy: bool) -> float | None:
    """The level that the user is trying out, unless it is the one in use."""
    in_use = round(100 * report.evaluation.confidence)
    row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    asked = held.number(
        "Confidence level: the share of the flagged who must screen positive", "level", in_use, 5, 99, 1, "slider",
        format="%d%%", on=row, about=report.number,
    )  # fmt: skip
    if held.button("Flag at this level", row, disabled=busy or asked == in_use):
        work.start(workspace, TOPIC, "Scoring players", score_players, {"confidence": asked / 100})
    if asked == in_use:
        return None
    st.caption(f"A preview at {asked}%. The level in use is {in_use}% until you flag at this one.")
    return asked / 100
