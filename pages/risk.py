"""Markers of harm, and a risk model held to the nine specifications."""

from egm_core.steps.risk_inputs import sources
from egm_core.ui import widgets, work
from egm_core.ui.page import page
from egm_core.ui.risk import assessment, inputs, markers, players, training
from egm_core.ui.risk.status import TOPIC, current_report, show_notices

with page("risk", "Who might be at risk of gambling harm?") as workspace:
    report = current_report(workspace)
    show_notices(workspace, report)
    busy = work.watch(workspace, TOPIC)

    if report is not None:
        views = ["Summary", "Specifications", "Players", "Markers", "Train", "Data"]
    else:
        views = ["Markers", "Train", "Data"] if sources(workspace) else ["Data", "Train"]
    view = widgets.view(views)

    if view == "Data":
        inputs.show(workspace, busy)
    elif view == "Train":
        training.show(workspace, report, busy)
    elif view == "Markers" or report is None:
        markers.show(workspace, report is not None, busy)
    elif view == "Summary":
        assessment.show_summary(report)
    elif view == "Specifications":
        assessment.show_specification(workspace, report, busy)
    else:
        players.show(workspace, report, busy)
