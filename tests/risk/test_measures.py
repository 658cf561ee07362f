import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from egm_core.risk.evaluation import Evaluation
from egm_core.risk.measures import Matrix, auc, positive_weight, share, threshold_for, trade_off
from egm_core.risk.report import compare


def percentages(matrix, digits=1):
    return {name: round(100 * estimate.value, digits) for name, estimate in matrix.measures().items()}


def test_table_1_of_the_paper():
    assert percentages(Matrix(60, 40, 20, 880)) == {
        "sensitivity": 60,
        "specificity": 97.8,
        "confidence": 75,
        "false_among_flagged": 25,
        "missed_among_unflagged": 4.3,
        "accuracy": 94,
    }


def test_table_4_comes_from_table_3_at_a_prevalence_of_40_percent():
    positive, flagged = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [70, 3, 8, 19], axis=1)
    raw = percentages(Matrix.of(positive, flagged), 0)
    assert (raw["sensitivity"], raw["confidence"], raw["accuracy"]) == (96, 90, 89)
    weighted = Matrix.of(positive, flagged, positive_weight(positive, 0.4))
    assert weighted.cells().round().tolist() == [[38, 2], [18, 42]]
    found = percentages(weighted)
    # The paper's 80% adds cells that it has already rounded.
    assert (round(found["sensitivity"]), round(found["confidence"]), found["accuracy"]) == (96, 68, 80.6)
    assert percentages(Matrix(38, 2, 18, 42), 0)["accuracy"] == 80


def test_flagging_nobody_has_no_confidence_level():
    found = percentages(Matrix(0, 100, 0, 900))
    assert np.isnan(found["confidence"])
    assert (found["accuracy"], found["specificity"], found["missed_among_unflagged"]) == (90, 100, 10)


@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals_are_wilsons(hits, others):
    expected = binomtest(hits, hits + others).proportion_ci(method="wilson")
    assert share(hits, others)[1:] == pytest.approx(tuple(expected), abs=1e-6)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=60))
def test_auc_equals_scikit_learns_with_ties(pairs):
    positive, score = zip(*pairs, (True, 1), (True, 4), (False, 2), (False, 3), strict=True)
    found = auc(positive, score)
    assert found.value == pytest.approx(roc_auc_score(positive, score))
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_intervals_cover_the_truth_in_a_self_selected_sample():
    rng, covered = np.random.default_rng(0), []
    # Scores one standard deviation apart, flagged from 1, where one in ten is positive.
    truth = {"auc": 0.7602, "confidence": 0.05 / (0.05 + 0.9 * 0.1587), "accuracy": 0.05 + 0.9 * 0.8413}
    for _ in range(300):
        positive = rng.random(300) < 0.6
        score = rng.normal(size=300) + positive
        found = Matrix.of(positive, score >= 1, positive_weight(positive, 0.1)).measures()
        found["auc"] = auc(positive, score)
        covered.append([found[name].low <= value <= found[name].high for name, value in truth.items()])
    assert np.mean(covered, axis=0).min() > 0.92


def test_more_confidence_costs_sensitivity_until_it_cannot_be_reached():
    rng = np.random.default_rng(0)
    positive = rng.random(2_000) < 0.15
    score = rng.normal(size=2_000) + positive
    curve = trade_off(positive, score)
    low, high = (Matrix.of(positive, score >= threshold_for(curve, level)).measures() for level in (0.3, 0.5))
    assert low["confidence"].value >= 0.3
    assert high["confidence"].value >= 0.5
    assert high["sensitivity"].value < low["sensitivity"].value
    assert threshold_for(curve, 0.99) == np.inf


def both_parts(**columns):
    rows = pd.DataFrame(columns).assign(used=True, fitted=columns["score"])
    return pd.concat([rows.assign(holdout=True), rows.assign(holdout=False)], ignore_index=True)


def test_bands_have_the_columns_of_table_2():
    counts = [54, 6, 170, 170, 60, 540]
    sample = both_parts(
        positive=np.repeat([True, False] * 3, counts), score=np.repeat([0.5, 0.5, 0.49, 0.1, 0, 0.099], counts)
    )
    evaluation = Evaluation(sample, None, 0.8)
    bands = evaluation.bands(evaluation.holdout)
    assert [(band.of_players, band.positive.value) for band in bands] == [(0.06, 0.9), (0.34, 0.5), (0.6, 0.1)]
    assert [round(band.of_positives, 1) for band in bands] == [0.2, 0.6, 0.2]


def test_top_spenders_find_nobody_in_the_lower_segments():
    positive = np.arange(400) % 10 == 0
    sample = both_parts(positive=positive, score=np.where(positive, 0.9, 0.1), spend=np.arange(400.0))
    segments = Evaluation(sample, None, 0.8).segments()
    assert [segment.model["sensitivity"].value for segment in segments] == [1, 1, 1, 1, 1]
    assert [segment.top_spenders["sensitivity"].value for segment in segments] == [0, 0, 0, 0.4, 0.1]


def test_comparison_sees_a_shift_and_a_marker_gone_missing_but_not_chance():
    rng = np.random.default_rng(0)
    before, after = (
        pd.DataFrame(rng.normal(size=(size, 3)), columns=["same", "shifted", "gone"]) for size in (300, 900)
    )
    after["shifted"] += 0.8
    after.loc[:300, "gone"] = np.nan
    assert {row["marker"] for row in compare(before, after) if row["differs"]} == {"shifted", "gone"}
