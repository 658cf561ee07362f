"""Cluster the sessions, and judge and compare the results."""

from egm_core.store import kinds
from egm_core.ui import widgets
from egm_core.ui.clustering.comparison import show_runs, show_scalability
from egm_core.ui.clustering.result import show_clusters, show_quality
from egm_core.ui.clustering.runs import RESULT_VIEW, choose_run, watch
from egm_core.ui.clustering.settings import choose_and_start
from egm_core.ui.clustering.sweeps import show_sweeps
from egm_core.ui.demo import wait_until_filled
from egm_core.ui.page import in_demo, mark, nothing_yet, page

with page("cluster", "Which sessions are played alike?") as workspace:
    sessions = workspace.latest(kinds.SESSIONS)
    if sessions is None:
        nothing_yet("There are no sessions to cluster yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    if not sessions.summary["kept"]:
        nothing_yet("No session was kept, so there is nothing to cluster. Loosen the weak-session rules.", "sessions")

    mark(sessions)
    busy = watch(workspace)
    arguments = choose_and_start(workspace, sessions, busy)

    view = widgets.view([RESULT_VIEW, "Quality", "Choose k", "Compare", "Scalability"])
    if view == "Choose k":
        show_sweeps(workspace, arguments, busy)
    elif view == "Compare":
        show_runs(workspace)
    elif view == "Scalability":
        if in_demo():
            wait_until_filled(workspace, "scalability")
        show_scalability(workspace, arguments, busy)
    elif (run := choose_run(workspace)) is not None:
        if view == RESULT_VIEW:
            show_clusters(workspace, run, busy)
        else:
            show_quality(workspace, run, busy)
