"""Start the dashboard on loopback, and drive it in Chromium."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import streamlit
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import ROOT, free_port, listening

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the lightest first
CHROMIUM = os.environ.get("EGM_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
FLAGS = [
    "--disable-gpu",
    "--disable-software-rasterizer",  # no chart needs WebGL
    "--disable-quic",
    "--process-per-site",  # so a new tab finds the front end compiled
    # The login provider's form asks for a style sheet from the web. To refuse it with `route` turns the cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
    "--no-proxy-server",
]
# A test's page is closed before the slowest compiler would repay its time, and the next page needs the same functions.
BRIEF = "--js-flags=--max-opt=2 --no-flush-bytecode --min-semi-space-size=16"
PATIENCE = 120_000  # milliseconds: generous, since no test here measures speed
POLL = 15  # milliseconds. Playwright's default is every frame, which makes the browser draw every frame.
LAG = 200  # milliseconds by which `BUSY_MACHINE` delays an answer
expect.set_options(timeout=PATIENCE)

_NUMBERS = {
    field.name: field.number for message in (BackMsg, ClientState, ForwardMsg) for field in message.DESCRIPTOR.fields
} | {"for_rerun": ForwardMsg.FINISHED_EARLY_FOR_RERUN, "heartbeat": [*BackMsg(app_heartbeat=True).SerializeToString()]}
SETTLING = f"({Path(__file__).with_name('settling.js').read_text('utf-8')})({json.dumps(_NUMBERS)})"
_turns = count()
# With no graphics card, each frame of a fade or a spinner is painted by the cores that run the tests.
STILL = """
window.still = true;
const still = new CSSStyleSheet();
still.replaceSync(`*, ::before, ::after {
    transition: none !important; animation-duration: 0s !important; animation-delay: 0s !important;
    animation-iteration-count: 1 !important; caret-color: transparent !important;
} [data-testid=stStatusWidget] { display: none; }`);
document.adoptedStyleSheets.push(still);
const animate = Element.prototype.animate;
Element.prototype.animate = function (frames, timing) { return animate.call(this, frames, {...timing, duration: 0}); };
"""
# A page that is wholly transparent is laid out and takes clicks as any other, but is never painted.
UNPAINTED = """
const unpainted = new CSSStyleSheet();
unpainted.replaceSync("html { opacity: 0; }");
document.adoptedStyleSheets.push(unpainted);
"""
# Loading and running Plotly is nearly half of a page's cost. This puts a chart that draws nothing in its place.
[_PLOTLY] = Path(streamlit.__file__).parent.glob("static/static/js/PlotlyChart.*.js")
NO_CHARTS = """
new MutationObserver((_, observer) => {
    if (!document.head) return;
    observer.disconnect();
    const imports = {"/static/js/PLOTLY": "data:text/javascript,export default () => null"};
    const map = Object.assign(document.createElement("script"), {type: "importmap", text: JSON.stringify({imports})});
    document.head.prepend(map);
}).observe(document, {childList: true, subtree: true});
""".replace("PLOTLY", _PLOTLY.name)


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
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, *flags])
        yield browser
        browser.close()


@contextmanager
def remembering_chromium(folder):
    """A browser's context with its profile in that folder, where it keeps the scripts that it has compiled."""
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            folder, executable_path=CHROMIUM, args=[*FLAGS, BRIEF], viewport={"width": 1400, "height": 1400}
        )
        yield _prepared(context)
        context.close()


def new_tab(browser, width=1400, height=1400, still=True, **options):
    """A tab that shares no cookies with any other. A benchmark's is not `still`: it draws what a user's does."""
    return _prepared(browser.new_context(viewport={"width": width, "height": height}, **options), still).new_page()


def _prepared(context, still=True):
    context.set_default_timeout(PATIENCE)
    context.add_init_script(SETTLING)
    if still:
        context.add_init_script(STILL)
    return context


# Every answer comes late, so the browser goes on sending an old address and old values. Every request is sent again
# while its run is under way, which cuts that run short and makes each click a double click.
BUSY_MACHINE = """
window.busyMachine = true;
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
    tab.wait_for_function("turn => settled(turn)", arg=next(_turns), polling=POLL)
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
    while (cancel := tab.get_by_role("button", name="Cancel", exact=True)).count():
        cancel.first.wait_for(state="hidden")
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
