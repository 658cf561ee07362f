"""What stands above every view of the Risk page."""

import streamlit as st

from egm_core.risk.report import Report
from egm_core.steps.risk_inputs import sources
from egm_core.steps.risk_models import load_report
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.ui.text import plain

TOPIC = "risk"


def current_report(workspace: Workspace) -> Report | None:
    return load_report(workspace) if workspace.latest(kinds.RISK_MODEL) else None


def show_notices(workspace: Workspace, report: Report | None) -> None:
    simulated = any(result.simulated for result in sources(workspace).values())
    if (simulated or (report and report.simulated)) and not st.session_state["simulated"]:
        st.session_state["simulated"] = True
        st.badge("Simulated data: no real players", icon=":material/science:", color="orange")
    if report is None:
        return
    warnings = [plain(warning) for warning in report.warnings()]
    if not report.evaluation.beats_chance:
        st.error(warnings.pop(0), icon=":material/casino:")
    if warnings:
        st.warning("\n\n".join(warnings))


def is_behind(workspace: Workspace, result: AnyResult, source: str) -> bool:
    """Whether play or card links have been added since the result was made."""
    newest = [sources(workspace).get(source), workspace.latest(kinds.RISK_LINKS)]
    return source != "table" and any(latest and latest.id not in result.inputs for latest in newest)
