"""The explorer's figures against pandas, and its intervals against known truth."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import egm_core as api
from egm_core import wording
from egm_core.sql import measures
from egm_core.sql.breakdowns import NOT_GIVEN, Breakdown, Filter
from egm_core.sql.cube import cube_of
from egm_core.steps import explore_charts
from egm_core.steps.explore import Exploration
from egm_core.steps.explore_sessions import listing, select
from egm_core.store.query import query
from tests.support import ROOT, SAMPLE_LOG, egm, egm_error

REFERENCE = {
    "sessions": len,
    "players": lambda rows: rows["player_id"].nunique() or np.nan,
    "wagered": lambda rows: rows["wagered"].sum(),
    "hours": lambda rows: rows["duration"].sum() / 3600,
    "loss_per_hour": lambda rows: rows["net_loss"].sum() / rows["duration"].sum() * 3600,
    "late_night": lambda rows: (rows["start"].dt.hour < 6).mean(),
    "mean:mean_stake": lambda rows: rows["mean_stake"].mean(),
    "median:duration": lambda rows: rows["duration"].median(),
}


@pytest.fixture
def kept(sessionized, tmp_path):
    (tmp_path / "venues.csv").write_text("venue_id,it's\nSIM-V1,O'Neil\nSIM-V2,<b>\n")
    api.attach(sessionized, "venues", tmp_path / "venues.csv")
    table = api.sessions_table(sessionized).query("weak_reason.isna()")
    return table.assign(weekday=table["start"].dt.day_name(), own=table["it's"].fillna(NOT_GIVEN))


def test_every_measure_is_what_pandas_gives(sessionized, kept):
    for name, reference in REFERENCE.items():
        found = api.explore(sessionized, name, ["it's", "weekday"], weak=False)
        expected = kept.groupby(["own", "weekday"]).apply(reference).dropna()
        assert found.table.set_index(["it's", "weekday"])["value"].to_dict() == pytest.approx(expected.to_dict())
        assert found.overall["value"] == pytest.approx(reference(kept))
        assert found.overall["people"] == kept["player_id"].nunique() + kept["player_id"].isna().sum() * (
            name != "players"
        )
        assert found.overall["low"] < found.overall["value"] < found.overall["high"]


def test_money_staked_is_that_of_the_log_wherever_it_is_shown(workspace, tmp_path):
    log = pd.read_csv(SAMPLE_LOG).iloc[1:]  # the first session has lost its cash-in
    log.to_csv(tmp_path / "log.csv", index=False)
    egm(workspace, "ingest", tmp_path / "log.csv")
    cut = egm(workspace, "sessionize")
    outside, weak = cut["orphan_wagered_cents"] / 100, cut["weak_wagered_cents"] / 100
    books = log.loc[log["event"].isin(["bet", "bonus"]), "amount"].sum()
    found, home = api.explore(workspace, "wagered", "venue"), api.what_changed(workspace)
    assert outside > 0 and weak > 0
    assert [found.table["value"].sum(), home.totals["now"]["wagered"]] == pytest.approx([books - outside] * 2)
    assert home.notes[0] in found.notes and wording.amount(outside, "$") in home.notes[0]
    assert listing(cube_of(workspace), found.where, "wagered")["wagered"].sum() == pytest.approx(books - outside)
    kept = egm(workspace, "explore", "--measure", "wagered", "--no-weak")["groups"][0]["value"]
    assert kept == pytest.approx(books - outside - weak)
    assert egm(workspace, "explore")["groups"][0]["value"] == home.totals["now"]["sessions"] == cut["kept"]


def test_filters_choose_the_same_sessions_everywhere(sessionized, kept):
    among = {"it's": ["O'Neil", NOT_GIVEN], "weekday": ["Wednesday", "Thursday", "Saturday"]}
    chosen = Filter(date(2025, 1, 8), date(2025, 1, 10), among, {"bets": (10, None)}, ["hour > 3 OR bets > 50 -- x"])
    passes = kept["start"].dt.day.between(8, 9) & (kept["venue_id"] != "SIM-V2") & (kept["bets"] >= 10)
    wanted, cube = kept[passes & ((kept["start"].dt.hour > 3) | (kept["bets"] > 50))], cube_of(sessionized)
    assert api.explore(sessionized, where=chosen).overall["value"] == len(wanted) > 20
    assert list(listing(cube, chosen, "wagered")["wagered"]) == sorted(wanted["wagered"], reverse=True)
    assert list(select(cube, ["bets"], chosen, None)[0]["bets"]) == list(wanted["bets"])
    assert api.save_filter(sessionized, "Mine", chosen.condition(cube)) == len(wanted)
    assert egm(sessionized, "explore", "--where", "Mine")["groups"][0]["value"] == len(wanted)
    assert "Choose from" in egm_error(sessionized, "explore", "--by", "colour")


def test_a_number_is_divided_into_fifths_and_a_changed_formula_shows(sessionized, kept):
    for sign in (1, -1):
        api.add_feature(sessionized, "size", f"{sign} * wagered")
        table = api.explore(sessionized, "mean:size", "size", weak=True).table
        assert table["value"].is_monotonic_increasing and (np.sign(table["value"][1:-1]) == sign).all()
        assert list(table["sessions"] / table["sessions"].sum()) == pytest.approx([0.2] * 5, abs=0.01)


def test_part_of_a_period_is_marked_and_every_chart_draws(sessionized):
    weeks = api.explore(sessionized, by="week", where=Filter(first_day=date(2025, 1, 7)))
    assert not weeks.table["whole"][0]
    assert api.explore(sessionized, by="day").table["whole"].all()
    for by in (["day"], ["venue", "hour"], ["month", "machine"], ["week", "day"], ["game", "card"]):
        found = api.explore(sessionized, "loss_per_hour", by)
        for form in explore_charts.forms(found):
            figure, _ = explore_charts.draw(cube_of(sessionized), found, form)
            clicks = {key for trace in figure.data for (key,) in trace.customdata or ()} - {""}
            assert clicks and clicks <= set(explore_charts.keys(found))


@pytest.mark.parametrize(
    ("measure", "truth"),
    [
        (measures.Measure("", "", "bets", "1"), np.exp(0.25)),
        (measures.Measure("", "", "bets", "1", "median"), 1),
        (measures.Measure("", "share", "(bets > 1)::INT", "1", "proportion"), 0.5),
        (measures.Measure("", "", "bets - 1", "1"), np.exp(0.25) - 1),
    ],
)
def test_intervals_cover_the_truth_although_people_return(measure, truth):
    random, people = np.random.default_rng(0), 400 * 60
    person = np.repeat(np.arange(people), random.geometric(0.2, people))
    bets = np.exp(random.normal(0, 0.5, people)[person] + random.normal(0, 0.5, len(person)))
    rows = pd.DataFrame({"session_id": range(len(person)), "player_id": person, "trial": person // 60, "bets": bets})

    class Cube:
        def query(self, sql):
            return query(sql, sessions=rows)

    found = measures.estimate(Cube(), measure, [Breakdown("", "", "trial")], "true")
    assert 0.91 < ((found["low"] <= truth) & (truth <= found["high"])).mean() < 0.98


def test_the_highest_of_many_like_groups_is_put_down_to_chance():
    random, what, by = np.random.default_rng(0), measures.Measure("Bets", "", "bets", "1"), Breakdown("", "", "place")
    rows = pd.DataFrame({"session_id": range(20 * 100 * 30), "player_id": None})
    rows = rows.assign(trial=rows.index // 3000, place=rows.index % 100, bets=random.normal(10, 2, len(rows)))
    rows.loc[(rows["trial"] == 0) & (rows["place"] == 7), "bets"] += 4

    class Cube:
        def query(self, sql):
            return query(sql, sessions=rows)

    groups = measures.estimate(Cube(), what, [by, Breakdown("", "", "trial")], "true")
    trials, overall = [own for _, own in groups.groupby("1")], pd.Series({"value": 10})
    said = [Exploration(what, (by,), Filter(), own, overall, [], False).finding for own in trials]
    assert "highest for 7," in said[0] and "chance" not in said[0]
    assert sum(own["low"].max() > 10 for own in trials[1:]) >= 15  # its own interval says that it is above
    assert sum("Among 100 groups, one this high may be chance" in finding for finding in said[1:]) >= 17


def test_a_view_is_saved_and_a_value_that_has_gone_still_filters(sessionized, kept, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))

    def opened(**address):
        app = AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page("pages/explore.py")
        app.query_params.update(address)
        return app.run()

    app = opened(**{"measure": "hours", "by": "it's", "in-venue": "SIM-V1"})
    finding = app.markdown[1].value
    app.text_input[0].set_value("Hours *here*").run()
    next(button for button in app.button if button.label == "Save the view").click().run()
    app = opened()
    assert app.markdown[1].value != finding
    assert app.pills[0].set_value("Hours *here*").run().markdown[1].value == finding
    assert "No session passes" in opened(**{"in-venue": "closed"}).error[0].value
