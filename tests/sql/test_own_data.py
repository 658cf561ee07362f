"""Attached tables, kept columns, formulas and subsets, against pandas."""

import html
import json

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import egm_core as api
from egm_core.errors import UserError
from egm_core.results.formulas import units_of
from tests.support import ROOT, SAMPLE_LOG, egm, egm_error

LOG = """timestamp,machine_id,venue_id,event,amount,win,tier
2025-03-08 10:00:00,007,V1,cash_in,10,0,
2025-03-08 10:00:05,007,V1,bet,5,0,gold
2025-03-08 10:00:10,007,V1,bet,5,0,gold
2025-03-08 11:00:00,007,V1,cash_in,10,0,
2025-03-08 11:00:05,007,V1,bet,10,0,
2025-03-08 12:00:00,007,V1,cash_in,4,0,gold
2025-03-08 12:00:05,007,V1,bet,4,0,gold
2025-03-08 12:00:00,1.10,V2,cash_in,2,0,red
2025-03-08 12:00:05,1.10,V2,bet,2,0,blue
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def small(workspace, file):
    api.ingest(workspace, file(LOG, "log.csv"))
    api.sessionize(workspace)
    return workspace


def column(workspace, name):
    """By venue and start."""
    values = api.sessions_table(workspace).sort_values(["venue_id", "start"])[name]
    return [None if pd.isna(value) else value for value in values]


def test_repeated_and_unmatched_keys_are_reported_and_multiply_nothing(small, file):
    table = 'Venue,region,"it\'s ""big"""\nV1,North,1\nV1,North,1\nV2,South,2\nV2,East,2\nV9,West,3\n,West,4\n'
    done = egm(small, "attach", "venues", file(table))
    assert (done["matched"], done["unmatched"], done["repeated"], done["conflicting"]) == (
        2,
        ["V9"],
        ["V1", "V2"],
        ["V2"],
    )
    assert "line 7" in " ".join(done["notes"])
    assert column(small, "region") == ["North", "North", "North", None]
    assert column(small, 'it\'s "big"') == [1, 1, 1, 2]
    assert egm(small, "export", "database", file("").with_name("out.duckdb"))["rows"]


def test_a_later_table_changes_only_its_own_cells(small, file):
    api.attach(small, "venues", file("venue_id,region,seats\nV1,North,10\nV2,South,20\n"))
    api.attach(small, "venues", file("venue_id,Region\nV2,East\n"))
    api.attach(small, "venues", file("venue_id,seats\nV2,many\n"))
    assert column(small, "region") == ["North"] * 3 + ["East"]
    assert column(small, "seats") == ["10"] * 3 + ["many"]
    api.detach(small, "region")
    assert "region" not in api.sessions_table(small)


def test_ids_that_a_spreadsheet_changed_still_match_and_a_taken_name_gets_another(small, file):
    done = api.attach(small, "machines", file("machine_id;duration;odds\n7;old;1,5\n1.10;new;2,25\n"))
    assert done["columns"] == ["machine_duration", "odds"]
    assert column(small, "odds") == [1.5, 1.5, 1.5, 2.25]
    assert column(small, "duration") == [10, 5, 5, 5]
    assert "X1" in egm_error(small, "attach", "venues", file("venue_id,region\nX1,North\n"))
    assert "--key" in egm_error(small, "attach", "venues", file("where,region\nV1,North\n"))
    assert "no players" in egm_error(small, "attach", "players", file("player_id,age\nP1,40\n"))


def test_no_name_hides_a_breakdown_or_escapes_a_query(small, file):
    done = api.attach(small, "machines", file('machine_id,venue,status,"screen, 27"""\n007,Old,on,1\n1.10,Old,off,0\n'))
    assert done["columns"] == ["machine_venue", "machine_status", 'screen, 27"']
    for by, staked in (("venue", {"V1": 24, "V2": 2}), ('screen, 27"', {"1": 24, "0": 2})):
        assert api.explore(small, "wagered", by, weak=True).table.set_index(by)["value"].to_dict() == staked
    assert api.explore(small, where='"screen, 27""" = 1', weak=True).overall["value"] == 3
    with pytest.raises(UserError, match="taken"):
        api.add_feature(small, "card", "bets")


def test_a_sessions_label_stays_with_it(small, file):
    last = column(small, "session_id")[-1]
    api.attach(small, "sessions", file(f"session_id,mood\n{last},calm\n"))
    api.ingest(
        small,
        file(LOG.replace("03-08", "03-01").replace(",007,V1", ",008,V0").replace(",1.10,V2", ",009,V0"), "earlier.csv"),
    )
    api.sessionize(small)
    assert column(small, "mood") == [None] * 7 + ["calm"]


def test_a_logs_extra_column_is_kept_from_then_on(small, file):
    before = egm(small, "ingest", file(LOG, "log.csv"), "--keep", "Tier")
    assert (before["transactions"], before["imports"][0]["unread"]) == (9, [])
    assert column(small, "tier") == ["gold", None, "gold", "red"]
    later = api.ingest(
        small, file(LOG.replace("03-08", "03-20").replace("gold", "tin"), "later.csv"), answers={"overlap": "add"}
    )
    api.sessionize(small)
    assert column(small, "tier") == ["gold", None, "gold", "tin", None, "tin", "red", "red"]
    api.remove_import(small, number=later["imports"][0]["id"])
    assert column(small, "tier") == ["gold", None, "gold", "red"]
    assert "no column rank" in egm_error(small, "ingest", file(LOG, "log.csv"), "--keep", "rank")


def test_a_formula_is_unavailable_where_it_has_no_value(small, file):
    api.attach(small, "venues", file("venue_id,seat count\nV1,10\nV2,20\n"))
    assert egm(small, "feature", "add", "ratio", "-wagered / (bets - 1) -- a comment")["unavailable"] == 3
    api.add_feature(small, "scaled", 'ln(-ratio) * "seat count"')
    assert column(small, "ratio") == [-10, None, None, None]
    assert column(small, "scaled") == [pytest.approx(10 * np.log(10)), None, None, None]
    assert "scaled uses it" in egm_error(small, "attach", "remove", "seat count")
    assert "scaled uses it" in egm_error(small, "feature", "remove", "ratio")
    assert "scaled uses it" in egm_error(small, "attach", "venues", file("venue_id,seat count\nV1,few\nV2,many\n"))
    assert "no feature of play" in egm_error(small, "cluster", "--features", "scaled")


def test_a_bad_formula_is_refused_and_changes_nothing(small):
    refusals = {
        "wagerd / 2": "Did you mean wagered",
        "wagered +": "cannot be read",
        "bets; DROP TABLE sessions": "formula",
        "bets, won": "one expression",
        "bets FROM transactions": "one expression",
        "(SELECT 1) + bets": "subquery",
        "sum(bets)": "cannot use sum",
        "sum(bets) OVER ()": "cannot use sum",
        "random() * bets": "cannot use random",
        "length(repeat(machine_id, 1000000000))": "cannot use repeat",
        "*": "star",
        "machine_id": "is a number",
        "machine_id + 1": "cannot be worked out",
        "bets / 0": "no value for any",
        "bonus_games": "no bonus games",
        "x + 1": "no column x",
        "": "from 1 to",
    }
    for formula, cause in refusals.items():
        with pytest.raises(UserError, match=cause):
            api.add_feature(small, "x", formula)
    for name in ("Duration", "select", "two words", "persona"):
        with pytest.raises(UserError, match="name"):
            api.add_feature(small, name, "bets")
    assert not small.journal("features")


def test_a_subset_is_clustered_on_a_formula_and_published_with_it(workspace, file):
    log = pd.read_csv(SAMPLE_LOG)
    early = log["timestamp"] < log["timestamp"].sort_values().iloc[len(log) * 3 // 4][:10] + " 05"
    api.ingest(workspace, file(log[early].to_csv(index=False), "first.csv"))
    api.sessionize(workspace)
    api.add_feature(workspace, "size", "ln(wagered)")
    api.save_filter(workspace, "Longer", "bets >= 20 -- or so")
    kept = api.sessions_table(workspace).query("weak_reason.isna()")
    run = egm(workspace, "cluster", "--where", "longer", "--features", "size", "--k", 2, "--resamples", 0)
    assert run["sessions"] == (kept["bets"] >= 20).sum() < len(kept)
    table = api.sessions_table(workspace)
    assert set(table["session_id"][table["persona"].notna()]) == set(kept["session_id"][kept["bets"] >= 20])
    assert egm(workspace, "cluster", "split", 0, "--k", 2, "--resamples", 0)["sessions"] == run["sessions"]
    found = api.load_profiles(api.find_prototypes(workspace, where="bets < 20", features="size,bets", count=2))
    assert {one.session_id for one in found.by_row.values()} <= set(kept["session_id"][kept["bets"] < 20])

    api.publish(workspace, run=run["run"])
    api.add_feature(workspace, "size", "-bets")
    api.ingest(workspace, file(log[~early].to_csv(index=False), "second.csv"))
    api.sessionize(workspace)
    now = api.sessions_table(workspace).query("weak_reason.isna()")
    assert now["persona"].notna().all() and len(now) > len(kept)
    small, large = now.groupby("cluster")["wagered"].agg(["min", "max"]).sort_values("min").to_numpy()
    assert small[1] <= large[0]
    assert api.compute_markers(workspace).summary["players"]
    trained = api.train(workspace, models="tree", transactions=10, where="bets >= 30")
    assert "--where 'bets >= 30'" in trained.summary["recipe"]
    assert "No kept session" in egm_error(workspace, "cluster", "--where", "venue_id = 'nowhere'")
    assert "cannot be used" in egm_error(workspace, "cluster", "--where", "betz > 1")


def test_a_column_is_shared_only_by_choice_and_not_when_it_is_attached_anew(small, file, monkeypatch):
    def shared():
        return [one["name"] for one in egm(small, "attach", "list")["columns"] if one["shared"]]

    table = file("venue_id,region,operator\nV1,North,Acme\n")
    api.attach(small, "venues", table)
    assert shared() == []
    egm(small, "attach", "share", "Operator")
    monkeypatch.setenv("EGM_WORKSPACE", str(small.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page("pages/own.py").run()
    assert [toggle.value for toggle in app.toggle] == [False, True]
    app.toggle[0].set_value(True).run()
    assert shared() == ["region", "operator"]
    api.detach(small, "operator")
    api.attach(small, "venues", table)
    assert shared() == ["region"]


def test_a_formula_keeps_its_unit_on_the_persona_page(sessionized, monkeypatch):
    api.add_feature(sessionized, "a_bet", "wagered / bets", unit="money")
    api.cluster(sessionized, algorithm="kmeans", k=2, resamples=0, features=["a_bet", "duration"])
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page("pages/personae.py").run()
    heatmap = json.loads(app.get("plotly_chart")[0].proto.spec)
    row = heatmap["layout"]["yaxis"]["ticktext"].index("<b>a_bet</b>")
    assert all("$" in html.unescape(cell) for cell in heatmap["data"][0]["text"][row])
    api.add_feature(sessionized, "a_bet", "duration / bets", unit="seconds")
    assert units_of(sessionized) == {}
