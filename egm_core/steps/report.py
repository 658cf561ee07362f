"""The partner's page as one HTML file, which for a month opens with what changed."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

from egm_core.charts import document
from egm_core.charts.cards import card_html, sketch_note
from egm_core.charts.effects import LINES
from egm_core.charts.partners import BARS, MONEY, SESSIONS, ink
from egm_core.currency import shown_as
from egm_core.effects import sentences
from egm_core.effects.protection import Published
from egm_core.errors import UserError
from egm_core.periods.months import METHOD, months_of
from egm_core.personae.findings import findings
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.movement import STEPS
from egm_core.personae.partner_page import NARROW, PRIVACY, TOO_FEW, PartnerPage
from egm_core.progress import Progress, silent
from egm_core.results.official import latest_assignment
from egm_core.steps.days import calendar_of
from egm_core.steps.effect_publishing import published_evaluations
from egm_core.steps.effects import Effect
from egm_core.steps.months import checked_month
from egm_core.steps.pack import Pack, monthly_pack
from egm_core.steps.partners import assign_sessions, keep_current, load_partner_page
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

PAIRED = 12  # the largest personae, every pair of which is put side by side
MOST_SHARES = 8  # that fit on the first page


def write_report(
    workspace: Workspace, out: str | Path, *, month: str | None = None, venue: str | None = None,
    group: str | None = None, progress: Progress = silent,
) -> PartnerPage:  # fmt: skip
    """Write the report on the published personae and the newest sessions. It opens offline and names no player.

    For a `month`, such as `2025-02`, it is the monthly pack. It can be narrowed to a `venue` or a `group` of venues.
    """
    keep_current(workspace, progress=progress)
    if calendar := calendar_of(workspace):
        month = None if month is None else checked_month(calendar, month)
        if list(calendar.begun.columns) == [venue]:  # the only venue's edition is the one for all
            venue = None
    partner_page = load_partner_page(workspace, month=month, venue=venue, group=group)
    if partner_page.narrowing and not partner_page.personae:
        if partner_page.unassignable:
            assign_sessions(workspace)  # which says what the newest logs lack
        raise UserError(
            f"Nothing can be shown for {partner_page.narrowing.label}: its play is that of too few people, or is "
            "held back because that of a very quiet venue or month could be worked out from it.",
            "The edition for all venues includes it." if partner_page.narrowing.place else "Choose another month.",
        )
    document.save(edition_html(workspace, partner_page), out)
    return partner_page


def edition_html(workspace: Workspace, partner_page: PartnerPage) -> str:
    """The report of a page, as the monthly pack if the page is of one month."""
    calendar, assignment = None, latest_assignment(workspace)
    if assignment and partner_page.narrowing.month and partner_page.personae:
        # Days of newer logs, which the page does not count, would look like days without play.
        calendar = calendar_of(workspace, sessions=assignment.source(kinds.SESSIONS))
    evaluations = published_evaluations(workspace, partner_page.narrowing.month)
    if calendar is None or partner_page.narrowing.month not in months_of(calendar):
        return report_html(partner_page, None, evaluations)
    return report_html(partner_page, monthly_pack(workspace, partner_page, calendar), evaluations)


def report_html(
    partner_page: PartnerPage, pack: Pack | None = None, evaluations: Mapping[Effect, Published] | None = None
) -> str:
    narrowing = partner_page.narrowing
    with shown_as(partner_page.sign):
        return document.render(
        "report.html", title=f"Monthly pack for {narrowing.label}" if pack else "How do people play?",
        origins=partner_page.origins, partner_page=partner_page, pack=pack, method=METHOD, most_shares=MOST_SHARES,
        pairs=list(combinations(partner_page.personae[:PAIRED], 2)), dimensions=DIMENSIONS, steps=STEPS,
        card_html=card_html, ink=ink, bars_drawn=BARS, privacy=PRIVACY, too_few=NARROW if narrowing else TOO_FEW,
        findings=findings, sketch_note=sketch_note, inks=(SESSIONS, MONEY),
        evaluations=evaluations, said=sentences, effect_lines=LINES,
    )  # fmt: skip
