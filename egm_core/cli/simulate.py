"""`egm simulate`."""

from pathlib import Path
from typing import Any

import click

from egm_core.cli.console import finish, parameter_options, progress_lines
from egm_core.cli.main import common_options
from egm_core.simulation.approaches import EFFECT
from egm_core.simulation.floor import PARAMETERS
from egm_core.steps import simulate as step
from egm_core.wording import count


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@parameter_options([*PARAMETERS, EFFECT])
@click.option("--daily", is_flag=True, help="Write one file a day, with the date added to the name.")
@common_options
def simulate(out: Path, daily: bool, **settings: Any) -> None:
    """Write a simulated log to OUT (.csv or .parquet), and its true sessions and styles beside it."""
    made = step.simulate(out, daily=daily, progress=progress_lines(), **settings)
    logs = [str(path) for path in made.logs]
    where = logs[0] if len(logs) == 1 else f"{len(logs)} files, {logs[0]} to {logs[-1]}"
    venues = made.venues and str(made.venues)
    finish(
        {
            **vars(made),
            "logs": logs,
            "truth": str(made.truth),
            "venues": venues,
            "contacts": made.contacts and str(made.contacts),
            "simulated": True,
        },
        f"Wrote {count(made.rows, 'simulated transaction')} to {where}.",
        f"Wrote {count(made.sessions, 'true session')} to {made.truth}.",
        *[f"Wrote the venues' regions and types to {venues}."] * bool(venues),
        *[f"Wrote the contacts with players to {made.contacts}."] * bool(made.contacts),
    )
