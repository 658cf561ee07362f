"""From a question to one session's replay, and from a filter to a clustering of it."""

import re

from playwright.sync_api import expect

import egm_core as egm
from tests.browser.driving import choose, press, settle, visit


def test_from_a_question_to_a_replay_and_a_subset(served, tab, sessionized, tmp_path):
    kept = egm.sessions_table(sessionized).query("weak_reason.isna()")
    late = kept[kept["start"].dt.hour < 6]
    sums = late.groupby("venue_id")[["wagered", "duration"]].sum()
    rates = sums["wagered"] / sums["duration"] * 3600
    main = tab.get_by_test_id("stMain")
    (tmp_path / "venues.csv").write_text("venue_id,region\nSIM-V1,North\nSIM-V2,North\nSIM-V3,South\n")
    with served(sessionized) as url:
        visit(tab, f"{url}/own")
        tab.locator("input[type=file]").set_input_files(tmp_path / "venues.csv")
        press(tab, re.compile("^Attach$"))
        expect(main).to_contain_text("Attached region to 3 venues")

        visit(tab, f"{url}/explore")
        main.get_by_text("Where is late-night play most intense?").click()
        expect(main).to_contain_text(f"highest for {rates.idxmax()}, with ${rates.max():,.2f}")
        settle(tab)
        bar = tab.locator(".bars .point").first
        bar.hover(force=True)  # Plotly takes a click for the point that it is showing
        settle(tab)
        bar.click(force=True)
        expect(main).to_contain_text("Click a row to replay", timeout=20_000)
        settle(tab)
        grid = main.get_by_test_id("stDataFrame").first
        grid.scroll_into_view_if_needed()
        settle(tab)
        grid.click(position={"x": 60, "y": 52})
        worst = late[late["venue_id"] == rates.idxmax()].nlargest(1, "net_loss")["session_id"].item()
        expect(main).to_contain_text(f"Session {worst} ·")
        visit(tab, tab.url)
        expect(main).to_contain_text(f"Session {worst} ·")
        choose(tab, re.compile("^(Selected .*)?By$"), "region")
        expect(main).to_contain_text(re.compile("highest for (North|South)"))

        main.get_by_text("Next: cluster these sessions").click()
        press(tab, "Find clusters")
        expect(main).to_contain_text("Only sessions where time_band")
    assert egm.current_clustering(sessionized).summary["sessions"] == len(late)
