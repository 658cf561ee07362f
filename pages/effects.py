"""The effect of a change at some venues or machines."""

from egm_core.results.official import official_sessions
from egm_core.sql.cube import cube_of
from egm_core.steps.effect_publishing import published_evaluations
from egm_core.store import kinds
from egm_core.ui import widgets
from egm_core.ui.effects.form import ask
from egm_core.ui.effects.result import show_evaluation
from egm_core.ui.page import mark, nothing_yet, page

with page("effects", "Did the change work?") as workspace:
    saved, sessions = workspace.results(kinds.EFFECT), official_sessions(workspace)
    if saved and widgets.view(["Results", "Evaluate a change"]) == "Results":
        shown = published_evaluations(workspace)
        titles = {one.id: f"{one.id}: {one.description}{' (published)' * (one in shown)}" for one in reversed(saved)}
        number = widgets.result_picker(workspace, "Evaluation", "evaluation", titles, label_visibility="collapsed")
        show_evaluation(workspace, workspace.get(kinds.EFFECT, number))
    elif sessions is None or not sessions.summary["sessions"]:
        nothing_yet("There are no sessions to compare yet.", "sessions" if workspace.latest(kinds.LEDGER) else "upload")
    else:
        mark(sessions)
        ask(cube_of(workspace))
