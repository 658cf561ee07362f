"""The Prototypes page: a search, its charts and tables, a session opened and named, and an uploaded table."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from egm_core.steps.prototypes import current_prototypes, load_profiles, name_prototype, prototype_names
from tests.browser.driving import choose, press, settle, visit


def save_name(tab, name):
    tab.get_by_role("textbox", name="Name").fill(name)
    press(tab, "Save name")


def test_a_prototype_opens_its_session_and_takes_a_name(served, sessionized, tab):
    with served(sessionized) as address:
        visit(tab, f"{address}/prototypes")
        press(tab, "Find prototypes")
        expect(tab.locator(".js-plotly-plot .polar")).to_have_count(12)
        expect(tab.get_by_text("Easy votes", exact=True).first).to_be_visible()
        result = current_prototypes(sessionized)
        second = load_profiles(result).prototypes["kmeb"][1]

        tab.get_by_role("button", name="Open its session").nth(1).click()
        expect(tab.get_by_text(f"Session {second.session_id} ·")).to_be_visible()
        for name in ("![x](y)", "=1+1", "$5 & <b>up</b> $6"):
            save_name(tab, name)
            expect(tab.get_by_role("heading", name=f"{name} (session {second.session_id})")).to_be_visible()
        visit(tab, tab.url)
        expect(tab.get_by_role("textbox", name="Name")).to_have_value("$5 & <b>up</b> $6")

        name_prototype(sessionized, second.row, "From elsewhere")
        save_name(tab, "Too late")
        expect(tab.get_by_text("renamed this prototype meanwhile")).to_be_visible()
        assert prototype_names(sessionized, result) == {second.row: "From elsewhere"}

        for view, heading in (("Tables", "SiVM"), ("Kernels and distances", "Every solution")):
            tab.get_by_text(view, exact=True).click()
            expect(tab.get_by_role("heading", name=heading)).to_be_visible()
            expect(tab.get_by_test_id("stDataFrame")).to_have_count(2)


def test_an_uploaded_table_works_in_an_empty_workspace(served, workspace, tab, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["<b>stake</b>", "![x](y)", "$a$"])
    table.assign(venue=["north", "*south*"] * 40).to_csv(tmp_path / "players.csv", index=False)
    with served(workspace) as address:
        visit(tab, f"{address}/prototypes")
        expect(tab.get_by_text("There are no sessions yet")).to_be_visible()
        tab.locator("input[type=file]").set_input_files(tmp_path / "players.csv")
        expect(tab.get_by_text("Nominal columns")).to_be_visible()
        settle(tab)
        press(tab, "Find prototypes")
        expect(tab.get_by_text("Found among 80 rows")).to_be_visible()
        expect(tab.locator(".angularaxistick text").filter(has_text="<b>stake</b>")).to_have_count(12)
        assert tab.get_by_test_id("stMain").locator("img, .katex").count() == 0
        assert current_prototypes(workspace).params["nominal"] == ["venue"]

        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            table.to_excel(book, sheet_name="First", index=False)
            second = table.head(30).set_axis(["a", "b", "c"], axis=1)
            second.loc["Total"] = 900
            second.to_excel(book, sheet_name="Second")
        tab.get_by_text("Find other prototypes").click()
        tab.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
        expect(tab.get_by_text("read First and not Second")).to_be_visible()
        choose(tab, "Sheet", "Second")
        tab.get_by_text("It sums up other rows").click()
        expect(tab.get_by_text("Left out as totals or notes: line 32")).to_be_visible()
        settle(tab)
        press(tab, "Find prototypes")
        expect(tab.get_by_text("Found among 30 rows")).to_be_visible()
