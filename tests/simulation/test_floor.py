"""The simulated floor against the thesis, recorded payouts, and what any real log must satisfy."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.errors import UserError
from egm_core.simulation import playing
from egm_core.simulation.floor import Floor, arrivals
from egm_core.simulation.games import CHANCES, PRIZES
from egm_core.simulation.playing import play
from egm_core.simulation.styles import STYLE_NAMES
from tests.support import shared

TABLE_4_2 = pd.DataFrame(
    {"share": [0.66, 0.13, 0.13, 0.03, 0.03, 0.019, 0.001], "rows": [148, 260, 31, 228, 15, 3, 1]}, STYLE_NAMES
)


def played(floor, visits=None):
    """The log with money in cents and each row's true session, and the truth."""
    pieces = list(play(floor, visits))
    table = pa.concat_tables(piece.log for piece in pieces)
    money = {name: table[name].cast(pa.float64()).fill_null(0) for name in ("amount", "win", "credit")}
    log = table.drop_columns(list(money)).to_pandas().astype({"machine_id": "str"})
    log = log.assign(**{name: np.rint(100 * values.to_numpy()).astype(int) for name, values in money.items()})
    truth = pd.concat([piece.truth for piece in pieces], ignore_index=True)
    starts = truth[["machine_id", "start", "style"]].reset_index(names="session").sort_values("start")
    return pd.merge_asof(log, starts, left_on="timestamp", right_on="start", by="machine_id"), truth


@pytest.fixture(scope="module")
def even_floor():
    return played(Floor(200, 14, shares=dict.fromkeys(STYLE_NAMES, 1 / 7)))


@settings(max_examples=15)
@given(st.integers(1, 25), st.integers(3, 5), st.integers(0, 10_000), st.floats(0, 2), st.floats(0, 1))
def test_any_floor_gives_a_log_that_a_real_one_could(machines, days, seed, overlap, carded):
    log, truth = played(Floor(machines, days, seed, overlap, carded))
    assert log["timestamp"].is_monotonic_increasing
    assert not log.duplicated(["machine_id", "timestamp"]).any()
    change = log["amount"].where(log["event"] == "cash_in", log["win"] - log["amount"])
    assert (change.groupby(log["machine_id"]).cumsum() == log["credit"]).all()
    assert (log["amount"] > 0).all()
    assert (log["credit"] >= log["win"]).all()  # nobody stakes money that they do not have
    plays = log["event"].isin(["bet", "bonus"])
    assert (log["game_id"].notna() == plays).all()

    sessions = log.groupby("session")
    assert (sessions.size() == truth["rows"]).all()
    assert (sessions["timestamp"].max() == truth["end"]).all()
    assert np.allclose((log["amount"] * plays).groupby(log["session"]).sum() / 100, truth["staked"])
    cards = sessions["player_id"].first().astype("str")
    assert (cards.notna() == truth["carded"]).all()
    assert (cards == truth["player_id"])[truth["carded"]].all()
    for owner in ("player_id", "machine_id"):
        in_order = truth.sort_values("start")
        assert not (in_order["start"] <= in_order.groupby(owner)["end"].shift()).any()


def test_shares_and_volume_follow_the_thesis():
    visits = pd.concat(arrivals(Floor(5435, 42)))
    assert len(visits) == pytest.approx(1_100_000, rel=0.03)
    shares = np.bincount(visits["style"]) / len(visits)
    assert shares == pytest.approx(TABLE_4_2["share"].to_numpy(), rel=0.04, abs=0.0003)
    hours = visits["arrival"].dt.hour.value_counts()
    assert hours[20] > 3 * hours[10]
    assert 5 not in hours


def test_session_lengths_follow_the_thesis(even_floor):
    means = even_floor[1].groupby("style")["rows"].mean()[list(STYLE_NAMES)]
    assert means.to_numpy() == pytest.approx(TABLE_4_2["rows"].to_numpy(), rel=0.05, abs=0.4)


def test_each_style_does_what_the_thesis_says_of_it(even_floor):
    log, _ = even_floor
    plays = log[log["game_id"].notna()]
    bets, sessions = log[log["event"] == "bet"], plays.groupby(["style", "session"])

    def mean(values):
        return values.groupby("style").mean().drop("Outlier Events", errors="ignore")

    def total(event):
        return log["amount"].where(log["event"] == event, 0).groupby(log["style"]).sum().drop("Outlier Events")

    assert mean(sessions["game_id"].nunique()).idxmax() == "Casual Entertainers"
    assert mean(log.groupby(["style", "session"])["timestamp"].agg(np.ptp)).idxmax() == "Engaged Entertainers"
    assert (total("bonus") / total("bet")).nlargest(2).index.tolist() == ["Risk Seekers", "Less-engaged Players"]
    assert mean((log["event"] == "cash_in").groupby([log["style"], log["session"]]).sum()).idxmax() == "Risk Seekers"
    gaps = bets.groupby("session")["timestamp"].diff().groupby(bets["style"]).median()
    assert gaps.idxmax() == "Cautious Players"
    assert (total("cash_out") / total("cash_in")).idxmax() == "Early Winners"
    assert (sessions["win"].last()["Early Winners"] > 0).mean() > 0.95


def test_payouts_are_like_recorded_spins(even_floor):
    recorded = pd.read_csv(shared("slot_payouts/spins.csv"))["win"]
    plays = even_floor[0].query("event == 'bet' and style != 'Early Winners'")
    prizes = plays["win"] / plays["amount"]
    assert prizes.mean() == pytest.approx(recorded.mean(), abs=0.015)
    assert prizes.std() == pytest.approx(recorded.std(), rel=0.15)
    for least in (0, 1, 4.2, 12, 40):
        assert (prizes > least).mean() == pytest.approx((recorded > least).mean(), rel=0.03, abs=0.005)


def test_every_game_has_the_same_return():
    assert pytest.approx(0.96) == CHANCES @ PRIZES


def test_the_awkward_cases_of_a_real_floor_all_occur(even_floor):
    log, truth = even_floor
    sessions = log.groupby("session")
    gaps, before = sessions["timestamp"].diff().dt.total_seconds(), sessions["credit"].shift()
    left = sessions["credit"].last()
    in_order = truth.sort_values("start")
    handovers = (in_order["start"] - in_order.groupby("machine_id")["end"].shift()).dt.total_seconds() < 180
    cases = {
        "partial cash-out": (log["event"] == "cash_out") & (log["credit"] > 0),
        "break with money in the machine": (gaps > 180) & (before >= 100),
        "slow refill": (gaps > 180) & (log["event"] == "cash_in"),
        "small change left": left.between(1, 99),
        "credit abandoned": left >= 100,
        "quick handover": handovers,
        "stray bet": sessions["event"].first() == "bet",
    }
    assert [name for name, found in cases.items() if found.sum() < 5] == []
    assert log["venue_id"].nunique() == 10


def test_carded_players_return_over_months():
    visits = pd.concat(arrivals(Floor(20, 120))).query("carded")
    spans = visits.groupby("player")["arrival"].agg(np.ptp)
    assert spans.median() > pd.Timedelta(days=90)


def test_play_drifts_within_a_session_unless_overlap_is_off():
    def drift(overlap):
        log, _ = played(Floor(30, 7, overlap=overlap, shares={"Risk Seekers": 1}))
        gaps = log.groupby("session")["timestamp"].diff().dt.total_seconds().clip(upper=12).groupby(log["session"])
        return gaps.agg(lambda g: np.log(g.head(80).mean() / g.tail(80).mean()))[gaps.size() > 200].std()

    assert drift(2) > 1.2 * drift(0)


def test_a_rare_style_can_be_set():
    shares = Floor(shares={"Risk Seekers": 0.005}).style_shares()
    assert shares[3] == pytest.approx(0.005)
    assert shares[0] / shares[1] == pytest.approx(66 / 13)


@pytest.mark.parametrize("shares", [{"Whales": 0.1}, {"Risk Seekers": 1.2}, dict.fromkeys(STYLE_NAMES, 0.1)])
def test_impossible_shares_are_refused(shares):
    with pytest.raises(UserError, match="style"):
        Floor(shares=shares)


def test_rows_stay_in_order_across_small_pieces(monkeypatch):
    monkeypatch.setattr(playing, "VISITS_AT_A_TIME", 7)
    log, truth = played(Floor(40, 2))
    assert log["timestamp"].is_monotonic_increasing
    assert len(log) == truth["rows"].sum()


def test_a_caller_can_supply_visits_and_scale_their_habits():
    visits = pd.concat(arrivals(Floor(30, 7))).assign(style=0, carded=True)
    usual = played(Floor(30), [visits])[1]
    larger = played(Floor(30), [visits.assign(stake_scale=2.5, note_scale=2.5)])[1]
    assert larger["staked"].sum() / usual["staked"].sum() == pytest.approx(2.5, rel=0.15)
    for wrong in (visits[::-1], visits.assign(venue=3), visits.assign(player=-1)):
        with pytest.raises(ValueError, match="must"):
            played(Floor(30), [wrong])
