"""The one benchmark command. Each area makes its own simulated data, and times us beside the peers."""

import os
import platform
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import psutil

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


def _row(found: dict[str, Any]) -> str:
    ours, peer = found.get("ours"), found.get("peer_seconds")
    cells = [
        found["work"],
        "" if ours is None else f"{ours:.3g}",
        f"{found['peak_gb']:.2f}" if found.get("peak_gb") else "",
        found.get("peer", ""),
        f"{peer:.3g}" if peer else "",
        f"{peer / ours:.2f}" if peer and ours else "",
        found.get("note", ""),
    ]
    return f"| {' | '.join(cells)} |"


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--scale", default=1.0, help="A share of the full size, for a quick look.")
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the generated data here, and use it again.")
def main(areas: tuple[str, ...], scale: float, folder: Path | None) -> None:
    """Run these AREAS, or all, and print Markdown tables."""
    memory = psutil.virtual_memory().total / 2**30
    click.echo(f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}")
    for area in areas or AREAS:
        click.echo(
            f"\n## {area}\n\n| Work | Ours, s | Peak GB | Peer | Peer, s | Peer ÷ ours | Note |\n{'| --- ' * 7}|"
        )
        with TemporaryDirectory() as temporary:
            place = (folder or Path(temporary)).resolve() / f"{area}-{scale:g}"
            place.mkdir(parents=True, exist_ok=True)
            for found in import_module(f"benchmarks.{area}").run(place, scale):
                click.echo(_row(found))


if __name__ == "__main__":
    main()
