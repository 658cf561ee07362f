from egm_core.ui import sql, widgets
from egm_core.ui.page import page

with page("sql", "What would you ask of the data?") as workspace:
    if widgets.view(["Query", "Tables"]) == "Query":
        sql.query(workspace)
    else:
        sql.dictionary(workspace)
