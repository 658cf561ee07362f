"""The partner's page as one HTML file."""

from itertools import combinations
from pathlib import Path

from egm_core.charts import document
from egm_core.charts.cards import card_html, sketch_note
from egm_core.charts.partners import BARS, MONEY, SESSIONS, ink
from egm_core.currency import shown_as
from egm_core.personae.findings import findings
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.movement import STEPS
from egm_core.personae.partner_page import PRIVACY, TOO_FEW, PartnerPage
from egm_core.progress import Progress, silent
from egm_core.steps.partners import keep_current, load_partner_page
from egm_core.store.workspace import Workspace

PAIRED = 12  # the largest personae, every pair of which is put side by side


def write_report(workspace: Workspace, out: str | Path, *, progress: Progress = silent) -> PartnerPage:
    """Write the report on the published personae and the newest sessions. It opens offline and names no player."""
    keep_current(workspace, progress=progress)
    partner_page = load_partner_page(workspace)
    document.save(report_html(partner_page), out)
    return partner_page


def report_html(partner_page: PartnerPage) -> str:
    with shown_as(partner_page.sign):
        return document.render(
        "report.html", title="How do people play?", origins=partner_page.origins, partner_page=partner_page,
        pairs=list(combinations(partner_page.personae[:PAIRED], 2)), dimensions=DIMENSIONS, steps=STEPS,
        card_html=card_html, ink=ink, bars_drawn=BARS, privacy=PRIVACY, too_few=TOO_FEW, findings=findings,
        sketch_note=sketch_note, inks=(SESSIONS, MONEY),
    )  # fmt: skip
