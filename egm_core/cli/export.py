"""`egm export`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps import export as step


@click.command()
@click.argument("what", type=click.Choice(list(step.TABLES)))
@click.argument("out")
@common_options
def export(what: str, out: str) -> None:
    """Write a table to OUT, as CSV, Parquet or xlsx by its extension."""
    workspace = console.open_workspace()
    rows = step.export(workspace, what, out)
    for note in step.caveats(workspace) if what == "sessions" else []:
        click.echo(note, err=True)
    console.finish({"rows": rows, "out": out}, f"Wrote {wording.count(rows, 'row')} to {out}.")
