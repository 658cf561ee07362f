"""The partner's page as one HTML file."""

from itertools import combinations
from pathlib import Path

from egm_core.charts import document
from egm_core.charts.partners import BARS, card_html, ink
from egm_core.errors import UserError
from egm_core.personae.briefing import PRIVACY, TOO_FEW, Briefing
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.movement import STEPS
from egm_core.progress import Progress, silent
from egm_core.steps.partners import keep_current, load_briefing
from egm_core.steps.personae import NOT_PUBLISHED
from egm_core.store.workspace import Workspace

PAIRED = 12  # the largest personae, every pair of which is put side by side


def write_report(workspace: Workspace, out: str | Path, *, progress: Progress = silent) -> Briefing:
    """Write the report on the published personae and the newest sessions. It opens offline and names no player."""
    assignment = keep_current(workspace, progress=progress)
    if assignment is None:
        raise UserError(NOT_PUBLISHED)
    briefing = load_briefing(workspace, assignment)
    document.save(report_html(briefing), out)
    return briefing


def report_html(briefing: Briefing) -> str:
    return document.render(
        "report.html", title="How do people play?", simulated=briefing.simulated, briefing=briefing,
        pairs=list(combinations(briefing.personae[:PAIRED], 2)), dimensions=DIMENSIONS, steps=STEPS,
        card_html=card_html, ink=ink, bars_drawn=BARS, privacy=PRIVACY, too_few=TOO_FEW,
    )  # fmt: skip
