"""What a visitor waits for in Chromium: the demo on a new installation, a first chart, and the Sessions slider."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import timed
from benchmarks.pages import until_drawn
from egm_core.jobs import job as jobs
from egm_core.steps.demo import TOPIC, demo_of, is_built
from egm_core.store.workspace import Workspace
from tests.browser.driving import chromium, dashboard, new_tab, visit

MACHINES, DAYS = 5_435, 42
READING = 2_000  # milliseconds spent on a visit's first page


def demo(folder: Path) -> Iterator[dict[str, Any]]:
    """With an empty cache of compiled code, from the click until Home has drawn its chart."""
    shutil.rmtree(folder, ignore_errors=True)
    own = Workspace(folder / "own")
    with dashboard(own.path, NUMBA_CACHE_DIR=str(folder / "numba")) as url, chromium() as browser:
        visit(tab := new_tab(browser, height=1000, still=False), url)
        tab.wait_for_timeout(READING)
        began = time.perf_counter()
        tab.get_by_role("button", name="Open the demo").click()
        tab.locator(".main-svg").first.wait_for()
        opened = time.perf_counter() - began
        while (job := jobs.latest(demo_of(own), TOPIC)) and job.status == "running":
            time.sleep(0.5)
        built = time.perf_counter() - began
    if not is_built(demo_of(own)):
        raise AssertionError(f"The demo was not built: {job}")
    yield {"work": "The demo can be explored", "ours": opened, "peer": "every page filled", "peer_seconds": built}


def sessions_page(workspace: Path) -> Iterator[dict[str, Any]]:
    """On a new server, in a new browser, whose visit begins with a page that has no chart."""
    with dashboard(workspace) as url, chromium() as browser:
        visit(tab := new_tab(browser, height=1000, still=False), f"{url}/upload")
        tab.wait_for_timeout(READING)
        slider = tab.get_by_test_id("stMain").get_by_role("slider").first

        def click(text: str, within: str = "stSidebarNav") -> float:
            return until_drawn(tab, tab.get_by_test_id(within).get_by_text(text, exact=True).click)

        def move() -> float:
            return until_drawn(tab, lambda: slider.press("ArrowRight"))

        first, moves = click("Sessions"), [move() for _ in range(3)]
        click("Check the thresholds", "stMain")
        checked = max(move() for _ in range(3))
    yield {"work": "A visit's first chart, with its page", "ours": first}
    yield {"work": "The slider, as its page opens", "ours": moves[0], "peer": "later", "peer_seconds": max(moves[1:])}
    yield {"work": "The slider, under Check the thresholds", "ours": checked}


def _load(workspace: Path, machines: int) -> None:
    from egm_core.steps.ingest import ingest
    from egm_core.steps.sessions import sessionize
    from egm_core.steps.simulate import simulate

    with Workspace(workspace).scratch() as folder:
        ingest(Workspace(workspace), simulate(folder / "log.parquet", machines=machines, days=DAYS, seed=1).logs)
    sessionize(Workspace(workspace))


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    yield from demo(folder / "demo")
    if not (folder / "workspace").exists():
        timed(_load, folder / "workspace", max(round(MACHINES * scale), 10))
    yield from sessions_page(folder / "workspace")
