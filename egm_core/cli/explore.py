"""`egm explore`."""

from pathlib import Path
from typing import Any

import click

from egm_core.cli.console import finish, open_workspace
from egm_core.cli.main import common_options
from egm_core.cli.tables import where_option
from egm_core.origins import SIMULATED, origin_mark
from egm_core.spreadsheets import write_table
from egm_core.sql.measures import MEASURES
from egm_core.steps import explore as step

SHOWN = 50


@click.command()
@click.option("--measure", default="sessions", metavar="NAME", help=f"{', '.join(MEASURES)}, or as in median:duration.")
@click.option("--by", multiple=True, metavar="NAME", help="A breakdown, such as persona, venue or week. Up to two.")
@where_option
@click.option(
    "--weak/--no-weak", default=None, help="Count weak sessions. Default: only in totals of money, hours and players."
)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Also write the table to a file.")
@common_options
def explore(out: Path | None, **options: Any) -> None:
    """Measure the sessions, by up to two breakdowns, with 95% intervals."""
    found = step.explore(open_workspace(), **options)
    table = found.table
    if out:
        write_table(table.assign(simulated=found.simulated), out)
    shown = table.head(SHOWN).to_string(
        index=False, formatters=dict.fromkeys(("value", "low", "high"), found.amount), na_rep="–"
    )
    more = [f"The first {SHOWN} of {len(table):,} groups. For all, give --out FILE."] * (len(table) > SHOWN)
    data = {
        "finding": found.finding,
        "groups": table.to_dict("records"),
        "notes": found.notes,
        "simulated": found.simulated,
    }
    finish(data, found.finding, shown, *more, *found.notes, *[origin_mark(frozenset([SIMULATED]))] * found.simulated)
