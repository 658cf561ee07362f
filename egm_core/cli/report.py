"""`egm report`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps.report import write_report
from egm_core.store import kinds


@click.command()
@click.argument("out", metavar="OUT.html")
@click.option("--month", metavar="YYYY-MM", help="Write the monthly pack: that month, against the one before.")
@click.option("--venue", metavar="ID", help="Write the edition for one venue.")
@click.option("--group", metavar="NAME", help="Or for a group of venues, such as a region that you attached.")
@common_options
def report(out: str, **narrowing: str | None) -> None:
    """Write the partner's page as one HTML file that opens offline and holds no player or card id."""
    workspace = console.open_workspace()
    partner_page = write_report(workspace, out, progress=console.progress_lines(), **narrowing)
    whole, narrowed = workspace.get(kinds.ASSIGNMENT).summary["sessions"], partner_page.narrowing
    counts = {"personae": len(partner_page.personae), "sessions": partner_page.overview.sessions if narrowed else whole}
    console.finish(
        {
            "out": out,
            "version": partner_page.version,
            "month": narrowed.month,
            "place": narrowed.place,
            **counts,
            "notices": partner_page.notices,
            "simulated": partner_page.simulated,
        },
        f"Wrote {out}: {wording.count(counts['personae'], 'persona', 'personae')}, "
        f"{'about ' * bool(narrowed)}{wording.count(counts['sessions'], 'session')}"
        f"{' (simulated data)' * partner_page.simulated}.",
        *partner_page.notices,
    )
