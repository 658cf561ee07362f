"""`egm ingest`."""

from typing import Any

import click

from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps import ingest as step


def ingest_options(command: Any) -> Any:
    def callback(context: click.Context, option: click.Parameter, value: Any) -> Any:
        return {"columns": dict(pair.split("=", 1) for pair in value)}

    return click.option("--map", "mapping", multiple=True, callback=callback)(command)


def ingest_lines(counts: dict[str, Any]) -> list[str]:
    return [f"{counts['rows_accepted']:,} rows accepted."]


@click.command()
@click.argument("files", nargs=-1, required=True)
@ingest_options
@console.scheduler_option
@common_options
def ingest(files: tuple[str, ...], mapping: dict[str, Any], scheduler: str | None) -> None:
    """Add logs to the workspace."""
    workspace = console.open_workspace()
    counts = step.ingest(workspace, files, mapping=mapping, scheduler=scheduler, progress=console.progress_lines())
    console.finish(counts, *ingest_lines(counts))
