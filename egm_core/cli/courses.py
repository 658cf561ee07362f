"""`egm courses`."""

from pathlib import Path

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.origins import origin_mark
from egm_core.sessions.curves import CURVES
from egm_core.steps.courses import persona_courses


@click.command()
@click.option("--run", type=int, help="The clustering's number. Default: the latest.")
@click.option("--relative", is_flag=True, help="In multiples of each session's own mean, which shows the shape alone.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write the medians and quartiles here.")
@console.on_scheduler
@common_options
def courses(run: int | None, relative: bool, out: Path | None) -> None:
    """Show each persona's typical stake, pace and credit in each tenth of a session."""
    found = persona_courses(console.open_workspace(), run=run, relative=relative, out=out)
    lines = [origin_mark(found.origins)] * found.simulated
    for persona, own in found.table.groupby("persona", sort=False):
        lines.append(f"{persona}: medians of {wording.count(int(own['sessions'].max()), 'session')}")
        for curve, line in own.groupby("curve", sort=False):
            label = f"Relative {curve}" if relative else CURVES[str(curve)].title
            lines.append(f"  {label:<16}{''.join(f' {value:8,.2f}' for value in line['median'])}")
    data = {"courses": found.table.to_dict("records"), "notes": found.notes, "simulated": found.simulated, "out": out}
    console.finish(data, *lines, *found.notes, *[f"Wrote {out}."] * bool(out))
