import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.early.split import OUT_OF_TIME, TEST, TRAINING, VALIDATION, WOULD_LEAK, split
from egm_core.errors import UserError

SIDES = (TRAINING, VALIDATION, TEST)


def floor(seed, machines, players, size=400):
    random = np.random.default_rng(seed)
    start = pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(random.uniform(0, 28, size), unit="D")
    sessions = pd.DataFrame({"session_id": np.arange(size) + 1, "start": start, "end": start + pd.Timedelta(hours=5)})
    sessions["machine_id"] = random.integers(0, machines, size).astype(str) if machines else None
    player = pd.Series(random.integers(0, players, size).astype(str))
    sessions["player_id"] = player.where(random.random(size) < 0.5) if machines else player
    cards = sessions[["session_id", "player_id"]].dropna()
    second_cards = cards.head(20).assign(player_id=random.integers(0, players, 20).astype(str))
    return sessions, pd.concat([cards, second_cards]) if machines else cards


@given(st.integers(0, 999), st.integers(0, 30), st.integers(1, 200), st.sampled_from([None, 1, 2]))
def test_no_machine_and_no_card_is_on_two_sides(seed, machines, players, weeks):
    sessions, cards = floor(seed, machines, players)
    sessions["side"] = split(sessions, cards, seed, weeks)
    used = sessions[sessions["side"] >= 0]
    assert (used.groupby("machine_id")["side"].nunique() == 1).all()
    assert (cards.merge(used[["session_id", "side"]]).groupby("player_id")["side"].nunique() == 1).all()
    assert set(sessions["session_id"][sessions["side"] == WOULD_LEAK]) <= set(cards["session_id"])


def test_players_who_link_every_machine_leave_regulars_on_every_side():
    sessions, cards = floor(0, machines=20, players=60, size=4000)
    sides = split(sessions, cards, 0)
    carded = [sessions["player_id"][sides == side].notna().mean() for side in SIDES]
    assert min(carded) > 0.15
    assert [sessions["machine_id"][sides == side].nunique() for side in SIDES] == [12, 3, 5]


def test_a_log_of_players_loses_no_session():
    sides = split(*floor(0, machines=0, players=100), 0)
    assert set(sides) == set(SIDES)


def test_the_latest_weeks_are_tested_and_never_trained_on():
    sessions, cards = floor(1, machines=20, players=500)
    sides = split(sessions, cards, 0, latest_weeks=1)
    cut = sessions["start"].max() - pd.Timedelta(weeks=1)
    assert sessions["end"][np.isin(sides, (TRAINING, VALIDATION))].max() < cut <= sessions["start"][sides == TEST].min()
    assert (sides == OUT_OF_TIME).any()
    with pytest.raises(UserError, match="latest 35 days"):
        split(sessions, cards, 0, latest_weeks=5)
