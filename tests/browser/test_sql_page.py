import pytest
from playwright.sync_api import expect

from tests.browser.driving import press, settle, view, visit

pytestmark = pytest.mark.usefixtures("no_charts")


def test_a_query_is_mended_downloaded_and_reopened_by_its_link(served, sessionized, tab):
    with served(sessionized) as address:
        visit(tab, f"{address}/sql")
        box = tab.get_by_role("textbox", name="Query")
        box.fill("SELECT wagerd FROM sessions")
        press(tab, "Run the query")
        expect(tab.get_by_test_id("stAlert")).to_contain_text("wagered")
        box.fill("SELECT session_id FROM transactions")
        press(tab, "Run the query")
        view(tab, "Tables")
        view(tab, "Query")
        expect(box).to_have_value("SELECT session_id FROM transactions")
        tab.reload()
        expect(tab.get_by_text("The first 2,000 rows")).to_be_visible()
        settle(tab)
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download CSV").click()
        assert download.value.suggested_filename == "simulated-answer.csv"
        assert len(download.value.path().read_text().splitlines()) == 84_933 + 1
