import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support

from egm_core.early.calibration import best_tilt, calibrate, calibration_error, expected_tilt, probabilities
from egm_core.early.metrics import Resampler, confusion, macro_f1, persona_scores


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40))
def test_scores_equal_scikit_learns(pairs):
    truth, answers = np.array(pairs).T
    matrix = confusion(truth, answers, 5)
    assert macro_f1(matrix) == pytest.approx(f1_score(truth, answers, labels=np.unique(truth), average="macro"))
    precision, recall, *_ = precision_recall_fscore_support(truth, answers, labels=range(5), zero_division=np.nan)
    assert (
        pytest.approx(np.array([precision, recall]), nan_ok=True)
        == persona_scores(matrix)[["precision", "recall"]].to_numpy().T
    )


@pytest.mark.parametrize("alike", ["machine_id", "player_id"])
def test_intervals_cover_the_truth_when_a_machines_or_a_players_sessions_are_alike(alike):
    random, everyone, covered = np.random.default_rng(0), np.ones(400, bool), 0
    for seed in range(60):
        sessions = pd.DataFrame({"machine_id": np.arange(400) % 8, "player_id": random.integers(0, 25, 400)})
        if alike == "machine_id":
            sessions["player_id"] = None
        skill = random.uniform(0.4, 1, 25)[sessions[alike].to_numpy(int)]  # 0.7 on average, and so is macro F1
        truth = random.integers(0, 2, 400)
        answers = np.where(random.random(400) < skill, truth, 1 - truth)
        resampler = Resampler(sessions, seed)
        margin = resampler.margin(resampler.macro_f1(truth, answers, 2, everyone), everyone)
        covered += abs(macro_f1(confusion(truth, answers, 2)) - 0.7) <= margin
        assert margin < 0.3
    assert covered >= 54


def test_each_resample_has_scikit_learns_weighted_macro_f1_of_the_personae_that_occur():
    random = np.random.default_rng(0)
    truth, answers, among = random.choice([0, 2, 3], 200), random.integers(0, 5, 200), random.random(200) < 0.6
    resampler = Resampler(pd.DataFrame({"machine_id": np.arange(200) % 8, "player_id": None}), 0)
    expected = [
        f1_score(truth[among], answers[among], labels=[0, 2, 3], average="macro", sample_weight=weights[among])
        for weights in resampler.weights[:5]
    ]
    assert resampler.macro_f1(truth, answers, 5, among)[:5] == pytest.approx(expected, rel=1e-5)


def test_calibration_undoes_overconfidence_and_a_wrong_prior():
    random = np.random.default_rng(0)
    honest = random.normal(0, 1.5, (20_000, 3))
    labels = (honest + random.gumbel(size=honest.shape)).argmax(1)
    boastful, unchanged = 4 * honest + [3, 0, -2], np.array([1.0, 0, 0, 0])
    found = probabilities(boastful, calibrate(boastful, labels))
    assert found == pytest.approx(probabilities(honest, unchanged), abs=0.03)
    assert (
        calibration_error(found, labels) < 0.02 < 0.15 < calibration_error(probabilities(boastful, unchanged), labels)
    )


def test_the_tilt_finds_a_rare_persona_that_is_never_the_likeliest():
    found = np.array([[0.99, 0.01]] * 90 + [[0.6, 0.4]] * 10)
    tilt, _ = best_tilt(found, np.array([0] * 96 + [1] * 4))
    assert tilt.answers(found).tolist() == [0] * 90 + [1] * 10


def test_probabilities_that_mislead_get_no_tilt():
    found = np.array([[0.6, 0.4]] * 45 + [[0.9, 0.1]] * 50 + [[0.4, 0.6]] * 5)
    labels = np.array([0] * 95 + [1] * 5)
    assert expected_tilt(found).answers(found).sum() == 50
    assert best_tilt(found, labels)[0].answers(found).tolist() == labels.tolist()


def test_the_tilt_matches_a_search_of_thresholds_that_sees_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal([0, -4], 1.2, (50_000, 2))
    labels, found = (scores + random.gumbel(size=scores.shape)).argmax(1), probabilities(scores, np.array([1, 0, 0]))
    searched = max(macro_f1(confusion(labels, found[:, 1] > cut, 2)) for cut in np.linspace(0.02, 0.6, 59))
    assert macro_f1(confusion(labels, expected_tilt(found).answers(found), 2)) == pytest.approx(searched, abs=0.004)
    assert searched > macro_f1(confusion(labels, found.argmax(1), 2)) + 0.03


def test_luck_with_a_persona_of_one_session_decides_no_choice():
    lucky, better = np.array([[85, 15, 0], [15, 85, 0], [0, 0, 1]]), np.array([[95, 5, 0], [5, 95, 0], [1, 0, 0]])
    assert macro_f1(lucky) > macro_f1(better)
    assert macro_f1(lucky, damping=20) < macro_f1(better, damping=20)
