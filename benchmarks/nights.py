"""`egm update` on night 365 against night 30, as cron runs it, on the two floors of `nights_floors`.

Each has published personae, alert rules and cards, and is timed without a risk model and with one.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import nights_floors as floors
from benchmarks.measure import timed
from egm_core import wording

QUERY = "SELECT venue_id, month, sum(net_loss), avg(duration) FROM sessions GROUP BY ALL"
# The command reports its own peak, since on Linux a child's starts from its parent's.
_PROGRAM = """
import atexit, sys
from benchmarks.measure import _peak_bytes
from egm_core.cli.main import main
atexit.register(lambda: print(_peak_bytes() / 1e9))
main(sys.argv[1:], "egm")
"""


def command(workspace: Path, *words: object, times: int) -> tuple[float, float]:
    """The least seconds and peak GB of several runs, each on a new copy of the workspace."""
    found = []
    for _ in range(times):
        copy = floors.copied(workspace, workspace.with_name("timed")).path
        began = time.perf_counter()
        given = [sys.executable, "-c", _PROGRAM, *map(str, words), "--workspace", str(copy)]
        printed = subprocess.run(given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=True).stdout
        found.append((time.perf_counter() - began, float(printed.split()[-1])))
    return min(found)


def compared(work: str, ours: tuple[float, float], peer: str, theirs: tuple[float, float]) -> dict[str, Any]:
    note = f"{ours[0] / theirs[0]:.2f} times the time; peer {theirs[1]:.2f} GB"
    return {"work": work, "ours": ours[0], "peak_gb": ours[1], "peer": peer, "peer_seconds": theirs[0], "note": note}


def nights(floor: str, place: Path, times: int) -> Iterator[dict[str, Any]]:
    early, late = (place / str(night) for night in floors.NIGHTS)
    for name, has in floors.SET_UPS.items():
        if (late / name).exists():
            peer, ours = (command(one / name, "update", one / "logs", times=times) for one in (early, late))
            yield compared(f"Night 365 of {floor}: {has}", ours, "Night 30", peer)


def _size(workspace: Path) -> int:
    return sum(file.stat().st_size for file in workspace.rglob("*") if file.is_file())


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    small, large = folder / "small", folder / "large"
    timed(floors.small, small, floors.SMALL)
    yield from nights(f"{floors.SMALL} machines", small, 3)
    grown, whole = small / "365/loaded", small / "whole"
    read = (command(one, "sql", QUERY, times=3) for one in (grown, whole))
    yield compared("`egm sql` after those nights", next(read), "After one load", next(read))
    sizes = f"{wording.size(_size(grown))} against {wording.size(_size(whole))} for one load"
    yield {"work": "Their disk", "note": f"{sizes}: {_size(grown) / _size(whole):.2f} times"}
    machines = max(round(floors.LARGE * scale), 20)
    timed(floors.large, large, machines)
    yield from nights(f"{machines:,} machines", large, 1)
