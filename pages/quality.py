from egm_core import wording
from egm_core.steps import accounts
from egm_core.ui import show, widgets, work
from egm_core.ui.page import log_or_stop, page
from egm_core.ui.sessions import quality

VIEWS = {
    "Imports": quality.imports,
    "Coverage": quality.coverage,
    "Rejected rows": quality.rejected,
    "Credit check": quality.credit,
}

with page("quality", "Is every row and cent accounted for?") as workspace:
    work.watch(workspace, "remove")
    log = log_or_stop(workspace)
    totals, imports = accounts.totals(log), accounts.list_imports(workspace)
    show.figures(
        {
            "Transactions": f"{totals['transactions']:,}",
            "Staked": wording.money(totals["wagered"]),
            "Won": wording.money(totals["won"]),
            "Rejected": f"{sum(found['rows_rejected'] for found in imports):,}",
            "Duplicates": f"{sum(found['rows_duplicate'] for found in imports):,}",
            "Credit mismatches": f"{log.summary['mismatches']:,}",
        },
        {"Transactions": "Accepted rows, with each separate win row folded into its play."},
    )
    VIEWS[widgets.view(list(VIEWS))](workspace, log)
