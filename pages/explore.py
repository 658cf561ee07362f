from egm_core.results.official import official_sessions
from egm_core.store import kinds
from egm_core.ui import widgets
from egm_core.ui.explore import compare, filters, saved, spread
from egm_core.ui.page import mark, messages, note_if_outdated, nothing_yet, page

VIEWS = {
    "Compare": compare.compare,
    "Distribution": spread.distribution,
    "Scatter": spread.scatter,
    "Correlations": spread.correlations,
}

with page("explore", "Who plays how, where and when?") as workspace:
    sessions = official_sessions(workspace)
    if sessions is None or not sessions.summary["sessions"]:
        nothing_yet("There are no sessions to explore yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    cube = saved.cube_to_show(workspace, sessions)
    mark(cube.sessions)
    note_if_outdated(workspace, cube.sessions)
    saved.start_from(cube)
    chosen = filters.choose(cube)
    view = widgets.view(list(VIEWS))
    with messages():
        VIEWS[view](cube, chosen)
    saved.keep_or_go_on(cube, chosen)
