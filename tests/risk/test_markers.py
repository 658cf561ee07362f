from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.errors import UserError
from egm_core.risk.inputs import resolve_links
from egm_core.risk.markers import MARKERS, REDEFINED
from egm_core.risk.play import prepare
from egm_core.risk.windows import markers_at
from tests.risk.building import markers, sessions, settings


def days(losses):
    """A session at noon on each day of March 2025, whose 7th is a Friday."""
    return sessions(*({"start": f"2025-03-{day:02} 12:00", "net_loss": loss} for day, loss in losses.items()))


def test_a_worked_case():
    shared = {"machine_id": "M", "games": 1}
    found = markers(
        sessions(
            shared | {"start": "2025-03-01 23:30", "duration": 3_600, "bets": 600, "wagered": 600, "net_loss": 150,
                      "mean_stake": 1, "max_stake": 5, "top_stake_share": 0.1, "cash_ins": 3, "cash_in": 150,
                      "game_id": "G1", "persona": "Bold"},
            shared | {"start": "2025-03-02 01:00", "duration": 1_800, "bets": 200, "wagered": 600, "net_loss": 50,
                      "mean_stake": 3, "max_stake": 3, "top_stake_share": 1, "cash_ins": 1, "cash_in": 50,
                      "game_id": "G1", "persona": "Calm"},
            shared | {"start": "2025-04-30 12:00", "duration": 1_800, "bets": 100, "wagered": 200, "net_loss": -20,
                      "mean_stake": 2, "max_stake": 5, "top_stake_share": 0.3, "cash_ins": 2, "cash_in": 40,
                      "game_id": "G2", "persona": "Calm"},
        )
    ).loc["A"]  # fmt: skip
    months = 61 / 30.4375
    expected = {
        "sessions": 3, "wagered": 1_400, "net_loss": 180, "days_per_month": 2 / months, "sessions_per_day": 1.5,
        "session_length": 2_400, "time_per_day": 3_600, "mean_stake": 2, "staked_per_day": 700,
        "stake_variation": np.std([1, 2, 3]) / 2, "speed": 7.5, "loss_per_month": 180 / months, "worst_day": 200,
        "large_loss_days": 0.5, "refills": 1, "cash_in_per_day": 120, "top_stake_play": 90 / 900,
        "own_top_stake_play": 290 / 900, "night_play": 0.5, "games": 9 / 5, "games_per_session": 1,
        "return_rate": 0, "persona:Bold": 1 / 3, "persona:Calm": 2 / 3,
    }  # fmt: skip
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_what_the_data_cannot_give_is_unavailable_not_zero():
    found = markers(sessions({"start": "2025-03-01", "duration": np.nan}, {"start": "2025-03-05", "duration": np.nan}))
    assert set(found[list(MARKERS)].dropna(axis=1)) == {"days_per_month", "sessions_per_day", "return_rate"}


@given(st.dictionaries(st.integers(0, 300), st.integers(-500, 1_000), min_size=1, max_size=40), st.sampled_from([0, 3]))
def test_a_month_never_holds_more_than_the_whole(losses, half_life):
    first = pd.Timestamp("2025-01-01 12:00")
    play = sessions(*({"start": first + pd.Timedelta(days=day), "net_loss": loss} for day, loss in losses.items()))
    found = markers(play, half_life_months=half_life).loc["A"]
    months = max((max(losses) - min(losses) + 1) / 30.4375, 1)
    assert found["loss_per_month"] == pytest.approx(sum(losses.values()) / months)
    assert found["days_per_month"] <= len(losses)


def test_the_first_edition_stays_for_the_models_that_learnt_it():
    play = sessions(
        {"start": "2025-03-01 12:00", "net_loss": 1_000, "bets": 10, "max_stake": 2, "top_stake_share": 0.5}
    )
    then, now = (
        markers_at(prepare(play, edition=edition), play["end"].max(), settings()).loc["A", list(REDEFINED)].tolist()
        for edition in (1, 2)
    )
    assert then == pytest.approx([1.13, 1_130.19, 0.5], abs=0.005)
    assert now == pytest.approx([1, 1_000, np.nan], nan_ok=True)


def test_chasing_by_both_definitions():
    # Back the next day after the 250, but not after the 60, which is over twice the usual loss.
    found = markers(days({1: 10, 4: 10, 6: 10, 9: 60, 12: 250, 13: 10, 24: 10})).loc["A"]
    assert (found["chasing_fixed"], found["chasing_relative"], found["return_rate"]) == pytest.approx((1, 0.5, 1 / 6))


def test_playing_every_friday_and_saturday_is_not_chasing():
    found = markers(days({7: 300, 8: 10, 14: 20, 15: 10, 21: 300, 22: 10, 28: 20, 29: 10})).loc["A"]
    assert found["chasing_fixed"] == 0


def test_a_large_loss_on_the_last_day_has_no_outcome_yet():
    assert np.isnan(markers(days({1: 10, 5: 10, 9: 500})).loc["A", "chasing_fixed"])


def test_trend_is_against_the_players_own_past():
    rows = [{"start": f"2025-{month:02}-{day} 12:00",
             "mean_stake": 1 + 2 * (month > 9), "net_loss": 20 + 30 * (month > 9)}
            for month in (1, 2, 3, 11, 12) for day in (10, 20)]  # fmt: skip
    found = markers(sessions(*rows)).loc["A"]
    assert (found["stake_trend"], found["loss_trend"], found["time_trend"]) == (3, 30, 1)
    assert found["frequency_trend"] == pytest.approx((4 / 90) / (6 / 255))


def test_older_play_counts_less_and_a_break_changes_nothing():
    play = sessions({"start": "2025-01-01 12:00", "mean_stake": 4}, {"start": "2025-05-03 12:00", "mean_stake": 1})
    before, after = (markers(play, until, half_life_months=4) for until in ("2025-05-04", "2025-07-01"))
    assert before.loc["A", "mean_stake"] == pytest.approx(2, abs=0.01)
    pd.testing.assert_frame_equal(before, after)


def test_night_is_in_the_workspaces_time_zone():
    play = sessions({"start": "2025-03-01 15:00"})
    assert [markers(play, time_zone=zone).loc["A", "night_play"] for zone in ("UTC", "Australia/Sydney")] == [0, 1]


def test_the_window_holds_only_sessions_that_ended_in_it():
    starts = ["2024-06-01 11:00", "2024-06-01 12:00", "2025-06-01 11:50", "2025-06-01 11:55"]
    play = sessions(*({"start": start, "net_loss": 10**power} for power, start in enumerate(starts)))
    assert markers(play, "2025-06-01 12:00").loc["A", "net_loss"] == 110


SESSION = st.fixed_dictionaries(
    {
        "player_id": st.sampled_from("ABC"),
        "machine_id": st.sampled_from("MN"),
        "game_id": st.sampled_from("GHI"),
        "start": st.integers(0, 24 * 200).map(lambda hour: pd.Timestamp("2025-01-01 00:01") + pd.Timedelta(hours=hour)),
        "net_loss": st.integers(-300, 400),
        "bets": st.integers(1, 50),
        "max_stake": st.integers(1, 4),
        "top_stake_share": st.just(0.5),
    }
)


@given(st.lists(SESSION, min_size=1, max_size=40), st.lists(st.integers(0, 200), min_size=3, max_size=3))
def test_nothing_after_a_screen_enters_its_markers(rows, screened):
    frame = sessions(*rows)
    ends = pd.Series(pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(screened, "D"), list("ABC"))
    with patch("egm_core.risk.windows.PIECE_ROWS", 3):
        together = markers_at(prepare(frame), ends, settings())
    for player, end in ends.items():
        earlier = frame[frame["end"] <= end]
        own = earlier[earlier["player_id"] == player]
        assert (player in together.index) == bool(len(own))
        if len(own):
            alone = markers_at(prepare(earlier), end, settings())
            pd.testing.assert_frame_equal(together.loc[[player]], alone.loc[[player]])
            assert together.loc[player, "net_loss"] == own["net_loss"].sum()


def links(*pairs):
    return resolve_links(pd.DataFrame(pairs, columns=["card", "player"]))


def test_a_chain_of_replaced_cards_is_one_player():
    play = sessions(*({"player_id": card, "start": f"2025-03-0{day} 12:00"} for day, card in enumerate("ABCD", 1)))
    assert markers(play, links=links(("A", "B"), ("B", "C")))["sessions"].to_dict() == {"C": 3, "D": 1}


@pytest.mark.parametrize(("pairs", "message"), [(["AB", "BA"], "circle"), (["AB", "AC"], "two players")])
def test_impossible_links_are_refused(pairs, message):
    with pytest.raises(UserError, match=message):
        links(*map(tuple, pairs))


@pytest.mark.parametrize(
    ("machine", "start", "shared"), [("N", "12:20", True), ("N", "12:57", False), ("M", "12:20", False)]
)
def test_a_card_on_two_machines_at_once_is_possibly_shared(machine, start, shared):
    play = sessions(
        {"start": "2025-03-01 12:00", "duration": 3_600, "machine_id": "M"},
        {"start": "2025-03-01 12:01", "duration": 60, "machine_id": "M"},
        {"start": f"2025-03-01 {start}", "machine_id": machine},
        {"start": "2025-03-01 12:10", "machine_id": "O", "player_id": "B"},
    )
    assert markers(play)["shared"].to_dict() == {"A": shared, "B": False}


def test_a_change_reaches_back_to_the_start_of_any_play_that_was_still_going():
    play = prepare(sessions({"start": "2025-03-31 23:50"}, {"start": "2025-03-01 12:00"}))
    start, end = play.rows[["start", "end"]].max()
    assert [play.open_since(time) for time in (start - 9, end, end + 9)] == [start - 9, start, end + 9]
