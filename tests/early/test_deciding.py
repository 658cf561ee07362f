import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.early.deciding import NOT_YET, DecisionRule, choose, trade_off


def test_an_answer_waits_until_steady_and_changes_only_for_another_steady_one():
    first = np.array([0.9, 0.6, 0.8, 0.85, 0.5, 0.1, 0.9, 0.1, 0.15])
    paths = np.column_stack([first, 1 - first])[None]
    assert DecisionRule(0.8, 2).answers(paths, np.ones((1, 9), bool))[0].tolist() == [NOT_YET] * 3 + [0] * 5 + [1]
    assert DecisionRule(0.8, 2).answers(paths, np.arange(9)[None] < 3)[0].tolist() == [NOT_YET] * 9


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_curves_are_what_the_live_rule_does(seed):
    random, checks = np.random.default_rng(seed), [5, 10, 20, 40]
    paths, lengths, labels = (
        random.dirichlet([1, 0.5, 0.3], (30, 4)),
        random.integers(5, 60, 30),
        random.integers(0, 3, 30),
    )
    reached = lengths[:, None] >= checks
    for point in trade_off(paths, checks, lengths, labels)["rules"][::11]:
        right, used, decided = [], [], []
        for session, answers in enumerate(DecisionRule(point["confidence"], point["steady"]).answers(paths, reached)):
            given_at = [(answer, check) for answer, check in zip(answers, checks, strict=True) if answer != NOT_YET]
            fallback = paths[session][reached[session]][-1].argmax(), min(lengths[session], 40)
            answer, count = given_at[0] if given_at else fallback
            right.append(answer == labels[session]), used.append(count), decided.append(bool(given_at))
        assert (point["accuracy"], point["used"], point["decided"]) == pytest.approx(np.mean([right, used, decided], 1))


@pytest.mark.parametrize(("fixed", "expected"), [(0.70, 0.6), (0.75, 0.7), (0.90, 0.8)])
def test_the_chosen_rule(fixed, expected):
    points = [(0.5, 0.71, 10), (0.6, 0.74, 29), (0.7, 0.76, 35), (0.8, 0.8, 50)]
    rules = [{"confidence": c, "steady": 1, "accuracy": accuracy, "used": used} for c, accuracy, used in points]
    assert (
        choose({"fixed": [{"transactions": 40, "accuracy": fixed, "used": 40}], "rules": rules}, 40).confidence
        == expected
    )
