"""`egm update` on night 365 against night 30, as cron runs it, on the two floors of `nights_floors`.

Each has published personae, alert rules and cards, and is timed without a risk model and with one.
The commands of `year` follow on the large floor, since 365 layers take longer to read than that area's two.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import nights_floors as floors
from benchmarks import year
from benchmarks.measure import EGM, Measured, linked_copy, timed, timed_commands
from egm_core import wording

QUERY = "SELECT venue_id, month, sum(net_loss), avg(duration) FROM sessions GROUP BY ALL"


def command(workspace: Path, *words: object, times: int) -> Measured:
    """The quickest of several runs, each on a new copy of the workspace."""
    copies = (linked_copy(workspace, workspace.with_name("timed")) for _ in range(times))
    return min(timed_commands([*EGM, *words, "--workspace", copy]) for copy in copies)


def compared(work: str, ours: Measured, peer: str, theirs: Measured) -> dict[str, Any]:
    note = f"{ours.seconds / theirs.seconds:.2f} times the time; peer {theirs.peak_gb:.2f} GB"
    found = {"work": work, "ours": ours.seconds, "peak_gb": ours.peak_gb}
    return found | {"peer": peer, "peer_seconds": theirs.seconds, "note": note}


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
    yield from nights(f"{machines:,} machines", large, 2)
    linked_copy(large / "365/markers", large / "copy")
    for work, commands in year.STAGES.items():
        ours = year.stage(large, commands)
        yield {"work": f"{work}, after those nights", "ours": ours.seconds, "peak_gb": ours.peak_gb}
