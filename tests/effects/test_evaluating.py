"""From a log to an evaluation, and on to partners."""

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import egm_core
from egm_core.steps.effect_publishing import published_evaluations
from egm_core.store.workspace import Workspace
from egm_core.ui.sitemap import script
from tests.sharing import built_once, copy_of
from tests.support import ROOT, egm, egm_error

DATE = "2025-02-01"
CAP = ["effect", "--date", DATE, "--treated", "V1,V2"]


def log_of(visits):
    rows = visits.merge(pd.DataFrame({"step": range(7)}), how="cross")
    return rows.assign(
        timestamp=rows["start"] + pd.to_timedelta(rows["step"] * 9, "s"),
        event=np.where(rows["step"] == 0, "cash_in", "bet"),
        amount=rows["stake"] * np.where(rows["step"] == 0, 6, 1),
    )[["machine_id", "venue_id", "player_id", "timestamp", "event", "amount"]]


@built_once
def template(tmp_path_factory):
    """From February V1 and V2 cap stakes at 2, which touches only high stakers. Some of those then go to V3.

    V8 lacks a week's logs, and the Den is one person's.
    """
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("effects")
    days = pd.date_range("2025-01-11", "2025-02-20")
    grid = pd.MultiIndex.from_product([days, range(1, 9), range(4), range(12, 18)], names=["day", "v", "m", "hour"])
    visits = grid.to_frame(index=False).sample(frac=0.8, random_state=0)
    home, card = visits["v"].copy(), rng.integers(40, size=len(visits))
    capped, high = (visits["day"] >= DATE) & (home <= 2), card < 15
    leaves = capped & high & (rng.random(len(visits)) < 0.3)
    visits.loc[leaves, "hour"] += 6
    visits.loc[leaves, "v"] = home + 2
    stake = np.where(high, 5, 1) * rng.lognormal(0, 0.1, len(visits)) + visits["day"].dt.day_of_year / 500
    visits = visits.assign(
        stake=stake.mask(capped & ~leaves & high, 2).round(2),
        start=visits["day"] + pd.to_timedelta(visits["hour"], "h"),
        venue_id="V" + visits["v"].astype(str),
        machine_id="M" + (10 * visits["v"] + visits["m"]).astype(str),
        player_id="P" + (100 * home + card).astype(str),
    ).query("not (v == 8 and '2025-02-10' <= day <= '2025-02-16')")
    den = pd.DataFrame(
        {"start": days[7:] + pd.Timedelta(hours=14), "stake": 3, "machine_id": "M99", "venue_id": "Den, The"}
    )
    log_of(visits).to_parquet(folder / "log.parquet")
    log_of(den.assign(player_id="P0")).to_parquet(folder / "den.parquet")
    pd.DataFrame({"venue_id": ["V1", "V2", "V3"], "region": ["North", "North", "South"]}).to_csv(
        folder / "venues.csv", index=False
    )
    workspace = Workspace(folder / "workspace")
    egm_core.ingest(workspace, [folder / "log.parquet", folder / "den.parquet"])
    egm_core.sessionize(workspace)
    egm_core.attach(workspace, "venues", folder / "venues.csv")
    egm_core.cluster(workspace, algorithm="kmeans", k=2, features="mean_stake,wagered", resamples=0)
    stakes = workspace.sql("SELECT cluster FROM sessions GROUP BY ALL ORDER BY avg(mean_stake)")["cluster"]
    for cluster, name in zip(stakes, ["Low", "<b>High</b>'s"], strict=False):
        egm_core.name_persona(workspace, int(cluster), name)
    egm_core.publish(workspace)
    return workspace


@pytest.fixture
def floor(template, tmp_path):
    return copy_of(template, tmp_path / "floor")


def test_the_effect_equals_pandas(floor):
    rows = floor.sql("SELECT venue_id, day, wagered FROM sessions WHERE venue_id BETWEEN 'V1' AND 'V7'")
    sides = rows.groupby(["venue_id", pd.to_datetime(rows["day"]) >= DATE])["wagered"]
    means, totals = sides.mean().unstack(), sides.sum().unstack() / [4 * 21, 4 * 20]
    found = egm(floor, *CAP, "--against", "V5,V6,V7", "--measure", "wagered,total:wagered")
    for outcome, table in zip(found["outcomes"], (means, totals), strict=True):
        changes = table[True] - table[False]
        assert outcome["effect"] == pytest.approx(changes.iloc[:2].mean() - changes.iloc[4:].mean())
        assert outcome["low"] < outcome["effect"] < outcome["high"] < 0
        assert outcome["clear"] and outcome["parallel"]
    assert "lower than expected from 3 other venues" in found["finding"] and "among 2 outcomes" in found["finding"]
    assert egm(floor, "effect", "show")["effect"] == found["effect"] == found["outcomes"][0]["effect"]


def test_for_whom_and_where_they_went(floor):
    summary = egm_core.evaluate_change(floor, DATE, "region=North", "mean_stake").result.summary
    effects = {one["persona"]: (round(one["effect"], 1), one["clear"]) for one in summary["personae"]}
    assert effects == {"<b>High</b>'s": (-3.1, True), "Low": (0, False)}  # though their capped play looks otherwise
    assert summary["moved"]["clear"] and summary["moved"]["effect"] > 0
    assert "Den, The" in summary["notes"][0] and "7 days in all, at V8" in summary["notes"][1]


def test_a_lost_week_is_no_fall_in_play(floor):
    found = egm(floor, "effect", "--date", DATE, "--treated", "V8", "--against", "V5,V6,V7", "--measure", "sessions")
    assert abs(found["percent"]) < 5 and not found["clear"]
    assert "Only an effect above about" in found["finding"]


def test_without_a_comparison_no_cause_is_claimed(floor):
    everywhere = [*(f"V{n}" for n in range(1, 9)), "Den, The"]
    found = egm_core.evaluate_change(floor, DATE, everywhere, "mean_stake")
    assert found.table[["effect", "low", "high"]].isna().all(axis=None)
    assert "does not show what caused it" in found.sentences[0]
    in_turn = egm_core.evaluate_change(
        floor, None, dict.fromkeys(everywhere, "2025-02-09") | {"V1": DATE, "V2": DATE}, "mean_stake"
    )
    assert in_turn.result.summary["last_day"] == "2025-02-08" and in_turn.table["high"][0] < 0
    pair = egm(floor, "effect", "--date", DATE, "--treated", "V1", "--against", "V5", "--measure", "mean_stake")
    assert pair["effect"] < 0 and pair["low"] is None and "too few venues" in pair["finding"]


def test_machines(floor):
    some = egm(floor, "effect", "--date", DATE, "--treated", "M10,M11,M20", "--measure", "mean_stake")
    assert (some["counted"], some["treated"], some["comparison"], some["clear"]) == ("venue", 2, 6, True)
    assert some["moved"]["effect"] < 0  # the cap was on their neighbours too
    spread = ",".join(f"M{venue}0" for venue in range(1, 9))
    everywhere = egm(floor, "effect", "--date", DATE, "--treated", spread, "--measure", "mean_stake")
    assert (everywhere["counted"], everywhere["comparison"], everywhere["clear"]) == ("machine", 24, False)


@pytest.mark.parametrize(
    ("date", "treated", "measure", "message"),
    [
        ("2025-01-11", "V1", "wagered", "no play before 2025-01-11"),
        ("2026-01-01", "V1", "wagered", "run from 2025-01-11 to 2025-02-20"),
        ("1/2/2025", "V1", "wagered", "year-month-day"),
        (DATE, "V1,v2", "wagered", "Did you mean V2?"),
        (DATE, "region=Nort", "wagered", "Did you mean North"),
        (DATE, "V1,region=North@2025-02-03", "wagered", "two dates"),
        (DATE, "V1", "meanstake", "Try mean_stake"),
    ],
)
def test_bad_input(template, date, treated, measure, message):
    assert message in egm_error(template, "effect", "--date", date, "--treated", treated, "--measure", measure)
    assert not template.results("effect")


def test_partners_see_it_until_it_is_withdrawn(floor, tmp_path):
    def pack(month):
        egm(floor, "report", tmp_path / "pack.html", "--month", month)
        return (tmp_path / "pack.html").read_text(encoding="utf-8")

    egm(floor, "imports", "remove", 2)  # the Den, for whose sake no month could be shown
    found = egm(floor, *CAP, "--measure", "wagered", "--measure", "share:<b>High</b>'s", "--name", "<i>A cap</i>")
    assert "A cap" not in pack("2025-02")
    shown = egm(floor, "effect", "publish")
    assert shown["outcomes"][0]["effect"] == float(f"{found['effect']:.2g}")
    assert "V1" not in str(shown)
    assert "&lt;i&gt;A cap" in pack("2025-02") and "A cap" not in pack("2025-01")
    egm(floor, "effect", "withdraw")
    assert not published_evaluations(floor)
    egm(floor, "effect", "publish")
    egm(floor, "imports", "remove", 1)
    assert not published_evaluations(floor)
    assert "has been removed" in egm_error(floor, "effect", "publish")


@pytest.mark.parametrize("others", [[], ["V1"], ["V1", "V2", "V3"]])
def test_one_persons_venue_is_not_published(floor, others):
    """Among others it could be had by subtraction, since it counts as much as any of them."""
    egm_core.evaluate_change(floor, DATE, ["Den, The", *others], "mean_stake")
    assert "too few people" in egm_error(floor, "effect", "publish")


def test_machines_that_are_in_no_figure_hide_nobody(tmp_path):
    """All of B changed, so it has no counterpart, and the changed group is the one machine that one person plays."""
    days = pd.date_range("2025-01-18 14:00", periods=28)
    visits = pd.MultiIndex.from_product([days, ["A1", "A2", "A3", "B1", "B2", "B3"]], names=["start", "machine_id"])
    visits = visits.to_frame(index=False).assign(venue_id=lambda rows: rows["machine_id"].str[0], stake=2)
    visits["player_id"] = ("P" + visits.index.astype(str)).where(visits["machine_id"] != "A1", "Regular")
    log_of(visits).to_parquet(tmp_path / "log.parquet")
    workspace = Workspace(tmp_path / "workspace")
    egm_core.ingest(workspace, [tmp_path / "log.parquet"])
    egm_core.sessionize(workspace)
    assert egm_core.evaluate_change(workspace, DATE, "A1,B1,B2,B3", "mean_stake").table["treated"][0] == 1
    assert "too few people" in egm_error(workspace, "effect", "publish")
    egm_core.evaluate_change(workspace, DATE, "B1", "mean_stake")
    assert egm(workspace, "effect", "publish")["outcomes"][0]["before"] == 2


def test_the_page(floor, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(floor.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page(script("effects")).run()

    def press(label):
        next(button for button in app.button if button.label == label).click().run()
        assert not app.exception and not app.error

    app.date_input[0].set_value(pd.Timestamp(DATE).date())
    app.multiselect[0].set_value(["V1", "V2"]).run()
    press("Evaluate")
    assert any("lower than expected" in text.value for text in app.markdown)
    press("Publish to partners")
    assert published_evaluations(floor)
    egm(floor, "imports", "remove", 2)
    app.run()
    press("Evaluate again")
    assert len(floor.results("effect")) == 2
    press("Delete for good")
    press("Delete for good, for partners too")
    assert not floor.results("effect") and not published_evaluations(floor)


def test_the_simulator_plants_a_cap(tmp_path):
    log = pd.read_csv(egm_core.simulate(tmp_path / "log.csv", machines=6, days=4, cap=0.5, cap_venues=2).logs[0])
    plays = log[log["event"].isin(["bet", "bonus"]) & ~log["timestamp"].str.startswith("2025-01-08")]
    highest = plays.groupby([plays["timestamp"] > "2025-01-08", "venue_id"])["amount"].max()
    assert list(highest[highest <= 0.5].index) == [(True, "SIM-V1"), (True, "SIM-V2")]
