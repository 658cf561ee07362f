"""`egm workspace` and `egm backup`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps import housekeeping


@click.group()
@common_options
def workspace() -> None:
    """Look after the workspace."""


@workspace.command("list")
@common_options
def list_results() -> None:
    """Show every stored result, its size, and whether it can be deleted."""
    found = housekeeping.list_results(console.open_workspace())
    text = console.columns(found, ["id", "kind", "name", "bytes", "protected"]) if found else "The workspace is empty."
    console.finish({"results": found}, text)


@workspace.command()
@click.argument("numbers", type=int, nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@common_options
def delete(numbers: tuple[int, ...], yes: bool) -> None:
    """Delete the results with these ids, and all that rest on them."""
    opened = console.open_workspace()
    if not yes:
        doomed = ", ".join(f"{result.id} ({result.kind})" for result in housekeeping.deletion(opened, numbers))
        click.confirm(f"Delete {doomed} for good?", abort=True, err=True)
    deleted = [result.id for result in housekeeping.delete_results(opened, numbers)]
    console.finish({"deleted": deleted}, f"Deleted {wording.count(len(deleted), 'result')}.")


@workspace.command("time-zone")
@click.argument("name", required=False)
@common_options
def time_zone(name: str | None) -> None:
    """Show the time zone, or set it (such as America/Halifax) before the first import."""
    opened = console.open_workspace()
    if name is not None:
        housekeeping.set_time_zone(opened, name)
    console.finish({"time_zone": opened.time_zone}, opened.time_zone)


@click.command()
@click.argument("destination")
@common_options
def backup(destination: str) -> None:
    """Copy the workspace into the new folder DESTINATION, even while it is in use. The copy is a workspace."""
    count = housekeeping.backup(console.open_workspace(), destination=destination, progress=console.progress_lines())
    console.finish(
        {"destination": destination, "results": count}, f"Copied {wording.count(count, 'result')} to {destination}."
    )
