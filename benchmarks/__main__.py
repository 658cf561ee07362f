"""The one benchmark command. Each area makes its own simulated data, and times us beside the peers."""

import os
import platform
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from benchmarks.measure import timed
from benchmarks.printing import print_area

AREAS = (
    "pipeline",
    "jurisdiction",
    "year",
    "dashboard",
    "nights",
    "logs",
    "explore",
    "waiting",
    "clustering",
    "shapes",
    "personae",
    "labels",
    "prototypes",
    "early",
    "early_memory",
    "early_live",
    "risk",
    "effects",
    "contacts",
)


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--scale", default=1.0, help="A share of the full size, for a quick look.")
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the generated data here, and use it again.")
def main(areas: tuple[str, ...], scale: float, folder: Path | None) -> None:
    """Run these AREAS, or all, and print Markdown tables."""
    memory = psutil.virtual_memory().total / 2**30
    click.echo(f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}")
    failed = []
    for area in areas or AREAS:
        with TemporaryDirectory() as temporary:
            place = (folder or Path(temporary)).resolve() / f"{area}-{scale:g}"
            place.mkdir(parents=True, exist_ok=True)
            try:  # in a process of its own, so that one area's memory and failures are not the next one's
                click.echo(f"\nThat took {timed(print_area, area, place, scale).seconds:.0f} s, with making its data.")
            except Exception:
                traceback.print_exc()
                failed.append(area)
    if failed:
        raise click.ClickException(f"These areas did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
