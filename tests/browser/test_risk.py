import pandas as pd
import pytest
from playwright.sync_api import expect

from egm_core.risk.specifications import SPECIFICATIONS
from egm_core.steps.risk_demo import simulate_screened
from egm_core.steps.risk_inputs import add_ratings
from egm_core.steps.risk_markers import compute_markers
from egm_core.store import kinds
from tests.browser.driving import choose, press, settle, visit
from tests.risk.building import player_table, written


def click(tab, label):
    tab.get_by_test_id("stButtonGroup").get_by_text(label).first.click()
    settle(tab)


def upload(tab, path):
    tab.locator("input[type=file]").first.set_input_files(path)
    expect(tab.get_by_role("button", name=f"Remove {path.name}")).to_be_visible()
    settle(tab)


def shows(tab, text):
    expect(tab.get_by_test_id("stMain").get_by_text(text).filter(visible=True).first).to_be_visible()


@pytest.mark.usefixtures("no_charts")
def test_from_ratings_and_screens_to_flags_with_reasons(served, workspace, tab, tmp_path):
    files = simulate_screened(tmp_path / "files")
    with served(workspace) as address:
        visit(tab, f"{address}/risk")
        shows(tab, "Markers need play by known players")
        upload(tab, files["ratings"])
        press(tab, "Add ratings")
        click(tab, "Markers")
        press(tab, "Compute markers")
        shows(tab, "There is no risk model until")
        shows(tab, "Simulated data")
        shows(tab, "Each player")

        click(tab, "Train")
        upload(tab, files["screens"])
        press(tab, "Train and score")
        click(tab, "Specifications")
        shows(tab, "50% cannot be reached")
        for title, *_ in SPECIFICATIONS:
            click(tab, title)
            shows(tab, "To be met")
        upload(tab, files["later_screens"])
        press(tab, "Revalidate")
        assert workspace.latest(kinds.RISK_VALIDATION).summary["figures"]["players"] > 200

        visit(tab, f"{address}/risk?view=Specifications&level=18")
        shows(tab, "A confidence level of 18% means flagging")
        shows(tab, "The level in use is 50%")
        expect(tab.get_by_test_id("stMain")).not_to_contain_text("Met")
        press(tab, "Flag at this level")
        click(tab, "Players")
        shows(tab, "than the typical")
        with tab.expect_download() as flagged:
            tab.get_by_role("button", name="Download CSV").click()
        assert set(pd.read_csv(flagged.value.path())["Share of the flagged expected to screen positive"]) == {0.18}
        click(tab, "Summary")
        with tab.expect_download() as card:
            tab.get_by_role("button", name="Download the model card").click()
        assert card.value.suggested_filename.startswith("simulated-")
        assert "A confidence level of 18%" in card.value.path().read_text(encoding="utf-8")


def answer(tab, choice):
    tab.get_by_test_id("stRadio").get_by_text(choice).click()
    settle(tab)


@pytest.mark.usefixtures("no_charts")
def test_questions_about_ratings_are_answered_on_the_page_and_the_mark_follows(served, workspace, tab, tmp_path):
    simulated = pd.DataFrame({"Player": ["SIM-P1"], "Start": ["2025-05-01 12:00"], "Loss": [9]})
    add_ratings(workspace, file=written(simulated, tmp_path / "simulated.csv"))
    compute_markers(workspace)
    real = pd.DataFrame({"Player": "K", "Date": "07/06/2025", "Time": ["13:15", "19:15"], "Loss": ["€30", "€4"]})
    with served(workspace) as address:
        visit(tab, f"{address}/risk?view=Data")
        upload(tab, written(real, tmp_path / "real.csv"))
        for choice in ("Day first", "Keep only the real"):
            press(tab, "Add ratings")
            answer(tab, choice)
        press(tab, "Add ratings")
        shows(tab, "2 ratings of 1 player from 2025-06-07 to 2025-06-07, with a net loss of 34.00 EUR")
        expect(tab.get_by_test_id("stMain")).not_to_contain_text("no real players")
        click(tab, "Markers")
        shows(tab, "no real players")
        press(tab, "Compute markers")
        expect(tab.get_by_test_id("stMain")).not_to_contain_text("no real players")


def test_a_table_without_signal_says_so_at_the_top(served, workspace, tab, tmp_path):
    table = player_table(signal=0).rename(columns={"stake": "![x](stake.png) $5 to $10"})
    with served(workspace) as address:
        visit(tab, f"{address}/risk?view=Train")
        upload(tab, written(table.replace({"problem": {"yes": "Harmed", "no": "Well"}}), tmp_path / "players.csv"))
        choose(tab, "Column with the screen's result", "problem")
        press(tab, "Train and score")
        tab.get_by_role("radiogroup").get_by_text("Harmed", exact=True).click()
        settle(tab)
        press(tab, "Train and score")
        expect(tab.get_by_test_id("stAlert").first).to_contain_text("no better than chance")
        click(tab, "Players")
        shows(tab, "Not flagged.")
        click(tab, "Specifications")
        for title, *_ in SPECIFICATIONS:
            click(tab, title)
            assert tab.get_by_test_id("stMain").locator("img, .katex").count() == 0
