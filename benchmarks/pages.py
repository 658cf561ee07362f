"""Every view of every page in Chromium: the time until it has drawn, and the bytes sent for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.sync_api import TimeoutError as BrowserTimeout

from egm_core.ui.sitemap import PAGES
from tests.browser.driving import chromium, dashboard, new_tab, visit

# `ran` holds once a run has begun, and `drawn` once it has ended and its charts and tables have drawn.
# A run may end before the page has shown that it is running, so the server's answer counts too.
WATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    window.ran = false;
    new MutationObserver(() => { window.ran ||= app.dataset.testScriptState === 'running'; })
        .observe(app, {attributes: true});
    window.watching?.abort();
    const {signal} = window.watching = new AbortController();
    addEventListener('answered', () => requestIdleCallback(() => { window.ran ||= !signal.aborted; }), {signal});
    window.drawn = () => app.dataset.testScriptState === 'notRunning'
        && !document.querySelector('[data-testid=stSkeleton]')
        && !document.querySelector('[data-testid=stPlotlyChart]:not(:has(.main-svg))');
}"""


class Unchanged(Exception):
    """An action started no run."""


def until_drawn(tab: Any, action: Callable[[], None]) -> float:
    """The seconds from an action, which comes after half a second's pause, until the page has drawn."""
    tab.wait_for_timeout(500)
    tab.evaluate(WATCH)
    began = time.perf_counter()
    action()
    try:
        tab.wait_for_function("window.ran", polling=20, timeout=10_000)
    except BrowserTimeout:
        raise Unchanged(f"{tab.url} did not run again") from None
    tab.wait_for_function("window.drawn()", polling=20)
    seconds = time.perf_counter() - began
    if tab.get_by_test_id("stException").count():
        raise AssertionError(f"{tab.url} crashed")
    return seconds


def measure(workspace: Path) -> Iterator[dict[str, Any]]:
    """Each page's first view on a server that has shown only Home, then its other views and a changed filter."""
    with dashboard(workspace) as url, chromium() as browser:
        tab, sent = new_tab(browser, height=1000, still=False), [0]
        tab.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(len(frame))))
        visit(tab, url)
        main = tab.get_by_test_id("stMain")

        def step(action: Callable[[], None]) -> tuple[float, float]:
            sent.clear()
            return until_drawn(tab, action), sum(sent) / 1e6

        def filtered(action: Callable[[], None]) -> list[float]:
            with suppress(Unchanged):  # as with a slider at its end, or a list that moved under the click
                return [step(action)[0]]
            return []

        def change_a_filter() -> list[float]:
            # The first box that is in view, and the first of its options that is not chosen.
            for box in main.get_by_role("combobox").filter(visible=True).and_(tab.locator(":enabled")).all()[:1]:
                box.click()
                tab.wait_for_timeout(300)
                options = tab.get_by_role("option", selected=False).filter(has_not_text="Select all")
                took = filtered(options.first.click) if options.count() else []
                tab.keyboard.press("Escape")
                return took
            sliders = main.get_by_role("slider").filter(visible=True)
            return filtered(lambda: sliders.first.press("ArrowRight")) if sliders.count() else []

        for place in [*PAGES.values()][1:]:
            first, megabytes = step(tab.get_by_test_id("stSidebarNav").get_by_text(place.label, exact=True).click)
            views, filters, slowest = main.locator(".st-key-view button"), change_a_filter(), (0.0, "")
            for number in range(1, views.count()):
                name = views.nth(number).inner_text()
                seconds, size = step(views.nth(number).click)
                slowest, megabytes = max(slowest, (seconds, name)), max(megabytes, size)
                filters += change_a_filter() if place.label != "Workspace" else []
            notes = [
                slowest[1] and f"slowest other view {slowest[0]:.2f} s ({slowest[1]})",
                filters and f"filter {max(filters):.2f} s at most",
                f"{megabytes:.2f} MB at most",
            ]
            yield {"work": f"Page: {place.label}", "ours": first, "note": "; ".join(filter(None, notes))}
