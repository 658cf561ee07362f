"""The week's list, the record of contacts, and their evaluation."""

import numpy as np
import pandas as pd
import pytest

import egm_core as api
from benchmarks.contacts import trial
from egm_core.simulation.styles import STYLES
from tests.support import egm, egm_error


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "contacts.csv").write_text(text)
        return tmp_path / "contacts.csv"

    return write


def test_the_list_is_cut_and_knows_who_was_approached_or_is_excluded(sessionized, tmp_path):
    api.add_rule(sessionized, "<b>Stakes", "wagered", "day", 100)
    week = api.whom_to_approach(sessionized, size=3)
    worst = api.find_alerts(sessionized).table.groupby("player_id")["value"].max()
    assert set(week.table["player_id"]) == set(worst.index)
    venue = week.table["venue"].value_counts().index[0]
    players = list(week.table["player_id"][week.table["venue"] == venue])
    assert worst[players].is_monotonic_decreasing and len(players) > 6
    assert list(week.sections(venue)["Approach"]["Player"]) == players[:3]

    api.record_contact(sessionized, players[0], week.first, kind="Leaflet", by="<i>", note="private")
    api.record_contact(sessionized, players[1], "2024-12-01", kind="self excluded")
    api.record_contact(sessionized, players[2], week.last, kind="Self-exclusion")
    api.record_contact(sessionized, players[3], "2024-01-01", kind="Self-exclusion", until="2024-06-30")
    week = api.whom_to_approach(sessionized, size=3)
    assert {status: list(rows["Player"]) for status, rows in week.sections(venue).items()} == {
        "Played while self-excluded": [players[1]],
        "Approach": players[3:6],
        "Approached lately": [players[0]],
        "Self-excluded": [players[2]],
    }
    assert week.pressing(venue) == 4 and week.remarks("Elsewhere") == ["Nobody is due for an approach."]
    egm(sessionized, "contacts", "due", "--out", tmp_path / "list.html")
    html = (tmp_path / "list.html").read_text()
    assert "&lt;b&gt;Stakes" in html and "<i>" not in html and "private" not in html and "Simulated" in html


def test_a_quiet_week_lists_only_those_who_played_while_excluded(sessionized, file):
    api.add_rule(sessionized, "Never", "wagered", "session", 10**6)
    assert egm(sessionized, "contacts", "due")["players"] == []
    assert "Nobody is listed at V9" in egm_error(sessionized, "contacts", "due", "--venue", "V9")
    player = sessionized.sql("SELECT arg_max(player_id, timestamp) FROM transactions").iloc[0, 0]
    table = f"player_id,date,kind,until\n{player},2025-01-01,,2025-06-30\n{player},2025-01-01,Exclusion leaflet,\n"
    assert "Exclusion leaflet" in egm(sessionized, "contacts", "import", file(table))["notes"][0]
    (listed,) = egm(sessionized, "contacts", "due")["players"]
    assert (listed["player_id"], listed["status"]) == (player, "Played while self-excluded")
    assert "1 player, since they had excluded themselves" in egm_error(sessionized, "contacts", "evaluate")


def test_an_import_adds_each_contact_once_and_erasure_leaves_no_trace(sessionized, file, tmp_path):
    one, other = sessionized.sql("SELECT player_id FROM players LIMIT 2")["player_id"]
    table = f"Player;Date;Note\n{one};13/01/2025;a secret\n{other.lower()};14/01/2025;\nnobody;15/01/2025;x\n"
    assert egm(sessionized, "contacts", "import", file(table))["unmatched"] == ["nobody"]
    assert egm(sessionized, "contacts", "import", file(table))["added"] == 0
    assert "Line 2" in egm_error(
        sessionized, "contacts", "import", file(f"player_id,date\n{one},soon\n{one},2025-01-01\n")
    )
    (tmp_path / "links.csv").write_text(f"old_card,new_card\n{one},SIM-NEW\n")
    api.link_cards(sessionized, file=tmp_path / "links.csv")
    api.record_contact(sessionized, "SIM-NEW", "2025-01-16", note="a secret too")
    assert "cannot be deleted" in egm_error(sessionized, "workspace", "delete", sessionized.get("contacts").id, "--yes")

    api.record_contact(sessionized, one, "2025-01-17", note="a mistake")
    assert egm(sessionized, "contacts", "erase", one, "--date", "2025-01-17")["erased"] == 1
    assert egm(sessionized, "contacts", "erase", one)["erased"] == 2
    assert list(api.load_contacts(sessionized)["player_id"]) == ["nobody", other]
    (stored,) = sessionized.path.rglob("contacts.parquet")
    assert "secret" not in pd.read_parquet(stored).to_csv()
    assert not any(b"secret" in path.read_bytes() for path in sessionized.path.rglob("*") if path.is_file())
    assert api.check(sessionized).ok


def test_a_peak_that_passes_is_no_effect_and_a_planted_one_is_found():
    stakes = [np.random.default_rng(0).lognormal(4, 0.8, 1_000)] * len(STYLES)
    none, planted = (pd.DataFrame([trial(seed, effect, stakes) for seed in range(12)]).mean() for effect in (0, 0.5))
    assert abs(none["effect"]) < 0.15 * -none["plain"] and none["covered"] > 0.8
    assert planted["effect"] == pytest.approx(planted["truth"], rel=0.25)


def test_from_a_simulated_log_to_the_evaluation(workspace, tmp_path):
    made = api.simulate(tmp_path / "log.parquet", machines=16, days=35, carded=1, contact_effect=1)
    api.ingest(workspace, made.logs)
    api.sessionize(workspace)
    assert "No approach" in egm_error(workspace, "contacts", "evaluate")
    api.import_contacts(workspace, made.contacts)
    found = egm(workspace, "contacts", "evaluate", "--measure", "wagered", "--weeks", 2)
    assert found["left_out"]["too_late"] > 0 and found["players"] >= 10
    assert found["after"] == pytest.approx(0, abs=1)  # all stopped, and count as zero
    assert found["plain_change"] < found["effect"] < found["high"] < 0
    assert "not all in the logs" in egm_error(workspace, "contacts", "evaluate", "--weeks", 8)
