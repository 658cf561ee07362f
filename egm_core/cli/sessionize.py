"""`egm sessionize` and `egm tune`."""

from typing import Any

import click

from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.sessions.settings import SETTINGS
from egm_core.steps import sessions as step


@click.command()
@console.parameter_options(SETTINGS)
@console.scheduler_option
@common_options
def sessionize(**options: Any) -> None:
    """Cut the transactions into sessions, compute their features and flag the weak ones."""
    result = step.sessionize(console.open_workspace(), progress=console.progress_lines(), **options)
    console.finish({"id": result.id, **result.summary}, str(result.summary))
