import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from egm_core.clustering.check_sentences import sentences
from egm_core.clustering.checks import agreement, explained, length_and_luck, on_another_day
from egm_core.clustering.feature_sets import FEATURE_SETS, choose_features
from egm_core.sessions.features import NEEDS
from egm_core.steps.clustering import cluster
from tests.support import egm


def visits(times, labels, players=40):
    """Each player plays at these times. Odd players have the other label."""
    frame = pd.DataFrame({"start": pd.to_datetime(times, utc=True), "label": labels})
    frame = pd.concat(frame.assign(player_id=f"p{n}", label=(frame["label"] + n) % 2) for n in range(players))
    return frame, frame["label"].to_numpy()


def test_kappa_is_cohens_and_its_interval_holds_though_one_players_pairs_are_alike():
    rng, player, covered = np.random.default_rng(0), np.repeat(np.arange(150), 8), []
    for _ in range(300):
        first = rng.choice(3, 150, p=[0.6, 0.3, 0.1])[player]
        second = np.where((rng.random(150) < 0.4)[player], first, rng.choice(3, len(player), p=[0.6, 0.3, 0.1]))
        found = agreement(first, second, player)
        covered.append(found["low"] <= 0.4 <= found["high"])
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first, second))
    assert (found["players"], found["pairs"]) == (150, 1200)
    assert 0.91 <= np.mean(covered) <= 0.98


def test_only_another_day_counts():
    assert on_another_day(*visits(["2025-01-06 09:00", "2025-01-06 21:00"], [0, 0])) is None
    assert on_another_day(*visits(["2025-01-06 23:30", "2025-01-07 00:30"], [0, 0])) is None
    across_midnight_in_utc = visits(["2025-01-06 18:00", "2025-01-07 03:00"], [0, 1])
    assert on_another_day(*across_midnight_in_utc)["kappa"] == -1
    assert on_another_day(*across_midnight_in_utc, "America/Los_Angeles") is None


def test_uncarded_sessions_are_not_one_player_and_a_few_players_are_no_check():
    frame, labels = visits(["2025-01-06", "2025-01-08", "2025-01-09"], [0, 0, 0])
    assert on_another_day(frame, labels)["pairs"] == 80
    assert on_another_day(frame.assign(player_id=frame["player_id"].mask(frame["player_id"] < "p3")), labels) is None


def test_the_share_explained_is_the_adjusted_r_squared_of_the_labels():
    rng = np.random.default_rng(1)
    groups = rng.integers(6, size=200)
    labels = np.where(rng.random(200) < 0.5, groups % 3, rng.integers(-1, 3, size=200))
    dummies = pd.get_dummies(labels).astype(float)
    within = ((dummies - dummies.groupby(groups).transform("mean")) ** 2).sum().sum() / (200 - 6)
    assert explained(labels, groups) == pytest.approx(1 - within / dummies.var().sum())


def test_length_luck_and_habit_are_told_apart():
    rng = np.random.default_rng(2)
    bets, stake, payback = np.ceil(rng.lognormal(4, 1, 3000)), *rng.lognormal(0, 1, (2, 3000))
    play = pd.DataFrame({"bets": bets, "wagered": bets * stake, "won": bets * stake * payback})
    assert length_and_luck(play, 1 * (bets > 50)) == pytest.approx((1, 0), abs=0.1)
    assert length_and_luck(play, 1 * (payback > np.quantile(payback, 0.8))) == pytest.approx((0, 1), abs=0.15)
    assert length_and_luck(play, 1 * (stake > 1)) == pytest.approx((0, 0), abs=0.02)
    assert length_and_luck(play.assign(won=np.nan), 1 * (stake > 1))[1] is None
    assert length_and_luck(play, np.zeros(3000)) == (None, None)


def test_the_command_finds_out_a_run_on_length_and_one_on_luck(sessionized):
    printed = egm(sessionized, "cluster", "--features", "bets", "--algorithm", "kmeans", "--k", 3, "--resamples", 0)
    assert printed["checks"]["length"] > 0.8
    assert "mostly sort by how much was played" in sentences(printed["checks"])[1]
    cluster(sessionized, features="net_value", algorithm="kmeans", k=3, resamples=0)
    assert "Luck is no habit" in sentences(egm(sessionized, "cluster", "check"))[2]
    assert egm(sessionized, "cluster", "check", printed["run"]).items() >= printed["checks"].items()


def test_sessions_saved_without_the_rates_are_clustered_as_they_always_were():
    original = list(FEATURE_SETS["original"].features)
    assert choose_features(None, NEEDS, original) == (original, {})
    assert "won" not in choose_features(None, NEEDS)[0]
