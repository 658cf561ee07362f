"""Start the dashboard on loopback, and drive it in Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, free_port, listening

CHROMIUM = os.environ.get("EGM_BROWSER") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PATIENCE = 120_000  # milliseconds: generous, since no test here measures speed
LAG = 200  # milliseconds by which `BUSY_MACHINE` delays an answer
expect.set_options(timeout=PATIENCE)


@contextmanager
def dashboard(workspace_path, *options, port=None, **environment):
    """`streamlit run app.py` on that workspace. Yields its address."""
    port = port or free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        "--server.port",
        port,
        "--server.headless",
        "true",
    ]
    environment = os.environ | {"EGM_WORKSPACE": str(workspace_path)} | environment
    with listening([*command, *options], port, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", *flags])
        yield browser
        browser.close()


def new_tab(browser, width=1400, height=1400, **options):
    tab = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    tab.set_default_timeout(PATIENCE)
    return tab


# Every answer comes late, so the browser goes on sending an old address and old values. Every request is sent again
# while its run is under way, which cuts that run short and makes each click a double click.
BUSY_MACHINE = """
window.WebSocket = class extends WebSocket {
    constructor(...given) {
        super(...given);
        this.addEventListener("message", event => {
            if (event.late) return;
            event.stopImmediatePropagation();
            const late = Object.assign(new MessageEvent("message", {data: event.data}), {late: true});
            setTimeout(() => this.dispatchEvent(late), LAG);
        });
    }
    send(data) {
        const copy = data.slice();
        super.send(data);
        clearTimeout(this.again);
        this.sent = (this.sent || 0) + 1;
        this.again = setTimeout(() => super.send(copy), [5, 30, 80, 150][this.sent % 4]);
    }
};
""".replace("LAG", str(LAG))


def settle(tab):
    """Wait until the page has finished running, and check that it did not crash."""
    for _ in range(2):  # a click takes a moment to start its run
        tab.wait_for_timeout(250 + 2 * getattr(tab, "lag", 0))
        expect(tab.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(tab.get_by_test_id("stSkeleton")).to_have_count(0)
    assert tab.get_by_test_id("stException").count() == 0, f"{tab.url} crashed"


def visit(tab, url):
    tab.goto(url)
    tab.get_by_test_id("stMain").get_by_role("heading").first.wait_for()
    settle(tab)


def go_to(tab, label):
    """Open a page from the menu."""
    tab.get_by_test_id("stSidebarNav").get_by_text(label, exact=True).click()
    settle(tab)


def view(tab, name):
    tab.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).click()
    settle(tab)


def press(tab, label):
    """Click a button, and wait for any job that it starts."""
    tab.get_by_role("button", name=label).first.click()
    settle(tab)
    for _ in range(2):  # on a busy machine the job's bar may be drawn after the run has ended
        expect(tab.get_by_role("button", name="Cancel", exact=True)).to_have_count(0)
        settle(tab)


def choose(tab, label, option):
    """Pick an option in a select box."""
    box = tab.get_by_role("combobox", name=label).first
    for last in (False, False, False, True):  # the list closes if the page moves, as when an expander is still opening
        box.click()
        box.fill(option)
        try:
            tab.get_by_role("option", name=option).first.click(timeout=None if last else 10_000)
            break
        except BrowserTimeout:
            if last:
                raise
            box.blur()
            settle(tab)
    settle(tab)
