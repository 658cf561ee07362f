"""From an empty workspace to a named persona and the accuracy plot, as a first-time user does it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from egm_core.jobs import job as jobs
from egm_core.steps.demo import demo_of
from egm_core.store import kinds
from egm_core.ui.sitemap import PAGES
from tests.browser import wire
from tests.browser.driving import PATIENCE, choose, dashboard, go_to, press, settle, view, visit
from tests.support import SAMPLE_LOG, shared


def upload(tab, url, file):
    visit(tab, url)
    tab.get_by_role("link", name="Upload a log").click()
    tab.locator("input[type=file]").set_input_files(file)
    tab.get_by_text("Which column is which?").wait_for()
    settle(tab)


def from_sessions_to_classifiers(tab, name):
    go_to(tab, "Sessions")
    press(tab, "Save these sessions")
    expect(tab.get_by_text("Saved", exact=False).first).to_be_visible()
    go_to(tab, "Explore")
    expect(tab.get_by_test_id("stPlotlyChart")).to_have_count(1)
    go_to(tab, "Cluster")
    tab.get_by_role("button", name="Find clusters").click()
    tab.get_by_role("button", name="Cancel", exact=True).wait_for()
    tab.reload()  # the job goes on
    expect(tab.get_by_test_id("stPlotlyChart").first).to_be_visible()
    go_to(tab, "Personae")
    press(tab, "Open and name")
    tab.get_by_role("textbox", name="Name", exact=True).fill(name)
    press(tab, "Save")
    expect(tab.get_by_text(f"“{name}”").first).to_be_visible()
    go_to(tab, "Classifiers")
    press(tab, "Train classifiers")


def test_the_sample_log_through_all_six_pages(served, tab, workspace):
    with served(workspace) as url:
        upload(tab, url, SAMPLE_LOG)
        press(tab, "Import 1 file")
        expect(tab.get_by_text("$69,165.43 staked")).to_be_visible()
        from_sessions_to_classifiers(tab, "Evening regulars")
        expect(tab.locator(".st-key-macro-f1").get_by_text("Random forest").first).to_be_visible()
        expect(tab.get_by_text("Simulated data").first).to_be_visible()
        go_to(tab, "Explore")
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download every session").click()
        assert "Evening regulars" in set(pd.read_csv(download.value.path())["persona"])
    with dashboard(workspace.path) as url:  # the name survives a restart
        sent = wire.read(f"{url}/personae")
        assert "Evening regulars" in sent
        assert sent.has_menu and "Data quality" in sent


def test_real_roulette_bets_through_all_six_pages(served, tab, workspace):
    with served(workspace) as url:
        upload(tab, url, shared("roulette/bets.csv"))
        choose(tab, "Amount", "total_amt_bet")
        choose(tab, "Credit", "new_bonus")
        choose(tab, "Player", "ppt_id")
        tab.get_by_text("Which column is which?").click()  # a box that takes two columns stays open
        press(tab, "Import 1 file")
        expect(tab.get_by_text("11,688 plays, 1,295 players: $6,011.30 staked, $5,707.70 won")).to_be_visible()
        from_sessions_to_classifiers(tab, "Quick punters")
        expect(tab.get_by_text("still in play after 40 transactions; a figure needs 20").first).to_be_visible()
        go_to(tab, "Sessions")
        expect(tab.get_by_text("no cash-in or cash-out rows, these cannot be computed")).to_be_visible()
        assert tab.get_by_text("Simulated data").count() == 0


def test_one_click_fills_every_page_of_a_demo_that_is_kept_apart(served, tab, workspace):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    with served(workspace) as url:
        visit(tab, url)
        tab.wait_for_function("window.Plotly !== undefined")  # before any chart
        tab.get_by_role("button", name="Open the demo").click()
        expect(tab.get_by_text("Mean stake at SIM-V2 rose")).to_be_visible(timeout=3 * PATIENCE)
        expect(cancel := tab.get_by_role("button", name="Cancel", exact=True)).to_have_count(1)
        cancel.click()
        expect(tab.get_by_text("stopped before it was complete")).to_be_visible()
        go_to(tab, "Partner view")
        expect(tab.get_by_role("button", name="Download the report")).to_be_visible()
        go_to(tab, "Risk")
        tab.get_by_role("button", name="Finish building the demo").click()
        expect(tab.get_by_text("is being filled")).to_be_visible()
        jobs.cancel(killed := jobs.latest(demo_of(workspace), "demo"))
        (killed.folder / "cancelled").unlink()  # as if the computer had been switched off
        tab.reload()
        expect(tab.get_by_text("is being filled")).to_be_visible()
        expect(tab.get_by_text("Specifications", exact=True)).to_be_visible(timeout=3 * PATIENCE)
        go_to(tab, "Cluster")
        view(tab, "Scalability")
        expect(tab.get_by_test_id("stPlotlyChart").first).to_be_visible()
        for name, place in PAGES.items():
            go_to(tab, place.label)
            mark = expect(tab.get_by_text("Simulated data").first)
            (mark.to_be_attached if name == "workspace" else mark.to_be_visible)()  # there, in each row of a grid
            if name == "sql":
                press(tab, "Run the query")
            if name not in ("home", "upload", "study"):
                shown = (
                    "[data-testid=stPlotlyChart], [data-testid=stMetric], [data-testid=stDataFrame], .stHtml, .stTable"
                )
                expect(tab.locator(shown).filter(visible=True).first).to_be_visible()
        press(tab, "Leave the demo")
        expect(tab.get_by_text("Nothing is stored yet")).to_be_visible()
    assert demo_of(workspace).results()
    assert not workspace.results()
    assert [address for address in asked if not address.startswith((url, "data:", "blob:"))] == []


@pytest.mark.usefixtures("no_charts")
def test_a_threshold_is_previewed_before_it_is_saved(served, tab, sessionized):
    with served(sessionized) as url:
        visit(tab, f"{url}/sessions?view=Check+the+thresholds")
        press(tab, "Use the suggestion")
        expect(tab.get_by_text("This is a preview")).to_be_visible()
        assert len(sessionized.results(kinds.SESSIONS)) == 1
        tab.reload()  # the link holds the thresholds
        press(tab, "Save these sessions")
        assert sessionized.latest(kinds.SESSIONS).params["idle_seconds"] == 240
