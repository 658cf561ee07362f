import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from egm_core.personae.cluster_figures import KEPT, ClusterFigures
from egm_core.personae.examples import extreme_sessions, typical_sessions
from egm_core.personae.profiles import profile
from egm_core.personae.rules import Condition, find_rule
from egm_core.personae.sentences import PHRASES, sentence
from egm_core.personae.significance import anova, group_moments, tukey
from egm_core.personae.suggestions import STYLES, suggest
from egm_core.sessions.features import FEATURES
from egm_core.simulation.truth import read_truth, true_styles
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.simulate import simulate


def digest_of(clusters, **features):
    frame = pd.DataFrame(features).assign(session_id=lambda frame: frame.index + 1)
    return ClusterFigures.of(frame, np.asarray(clusters), list(features))


def profiles_of(clusters, **features):
    return profile(digest_of(clusters, **features), {number: number for number in clusters})


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-5, 5)), min_size=1, max_size=60))
def test_a_merged_profile_equals_medians_and_mann_whitney(rows):
    clusters, values = np.array([(0, 1), (2, 0), *rows]).T
    groups = {0: 0, 1: 0, 2: 2, 3: 3}
    own, others = values[clusters <= 1], values[clusters > 1]
    found = profile(digest_of(clusters, bets=values), groups)
    row = found.table.loc[(0, "bets")]
    assert (row["median"], row["others"], row["everyone"]) == tuple(map(np.median, (own, others, values)))
    assert row["chance"] == pytest.approx(stats.mannwhitneyu(own, others).statistic / len(own) / len(others))
    second = values[clusters == 2]
    expected = stats.mannwhitneyu(own, second).statistic / len(own) / len(second)
    assert found.pairs.loc[(0, "bets"), 2] == pytest.approx(expected)


def test_large_clusters_are_thinned_without_moving_the_median_or_losing_a_rare_cluster():
    random = np.random.default_rng(0)
    clusters = np.repeat([0, 1, 2], [60_000, 20_000, 12])
    values = random.lognormal(clusters, 1)
    digest = digest_of(clusters, duration=values)
    assert len(digest.ranks) == 2 * KEPT + 12
    table = profile(digest, {0: 0, 1: 0, 2: 2}).table
    assert (values[clusters < 2] < table.at[(0, "duration"), "median"]).mean() == pytest.approx(0.5, abs=1 / KEPT)
    assert table.at[(2, "duration"), "median"] == np.median(values[clusters == 2])


def test_the_sentence_gives_real_units_and_one_feature_of_a_theme():
    found = profiles_of(
        [0] * 3 + [1] * 3,
        duration=[2400, 2520, 2700, 600, 720, 800], bets=[300, 310, 320, 80, 90, 95],
        mean_stake=[0.4, 0.5, 0.6, 2, 2.5, 3], games=[1, 2, 3, 1, 2, 3],
    )  # fmt: skip
    assert sentence(found.of(0)) == (
        "These players play for longer (typically 42 min, against 12 min for the rest) "
        "and stake less on each bet ($0.50 against $2.50)."
    )


def test_nothing_is_claimed_where_nothing_differs():
    alike = profiles_of([0, 0, 1, 1], duration=[1, 2, 1, 2]).of(0)
    assert (sentence(alike), suggest(alike)) == ("These sessions are much like the rest.", None)
    assert "no other sessions" in sentence(profiles_of([0, 0], duration=[1, 2]).of(0))


def test_a_single_bet_is_not_called_slow():
    found = profiles_of([0, 0, 1, 1], bets=[1, 1, 8, 9], bets_per_minute=[0, 0, 4, 5])
    assert sentence(found.of(0)) == "These players make fewer bets (typically 1, against 8.5 for the rest)."


def test_phrases_and_styles_name_real_features():
    assert {*PHRASES, *(mark.feature for *_, marks in STYLES for mark in marks)} <= set(FEATURES)


def test_a_style_is_not_suggested_on_a_log_that_cannot_show_it():
    shared = {"mean_stake": [5, 6, 1, 2], "stake_risk": [0.2, 0.3, 0.1, 0.1], "bets": [200, 210, 100, 110]}
    bonus = {"bonus_games": [9, 8, 0, 1], "mean_bonus_stake": [5, 5, 0, 1], "cash_ins": [3, 3, 1, 1]}
    assert suggest(profiles_of([0, 0, 1, 1], **shared, **bonus).of(0)).name == "Risk Seekers"
    assert suggest(profiles_of([0, 0, 1, 1], **shared).of(0)).name == "Higher-stake, bold play"
    assert suggest(profiles_of([0, 0, 1, 1], **shared, **bonus).of(0), ["risk  seekers"]).name != "Risk Seekers"


def names_of(clusters, **features):
    found, names = profiles_of(clusters, **features), []
    for own in (groups := sorted(set(clusters))):
        names.append(suggest(found.of(own), names, [found.of(other) for other in groups if other != own]).name)
    return names


def test_thirteen_seconds_are_not_long_and_alike_personae_are_told_apart_by_figures():
    bets, seconds = np.repeat([1, 2, 3], [60, 20, 10]), np.repeat([0, 13, 24], [60, 20, 10])
    pace = np.repeat([0, 9.2, 7.5], [60, 20, 10])
    names = names_of(bets, bets=bets, duration=seconds, wagered=bets, bets_per_minute=pace)
    assert names == ["Single-bet play", "Play of about 2 bets", "Play of about 3 bets"]


def test_a_name_that_would_fit_another_persona_too_is_made_longer():
    minutes, pace = np.repeat([40, 90, 2], [2, 2, 8]), np.repeat([20, 20, 8], [2, 2, 8])
    names = names_of(np.repeat([0, 1, 2], [2, 2, 8]), duration=60 * minutes, bets_per_minute=pace)
    assert names == ["Fast, long play (about 40 min)", "Long, fast play (about 1.5 h)", "Short play"]


@pytest.mark.parametrize("unit", [1, 150, 1e-4])
def test_names_are_the_same_in_any_currency(unit):
    assert names_of([0, 0, 1, 1], mean_stake=unit * np.array([1, 1, 4, 4])) == ["Lower-stake play", "Higher-stake play"]


def test_the_simulated_styles_are_given_their_own_names(workspace, tmp_path):
    simulated = simulate(tmp_path / "log.parquet", machines=40, days=14, seed=5)
    ingest(workspace, simulated.logs)
    sessions = load_sessions(sessionize(workspace))
    clusters, styles = pd.factorize(true_styles(sessions, read_truth(simulated.truth)))
    found = profile(ClusterFigures.of(sessions, clusters, list(FEATURES)), {number: number for number in clusters})
    assert len(styles) >= 6
    assert [suggest(found.of(number)).name for number in range(len(styles))] == list(styles)


def test_a_planted_rule_is_recovered_and_reads_as_it_works():
    random = np.random.default_rng(0)
    features = {"mean_stake": random.uniform(0, 4, 6000), "duration": random.uniform(0, 2000, 6000)}
    member = (features["mean_stake"] > 2) & (features["duration"] <= 600)
    sample = pd.DataFrame(features | {"bets": random.integers(1, 99, 6000), "weight": 1.0})
    rule = find_rule(sample, member, ["duration", "mean_stake", "bets"])
    assert str(rule) == "Duration at most 10 min and mean stake above $2"
    assert (rule.accuracy, rule.precision, rule.recall, rule.held_out) == (1, 1, 1, True)
    assert str(Condition("stake_risk", True, 0.066)) == "share of credit staked above 6.6%"
    assert str(Condition("net_loss", False, -1.5)) == "net loss at most −$1.50"


def test_a_rule_is_scored_as_on_all_sessions_though_clusters_are_sampled_unevenly():
    random = np.random.default_rng(1)
    clusters = np.repeat([0, 1], [90_000, 10_000])
    frame = pd.DataFrame({"duration": random.normal(100 + 20 * clusters, 10)})
    digest = digest_of(clusters, duration=frame["duration"])
    rule = find_rule(digest.sample, (digest.sample["cluster"] == 1).to_numpy(), ["duration"])
    met = np.all([condition.holds(frame) for condition in rule.conditions], axis=0)
    assert rule.accuracy == pytest.approx((met == clusters).mean(), abs=0.015)
    assert rule.precision == pytest.approx(clusters[met].mean(), abs=0.07)


def test_typical_is_the_middle_and_extreme_is_the_true_end_even_outside_the_sample():
    small = digest_of([0] * 5 + [1], duration=[1, 50, 3, 2, 4, 9])
    assert typical_sessions(small, [0], ["duration"])[0] == 3
    clusters = np.repeat([0, 1, 2], 20_000)
    values = np.random.default_rng(0).normal(100 * (clusters < 2), 5)
    digest = digest_of(clusters, duration=values)
    found = extreme_sessions(digest, [0, 1], profile(digest, {0: 0, 1: 0, 2: 2}).of(0))
    assert list(found.values()) == [values.argmax() + 1]


def test_anova_and_tukey_are_not_set_off_by_regulars():
    random, person = np.random.default_rng(0), np.repeat(np.arange(40), 25)
    trials = {f"trial {n}": random.normal(size=40)[person] + random.normal(size=1000) for n in range(200)}
    trials["real"] = trials["trial 0"] + 2 * (person % 2)
    digest, groups = digest_of(person % 2, **trials), {0: 0, 1: 1}
    moments = group_moments(digest, groups, person[digest.sample["session_id"] - 1])
    alone, allowed = (anova(one).set_index("feature")["p"] for one in (group_moments(digest, groups), moments))
    assert (alone < 0.05).mean() > 0.4
    assert 0.01 < (allowed.drop("real") < 0.05).mean() < 0.09 and allowed["real"] < 0.001
    means = pd.Series(trials["trial 1"]).groupby(person).mean()  # with as many sessions each, people are the units
    assert tukey(moments, "trial 1")["p"][0] == pytest.approx(stats.ttest_ind(means[::2], means[1::2]).pvalue, rel=0.05)


def test_anova_is_not_set_off_where_a_few_regulars_have_much_of_the_play():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(60), np.ceil(random.lognormal(1.5, 1.3, 60)).astype(int))
    trials = {f"trial {n}": random.normal(size=60)[person] + random.normal(size=len(person)) for n in range(200)}
    trials["real"] = trials["trial 0"] + 2 * (person % 4)
    digest = digest_of(person % 4, **trials)
    moments = group_moments(digest, {n: n for n in range(4)}, person[digest.sample["session_id"] - 1])
    p = anova(moments).set_index("feature")["p"]
    assert 0 < (p.drop("real") < 0.05).mean() <= 0.06 and p["real"] < 0.01


def test_anova_and_tukey_equal_scipy_after_a_merge():
    random = np.random.default_rng(2)
    clusters = np.repeat([0, 1, 2, 3, 4], [30, 12, 25, 40, 9])
    values = random.normal(np.array([0, 0.5, 0.2, 1, 50])[clusters], 1)
    samples = values[clusters <= 1], values[clusters == 2], values[clusters == 3]
    moments = group_moments(digest_of(clusters, bets=values, games=np.full(116, 0.1)), {0: 0, 1: 0, 2: 2, 3: 3})
    (row,) = anova(moments).itertuples()
    assert (row.f, row.p) == pytest.approx(tuple(stats.f_oneway(*samples)))
    pairs, expected, upper = tukey(moments, "bets"), stats.tukey_hsd(*samples), np.triu_indices(3, 1)
    assert pairs["p"].tolist() == pytest.approx(expected.pvalue[upper])
    assert pairs["low"].tolist() == pytest.approx(expected.confidence_interval().low[upper])
