import pytest
from playwright.sync_api import expect

from egm_core.results.ledger import totals
from egm_core.store import kinds
from tests.browser.driving import choose, press, settle, visit

pytestmark = pytest.mark.usefixtures("no_charts")

OWN_EXPORT = """Floor report
Box;Day;Clock;Type;Sum
007;03/04/2021;10:00:00;NOTE;20,00
007;03/04/2021;10:00:05;Coin In;1,50
007;03/04/2021;10:00:09;Coin In;lots
007;03/04/2021;10:00:12;Cash out;18,50
"""


def upload(tab, *paths):
    tab.locator("input[type=file]").set_input_files(paths)
    expect(tab.get_by_role("button", name="Import")).to_be_visible()
    settle(tab)


def answer(tab, choice):
    tab.get_by_role("radiogroup").get_by_text(choice, exact=True).click()
    settle(tab)


def test_an_operators_export_goes_in_by_answering_questions(served, busy_tab, workspace, tmp_path):
    tab, first, second = busy_tab, tmp_path / "april 3.csv", tmp_path / "april 4.csv"
    first.write_text(OWN_EXPORT)
    second.write_text(OWN_EXPORT.replace("03/04", "04/04"))
    with served(workspace) as address:
        visit(tab, f"{address}/upload")
        upload(tab, first)
        expect(tab.get_by_text("has no column that is plainly")).to_be_visible()
        expect(tab.get_by_role("button", name="Import")).to_be_disabled()
        for field, column in [("Time", "Day"), ("Time", "Clock"), ("Machine", "Box")]:
            choose(tab, field, column)
            tab.keyboard.press("Escape")  # a box that takes two columns stays open
        choose(tab, "Amount", "Sum")
        expect(tab.get_by_text("money inserted in New Zealand")).to_be_visible()
        answer(tab, "Bet")
        expect(tab.get_by_text("could have the day or the month first")).to_be_visible()
        answer(tab, "Day first")
        expect(tab.get_by_text("Unknown event")).to_be_visible()
        answer(tab, "Cash in")
        expect(tab.get_by_text("1 of the first 4 rows cannot be read")).to_be_visible()
        press(tab, "Import 1 file")
        expect(tab.get_by_text("Imported april 3")).to_be_visible()
        expect(tab.get_by_test_id("stMetric").filter(has_text="Staked")).to_contain_text("1.50")
        expect(tab.get_by_role("link", name="Next: cut it into sessions")).to_be_visible()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download rejected rows").click()
        assert "april 3.csv,5,The amount is not a number" in download.value.path().read_text()
        assert not list(workspace.path.glob("uploads/*"))

        upload(tab, second)
        expect(tab.get_by_text("the mapping saved for this header")).to_be_visible()
        expect(tab.get_by_role("combobox", name="Amount").first).to_have_value("Sum")
        press(tab, "Import 1 file")
        expect(tab.get_by_text("Imported april 4")).to_be_visible()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download rejected rows").click()
        assert [line.split(",")[0] for line in download.value.path().read_text().splitlines()[1:]] == ["april 4.csv"]
    held = totals(workspace.latest(kinds.LEDGER))
    assert (held["wagered"], held["cash_in"], held["cash_out"]) == (3, 40, 37)


def test_a_question_of_the_import_itself_is_answered_on_the_page(served, tab, workspace, tmp_path):
    rows = "".join(f"{machine},2021-03-04 10:00:0{n},2,2\n" for n, machine in enumerate(["M1", "SIM-M1"]))
    (tmp_path / "mixed.csv").write_text(f"machine,time,bet,net win\n{rows}")
    with served(workspace) as address:
        visit(tab, f"{address}/upload")
        upload(tab, tmp_path / "mixed.csv")
        answer(tab, "The player's: the prize less the stake")
        tab.get_by_text("Your answers").click()
        press(tab, "Ask again")
        answer(tab, "The house's: the stake less the prize")
        press(tab, "Import 1 file")
        expect(tab.get_by_text("holds simulated play")).to_be_visible()
        tab.get_by_role("radiogroup").locator("label").first.click()
        settle(tab)
        press(tab, "Import 1 file")
        expect(tab.get_by_text("Imported mixed")).to_be_visible()
    assert totals(workspace.latest(kinds.LEDGER))["won"] == 0
