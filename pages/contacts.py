from egm_core.results.official import official_sessions
from egm_core.store import kinds
from egm_core.ui import widgets
from egm_core.ui.outreach import contacts
from egm_core.ui.page import nothing_yet, page

VIEWS = {"This week": contacts.this_week, "Contacts": contacts.record, "Did it help?": contacts.did_it_help}

with page("contacts", "Whom should staff approach, and does it help?") as workspace:
    if official_sessions(workspace) is None:
        nothing_yet("There are no sessions yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    VIEWS[widgets.view(list(VIEWS))](workspace)
