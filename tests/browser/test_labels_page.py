import pytest
from playwright.sync_api import expect

from egm_core.results.labels import load_book
from egm_core.steps.label_desk import DOUBLE_CLICK
from tests.browser.driving import press, settle, visit

pytestmark = pytest.mark.usefixtures("no_charts")


def test_keys_and_double_clicks_label_the_session_on_screen(served, sessionized, busy_tab):
    tab, name = busy_tab, "Zigzag *1* u"  # with keys that are shortcuts

    def shown():
        return int(tab.get_by_text(" staked").first.inner_text().split()[1])

    with served(sessionized) as address:
        visit(tab, f"{address}/labels?labeller=Ann")
        seen = [shown()]
        press(tab, "New persona")
        tab.get_by_label("Name", exact=True).press_sequentially(name)
        press(tab, "Give it to this session")
        for count, act in enumerate(
            (lambda: tab.get_by_role("button", name=name).dblclick(delay=100), lambda: tab.keyboard.press("u")), 1
        ):
            expect(tab.get_by_text(f"You have labelled {count} session")).to_be_visible()
            settle(tab)
            seen.append(shown())
            tab.wait_for_timeout(1000 * DOUBLE_CLICK)  # or the same label again would be the last one's second click
            act()
        expect(tab.get_by_text("You have labelled 3 sessions")).to_be_visible()
        assert [vote[:3] for vote in load_book(sessionized).votes.values()] == [
            (session, "Ann", label) for session, label in zip(seen, (name, name, "Unsure"), strict=True)
        ]
        visit(tab, tab.url)
        tab.keyboard.press("z")
        expect(tab.get_by_text("You have labelled 2 sessions")).to_be_visible()
        settle(tab)
        assert (shown(), len(load_book(sessionized).votes)) == (seen[-1], 2)
