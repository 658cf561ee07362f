"""`egm imports`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.results.ledger import ROW_COUNTS, totals
from egm_core.steps import accounts
from egm_core.store import kinds


@click.group()
@common_options
def imports() -> None:
    """List the log's files, or take one out."""


@imports.command("list")
@common_options
def list_imports() -> None:
    """Show each import's rows, and how many rows have a credit that does not follow from the amounts."""
    workspace = console.open_workspace()
    found, log = accounts.list_imports(workspace), workspace.latest(kinds.LEDGER)
    if log is None or not found:
        return console.finish({"imports": []}, "There are no imports.")
    mismatches, recoveries = log.summary["mismatches"], log.summary["recoveries"] or 0
    return console.finish(
        {"imports": found, **totals(log), "credit_mismatches": mismatches, "credit_recoveries": recoveries},
        console.columns(found, ["id", "name", *ROW_COUNTS]),
        f"{wording.count(mismatches, 'row')} with a credit that does not follow from the amounts.",
        *[f"Rebuilt credit had to recover from a lost row {wording.count(recoveries, 'time')}."] * bool(recoveries),
    )


@imports.command()
@click.argument("number", type=int)
@console.on_scheduler
@common_options
def remove(number: int) -> None:
    """Take the import of that id out of the log. Rows that another import holds too still count."""
    from egm_core.steps.imports import remove_import

    log = remove_import(console.open_workspace(), number=number, progress=console.progress_lines())
    left = wording.count(log.summary["transactions"], "transaction")
    console.finish(
        totals(log),
        f"Removed. The logs now have {left}, and saved sessions and partners' figures follow them.",
    )
