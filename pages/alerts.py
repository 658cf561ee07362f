from egm_core.results.official import official_sessions
from egm_core.store import kinds
from egm_core.ui import widgets
from egm_core.ui.outreach import alerts
from egm_core.ui.page import nothing_yet, page

VIEWS = {"Alerts": alerts.alerts, "Rules": alerts.rules}

with page("alerts", "Which play breaks your rules?") as workspace:
    if official_sessions(workspace) is None:
        nothing_yet("There are no sessions yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    VIEWS[widgets.view(list(VIEWS))](workspace)
