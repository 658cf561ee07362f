"""`egm report`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps.report import write_report
from egm_core.store import kinds


@click.command()
@click.argument("out", metavar="OUT.html")
@common_options
def report(out: str) -> None:
    """Write the partner's page as one HTML file that opens offline and holds no player or card id."""
    workspace = console.open_workspace()
    partner_page = write_report(workspace, out, progress=console.progress_lines())
    counts = {"personae": len(partner_page.personae), "sessions": workspace.get(kinds.ASSIGNMENT).summary["sessions"]}
    console.finish(
        {
            "out": out,
            "version": partner_page.version,
            **counts,
            "notices": partner_page.notices,
            "simulated": partner_page.simulated,
        },
        f"Wrote {out}: {wording.count(counts['personae'], 'persona', 'personae')}, "
        f"{wording.count(counts['sessions'], 'session')}{' (simulated data)' * partner_page.simulated}.",
        *partner_page.notices,
    )
