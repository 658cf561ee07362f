import pytest
from playwright.sync_api import expect

import egm_core as api
from egm_core.outreach.rules import Rule
from egm_core.steps.alerts import saved_rules
from tests.browser.driving import choose, press, settle, view, visit

pytestmark = pytest.mark.usefixtures("no_charts")


def type_in(tab, label, text):
    box = tab.get_by_label(label, exact=True)
    box.fill(text)
    box.blur()
    settle(tab)


def test_from_a_rule_to_a_contact_and_its_erasure(served, sessionized, tab, tmp_path):
    with served(sessionized) as address:
        visit(tab, f"{address}/alerts")
        press(tab, "Add the examples")
        view(tab, "Rules")
        view(tab, "Heavy loss")
        type_in(tab, "More than, $", "30")
        expect(tab.get_by_test_id("stAlert")).to_contain_text("Lost more than $30 in a day. Alerts a week")
        press(tab, "Save the rule")
        view(tab, "Long day")
        press(tab, "Remove the rule")
        rules = saved_rules(sessionized)
        assert rules["Heavy loss"] == Rule("net_loss", "day", 30) and "Long day" not in rules

        week = api.whom_to_approach(sessionized)
        player = week.table["player_id"][0]
        visit(tab, f"{address}/contacts")
        choose(tab, "Player", player)
        type_in(tab, "Note", "in confidence")
        press(tab, "Record the contact")
        expect(tab.get_by_role("heading", name="Approached lately")).to_be_visible()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="This venue's list, to print").click()
        printed = download.value.path().read_text()
        assert player in printed and "Approached lately" in printed and "in confidence" not in printed

        view(tab, "Contacts")
        (tmp_path / "contacts.csv").write_text(f"player_id,date\n{player},03/01/2025\n")
        tab.get_by_text("Import a table of contacts").click()
        tab.locator("input[type=file]").set_input_files(tmp_path / "contacts.csv")
        settle(tab)
        press(tab, "Import the contacts")
        tab.get_by_text("Day first").click()
        settle(tab)
        press(tab, "Import the contacts")
        assert str(api.load_contacts(sessionized)["date"].min().date()) == "2025-01-03"
        tab.get_by_text("Erase one player's contacts").click()
        type_in(tab, "Player to erase", player)
        tab.get_by_role("button", name="Erase", exact=True).click()
        expect(tab.get_by_text("Erased 2 contacts")).to_be_visible()
        assert api.load_contacts(sessionized).empty
