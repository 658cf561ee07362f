"""`egm report`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps.report import write_report


@click.command()
@click.argument("out", metavar="OUT.html")
@common_options
def report(out: str) -> None:
    """Write the partner's page as one HTML file that opens offline and holds no player or card id."""
    briefing = write_report(console.open_workspace(), out, progress=console.progress_lines())
    counts = {"personae": len(briefing.personae), "sessions": briefing.overview.sessions}
    console.finish(
        {
            "out": out,
            "version": briefing.version,
            **counts,
            "notices": briefing.notices,
            "simulated": briefing.simulated,
        },
        f"Wrote {out}: {wording.count(counts['personae'], 'persona', 'personae')}, "
        f"{wording.count(counts['sessions'], 'session')}{' (simulated data)' * briefing.simulated}.",
        *briefing.notices,
    )
