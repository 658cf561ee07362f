"""`egm workspace` and `egm backup`."""

from dataclasses import asdict

import click

from egm_core import wording
from egm_core.checksums import DamageError
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.results.currency import currency_of
from egm_core.steps import housekeeping
from egm_core.store.kinds import KINDS
from egm_core.store.upkeep import Check, Damage

NEWEST = 5


@click.group(invoke_without_command=True)
@common_options
@click.pass_context
def workspace(context: click.Context) -> None:
    """Look after the workspace. Alone, it lists the results."""
    if context.invoked_subcommand is None:
        context.invoke(list_results)


@workspace.command("list")
@click.option("--kind", type=click.Choice(list(KINDS)), help="Show every result of this kind, and no other.")
@click.option("--all", "everything", is_flag=True, help=f"Show every result, not just the newest {NEWEST} of a kind.")
@common_options
def list_results(kind: str | None, everything: bool) -> None:
    """Show the stored results by kind, with their sizes and whether they can be deleted."""
    found = [row for row in housekeeping.list_results(console.open_workspace()) if kind in (None, row["kind"])]
    lines = []
    for name, count, size in housekeeping.sizes_by_kind(found):
        lines.append(f"{name}: {wording.count(count, 'result')}, {wording.size(size)}")
        shown = [row for row in found if row["kind"] == name][: None if kind or everything else NEWEST]
        for row in shown:
            kept = row["protected"] and f"Kept because {row['protected']}"
            words = ". ".join(filter(None, (row["description"] or row["name"], row["origin"], kept)))
            lines.append(f"{row['id']:>6}  {row['created']:%Y-%m-%d %H:%M}  {wording.size(row['bytes']):>8}  {words}")
        if count > len(shown):
            lines.append(f"        and {count - len(shown):,} older: egm workspace list --kind {name}")
    console.finish({"results": found}, *lines or ["Nothing is stored yet."])


@workspace.command()
@common_options
def check() -> None:
    """Verify every stored file against its checksum. Exits non-zero if any is damaged."""
    remedy = "Copy each back from a backup, or delete its result with: egm workspace delete ID"
    try:
        found = housekeeping.check(console.open_workspace(), progress=console.progress_lines())
    except DamageError as error:  # the catalogue, without which nothing else can be checked
        found, remedy = Check(1, [Damage(error.file, error.fault, None)], []), error.remedy
    console.finish(
        {"ok": found.ok, **asdict(found)},
        f"Checked {wording.count(found.files, 'file')}{': all are whole' if found.ok else ''}.",
        *(f"{folder} is not in the catalogue, and is left as it is." for folder in found.unlisted),
    )
    if not found.ok:
        lines = (f"  {one.file} {one.fault}{f' (result {one.result})' if one.result else ''}" for one in found.damage)
        raise click.ClickException(
            "\n".join([f"Damage in {wording.count(len(found.damage), 'file')}:", *lines, remedy])
        )


@workspace.command()
@click.argument("numbers", type=int, nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@common_options
def delete(numbers: tuple[int, ...], yes: bool) -> None:
    """Delete the results with these ids, and all that rest on them."""
    opened = console.open_workspace()
    if not yes:
        doomed = housekeeping.deletion(opened, numbers)
        click.echo("\n".join(f"{result.id:>6}  {result.kind}  {result.description}" for result in doomed), err=True)
        click.confirm(f"Delete {wording.count(len(doomed), 'result')} for good?", abort=True, err=True)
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


@workspace.command()
@click.argument("code", required=False)
@common_options
def currency(code: str | None) -> None:
    """Show the currency that the files give, or set it (such as EUR). No amount is converted."""
    opened = console.open_workspace()
    if code is not None:
        housekeeping.set_currency(opened, code)
    found = currency_of(opened)
    console.finish(
        {"currency": found.code, "sign": found.sign}, f"{found.code or 'Not known exactly'}; shown as {found.sign}"
    )


@click.command()
@click.argument("destination")
@common_options
def backup(destination: str) -> None:
    """Copy the workspace into the new folder DESTINATION, even while it is in use. The copy is a workspace."""
    count = housekeeping.backup(console.open_workspace(), destination=destination, progress=console.progress_lines())
    console.finish(
        {"destination": destination, "results": count},
        f"Copied {wording.count(count, 'result')} to {destination}, and verified the copy.",
    )
