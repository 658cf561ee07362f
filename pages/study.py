"""The study behind published personae: its file, its methods, and its replay."""

from egm_core.ui import widgets
from egm_core.ui.page import page
from egm_core.ui.study import show_record, show_replay

with page("study", "Can others repeat this study?") as workspace:
    if widgets.view(["Study file", "Replay"]) == "Replay":
        show_replay(workspace)
    else:
        show_record(workspace)
