"""`egm export`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps import export as step
from egm_core.steps.sessions import outdated


@click.command()
@click.argument("what", type=click.Choice(list(step.TABLES)))
@click.argument("out")
@common_options
def export(what: str, out: str) -> None:
    """Write a table to OUT, as CSV, Parquet or xlsx by its extension."""
    workspace = console.open_workspace()
    rows = step.export(workspace, what, out)
    sessions = workspace.latest("sessions")
    if what == "sessions" and sessions and outdated(workspace, sessions):
        click.echo("The logs have changed since these sessions were made. Run egm sessionize to follow them.", err=True)
    console.finish({"rows": rows, "out": out}, f"Wrote {wording.count(rows, 'row')} to {out}.")
