"""Each later stage as a whole command on ten million sessions, against itself on one million, and then the pages.

`year_floor` says what the sessions are. It needs about 12 GB of disk, and Chromium for the pages.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import EGM, Measured, linked_copy, timed, timed_commands, watched
from benchmarks.year_floor import build

MACHINES = 5_600
STAGES = {
    "`egm cluster`": ["cluster"],
    "`egm personae accept`, then `publish`": ["personae accept", "personae publish"],
    "`egm explore`, a rate by persona and month": ["explore --measure loss_per_hour --by persona --by month"],
    "`egm explore`, a median by venue, with `--where`": ["explore --measure median:duration --by venue --where bets>1"],
    "`egm report`": ["report report.html"],
    "`egm report --month`": ["report pack.html --month 2025-11"],
    "`egm train`": ["train"],
    "`egm export sessions`, as Parquet": ["export sessions sessions.parquet"],
    "`egm sessionize`, with a new threshold": ["sessionize --idle-seconds 240"],
}
VIEWS = (
    "", "explore", "explore?view=Distribution", "explore?view=Correlations", "cluster", "cluster?view=Quality",
    "personae", "personae?view=Which matter", "personae?view=Where and when", "partners", "partners?month=2025-11",
)  # fmt: skip


def stage(place: Path, commands: list[str]) -> Measured:
    def named(word: str) -> object:
        return place / word if word.endswith((".html", ".parquet")) else word

    return timed_commands(*([*EGM, *map(named, words.split()), "--workspace", place / "copy"] for words in commands))


def fresh(place: Path, machines: int) -> Path:
    """A folder whose `copy` is a workspace with sessions and nothing later."""
    timed(build, place, machines)  # in a process of its own, which gives its memory back
    linked_copy(place / "workspace", place / "copy")
    return place


def pages(workspace: Path) -> Iterator[dict[str, Any]]:
    """One after another, on one server."""
    from tests.browser.driving import chromium, dashboard, new_tab

    with dashboard(workspace) as url, chromium() as browser:
        server = next(child for child in psutil.Process().children() if "streamlit" in child.cmdline())
        tab = new_tab(browser, still=False)
        tab.set_default_timeout(600_000)
        for view in VIEWS:
            with watched(server) as found:
                tab.goto(f"{url}/{view}")
                tab.get_by_test_id("stMain").get_by_role("heading").first.wait_for()
                tab.locator("[data-test-script-state=notRunning]").wait_for()
            if tab.get_by_test_id("stException").count():
                raise AssertionError(f"{tab.url} crashed")
            note = f"{server.memory_info().rss / 1e9:.2f} GB held afterwards"
            yield {"work": f"Page: /{view}", "ours": found["seconds"], "peak_gb": found["peak_gb"], "note": note}


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    machines = max(round(MACHINES * scale), 10)
    tenth, year = (fresh(folder / str(count), count) for count in (machines // 10, machines))
    for work, commands in STAGES.items():
        peer, ours = stage(tenth, commands), stage(year, commands)
        yield {
            "work": work,
            "ours": ours.seconds,
            "peak_gb": ours.peak_gb,
            "peer": "Ourselves on a tenth of the sessions",
            "peer_seconds": peer.seconds,
            "note": f"{ours.seconds / peer.seconds:.1f} times the time; peer {peer.peak_gb:.2f} GB; "
            f"processor time {ours.processor:.0f} s against {peer.processor:.1f} s",
        }
    yield from pages(year / "copy")
