from egm_core import wording
from egm_core.results.ledger import totals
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
    found, imports = totals(log), accounts.list_imports(workspace)
    show.figures(
        {
            "Transactions": f"{found['transactions']:,}",
            "Staked": wording.money(found["wagered"]),
            "Won": wording.money(found["won"]),
            "Rejected": f"{sum(one['rows_rejected'] for one in imports):,}",
            "Duplicates": f"{sum(one['rows_duplicate'] for one in imports):,}",
            "Credit mismatches": f"{log.summary['mismatches']:,}",
        },
        {"Transactions": "Accepted rows, with each separate win row folded into its play."},
    )
    VIEWS[widgets.view(list(VIEWS))](workspace, log)
