"""`egm export`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.origins import SIMULATED, origin_mark
from egm_core.sql.rows import Rows
from egm_core.steps import export as step

# what is exported -> the tables and columns of the SQL model that it shows
_SHOWN = {
    "sessions": ["sessions", "persona"],
    "transactions": ["transactions", "session_id"],
    "rejects": ["imports"],
    "personae": ["personae"],
    "database": ["sessions", "transactions", "personae"],
}


@click.command()
@click.argument("what", type=click.Choice(step.EXPORTS))
@click.argument("out")
@click.option("--sessions", type=int, metavar="ID", help="A trial set of sessions, in place of the official one.")
@common_options
def export(what: str, out: str, sessions: int | None) -> None:
    """Write a table to OUT, as CSV, Parquet or xlsx by its extension, or the whole database as OUT.duckdb."""
    workspace = console.open_workspace()
    count = step.export(workspace, what, out, sessions, progress=console.progress_lines())
    rows = Rows(workspace, sessions)
    origins = rows.origins(_SHOWN[what])
    for note in filter(None, (*rows.notes(_SHOWN[what]), origin_mark(origins))):
        click.echo(note, err=True)
    console.finish(
        {"rows": count, "out": out, "simulated": SIMULATED in origins}, f"Wrote {wording.count(count, 'row')} to {out}."
    )
