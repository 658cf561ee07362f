from egm_core.ui import own, widgets
from egm_core.ui.page import log_or_stop, page

VIEWS = {"Attach a table": own.tables, "Formulas": own.formulas, "Saved filters": own.filters}

with page("own", "What else do you know about this play?") as workspace:
    log_or_stop(workspace)
    VIEWS[widgets.view(list(VIEWS))](workspace)
