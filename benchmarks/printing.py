"""An area's figures as a Markdown table."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click


def print_area(area: str, folder: Path, scale: float) -> None:
    click.echo(f"\n## {area}\n\n| Work | Ours, s | Peak GB | Peer | Peer, s | Peer ÷ ours | Note |\n{'| --- ' * 7}|")
    for found in import_module(f"benchmarks.{area}").run(folder, scale):
        click.echo(_row(found))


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
