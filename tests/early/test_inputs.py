from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.early.models import MODELS
from egm_core.early.prefixes import FIRST_GAME, NO_GAME, PADDING, UNSEEN_GAME, Layout, known_games, pad
from egm_core.early.series import SERIES, series_of
from egm_core.early.tabular import feature_table
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT
from egm_core.sessions.rule import SessionRule

LAYOUT = Layout(["cash", "credit", "bonus", "games", "wins"], asdict(SessionRule.for_log(True)), ["G03", "G01"])


def session(*rows):
    frame = pd.DataFrame(rows, columns=["timestamp", "event", "amount", "win", "credit", "game_id"])
    return frame.assign(
        session_id=1, position=frame.index, timestamp=pd.to_datetime(frame["timestamp"], unit="s", utc=True)
    )


@settings(max_examples=12)
@given(count=st.integers(5, 45), seed=st.integers(0, 99), more=st.integers(0, 15))
def test_rows_after_the_count_change_no_input(sample_rows, count, seed, more):
    random = np.random.default_rng(seed)
    changed = sample_rows[sample_rows["position"] < count + more].copy()  # with `more` of 0, the later rows are gone
    later = changed["position"] >= count
    for name, high in (("amount", 9_999), ("win", 9_999), ("credit", 99_999), ("event", 4)):
        changed.loc[later, name] = random.integers(0, high, later.sum()).astype(changed[name].dtype)
    changed.loc[later, "timestamp"] += pd.Timedelta(hours=3)
    changed.loc[later, "game_id"] = "another"

    pd.testing.assert_frame_equal(feature_table(changed, count, LAYOUT), feature_table(sample_rows, count, LAYOUT))
    from_longer = feature_table(changed, count, LAYOUT, pad(changed, count + 30, LAYOUT.games))
    pd.testing.assert_frame_equal(from_longer, feature_table(sample_rows, count, LAYOUT))
    before, after = (pad(rows, 60, LAYOUT.games) for rows in (sample_rows, changed))
    assert np.array_equal(before["rows"]["game"][:, :count], after["rows"]["game"][:, :count])
    first, second = (series_of(records, SERIES, LAYOUT.traits) for records in (before, after))
    for name in SERIES:
        assert np.array_equal(np.array(first[name])[..., :count], np.array(second[name])[..., :count]), name


def test_a_worked_session():
    rows = session(
        (0, CASH_IN, 2000, 0, 2000, None),
        (5, BET, 100, 0, 1900, "G01"),
        (8, BONUS, 50, 250, 2100, "new"),
        (20, BET, 300, 0, 1800, "G01"),
        (22, CASH_OUT, 1800, 0, 0, None),
    )
    (record,) = pad(rows, 6, LAYOUT.games)
    assert record["length"] == 5
    assert record["rows"]["gap"].tolist() == [0, 5, 3, 12, 2, 0]
    assert record["rows"]["event"][-1] == PADDING
    assert record["rows"]["game"].tolist() == [NO_GAME, FIRST_GAME + 1, UNSEEN_GAME, FIRST_GAME + 1, NO_GAME, NO_GAME]
    assert record["rows"]["new_game"].tolist() == [False, True, True, False, False, False]
    assert record["rows"]["other_game"].tolist() == [False, False, True, True, False, False]
    table = feature_table(rows, 25, LAYOUT).iloc[0]
    assert table[["transactions", "mean_stake", "cash_out", "Latest stake, $"]].tolist() == [5, 2, 18, 3]
    assert table["Highest credit in transactions 1–20, $"] == 21
    assert table["Mean stake in transactions 21–25, $"] == 0
    assert table["Share of plays on G01"] == pytest.approx(2 / 3)


def test_windows_hold_twenty_transactions_each():
    rows = session(*[(n, BET, 100 * (n + 1), 0, 5000 - n, "G01") for n in range(50)])
    table = feature_table(rows, 40, LAYOUT).iloc[0]
    assert table[["Mean stake in transactions 1–20, $", "Mean stake in transactions 21–40, $"]].tolist() == [10.5, 30.5]
    assert table["Highest credit in transactions 21–40, $"] == pytest.approx(49.8)


def test_the_changes_of_a_worked_session():
    rows = session(
        (0, CASH_IN, 2000, 0, 2000, None),
        (5, BET, 100, 0, 1900, "G01"),
        (9, BET, 100, 0, 1800, "G01"),
        (12, BONUS, 50, 250, 2000, "G03"),
        (20, BET, 200, 0, 1800, "G03"),
    )
    channels = np.array(series_of(pad(rows, 5, LAYOUT.games), ["Changes"], LAYOUT.traits)["Changes"])[:, 0]
    change, changed, changes, stake, note, bonus_rounds, losses, other_game, covered = channels
    assert np.exp(change) == pytest.approx([1, 1, 1, 1, 2])
    assert (changed.tolist(), other_game.tolist()) == ([0, 0, 0, 0, 1], [0, 0, 0, 1, 0])
    expected = [[0, 0, 0, 0, 1], [0, 10, 10, 10, 20], [20] * 5, [0, 0, 0, 1, 1], [0, 0, 1, 2, 0], [0, 19, 18, 20, 9]]
    assert np.expm1([changes, stake, note, bonus_rounds, losses, covered]) == pytest.approx(np.array(expected), 1e-5)


def test_what_a_log_lacks_is_no_input(sample_rows):
    bare = Layout([], asdict(SessionRule.for_log(False)), [])
    table = feature_table(sample_rows, 20, bare)
    assert table.notna().all().all()
    assert not [name for name in table if "credit" in name.lower() or "won" in name.lower()]
    assert set(series_of(pad(sample_rows, 20, []), MODELS["mclstm"].series, [])) == {"Stake", "Time between rows"}


def test_rare_games_count_as_unseen():
    assert known_games(pd.Series(["b"] * 5 + ["a"] * 5 + ["c"] * 9 + ["rare"] + [None] * 20)) == ["c", "a", "b"]


def test_the_thesis_network_has_three_channels_beside_the_game(sample_rows):
    series = series_of(pad(sample_rows, 20, []), MODELS["mclstm"].series, LAYOUT.traits)
    assert {name: len(channels) for name, channels in series.items()} == {
        "Stake": 1,
        "Time between rows": 1,
        "Credit": 1,
    }
