"""The varied floor has what its manual plants, and the plain floor is untouched by it."""

from hashlib import sha256

import pandas as pd
import pytest

from egm_core.simulation.floor import Floor, arrivals
from egm_core.steps.simulate import simulate
from tests.simulation.test_floor import played
from tests.support import egm


def test_the_plain_floor_is_byte_for_byte_that_of_the_accuracy_figures(tmp_path):
    made = simulate(tmp_path / "floor.csv", machines=4, days=40, seed=3)
    assert sha256(made.logs[0].read_bytes() + made.truth.read_bytes()).hexdigest()[:16] == "00971260c7812ba1"
    assert made.venues is None


def test_venues_hours_games_and_months_differ():
    log, _ = played(Floor(24, 59, varied=True))
    bets = log[log["event"] == "bet"].astype({"venue_id": "str", "game_id": "str"})
    visits = bets.groupby("session").agg(
        venue=("venue_id", "first"), start=("start", "first"), stake=("amount", "mean"), game=("game_id", "first")
    )
    months = visits.groupby(["venue", visits["start"].dt.month])["stake"]
    stakes, counts = months.mean().unstack(), months.size().unstack()
    assert list(stakes[2] / stakes[1]) == pytest.approx([1, 1.5, 1, 1], rel=0.12)
    assert list(counts[2] / 28 / (counts[1] / 31)) == pytest.approx([1, 1, 1, 0.6], rel=0.12)
    late = visits[visits["start"].dt.hour < 6].groupby("venue")["stake"]
    assert late.mean().idxmax() == late.size().idxmax() == "SIM-V3"
    by_game = visits.groupby(visits["game"] > "G20")["stake"].mean()
    assert by_game[True] > 1.1 * by_game[False]


def test_a_tiny_varied_floor_has_days_without_visits_and_a_table_of_venues(workspace, tmp_path):
    assert any(day.empty for day in arrivals(Floor(1, 100, varied=True)))
    made = egm(workspace, "simulate", tmp_path / "floor.parquet", "--machines", 1, "--days", 100, "--varied")
    assert pd.read_csv(made["venues"]).to_numpy().tolist() == [["SIM-V1", "North", "Club"]]
