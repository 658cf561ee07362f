"""Agreement, the queue and the learner, on frames and arrays."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.clustering.rules import ClusterRule
from egm_core.labelling.agreement import agreement
from egm_core.labelling.book import LabelBook, Vote, verdicts
from egm_core.labelling.evaluation import evaluate
from egm_core.labelling.learner import learn
from egm_core.labelling.queue import Pool, at_random

SIZES = pd.DataFrame({"transactions": 100, "weak": False}, range(1, 2_001))


def votes(*triples):
    return {"votes": [Vote(*triple, 100, True) for triple in triples]}


def table(*deeds, sizes=SIZES):
    return LabelBook.of(enumerate(deeds, 1)).table(sizes)


def test_alpha_of_krippendorffs_example_with_missing_values():
    rows = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    said = [(unit, who, value) for who, row in rows.items() for unit, value in enumerate(row, 1) if value != "."]
    found = agreement(table(votes(*said)))
    assert (round(found.alpha, 3), found.sessions, found.labellers) == (0.743, 11, 4)
    assert found.low < found.alpha < found.high
    assert found.disagreements.set_index("session_id")["how"].to_dict() == {2: "majority", 6: "tied", 8: "majority"}


@given(st.dictionaries(st.tuples(st.integers(1, 5), st.sampled_from("abc")), st.sampled_from(["x", "y", "Unsure"])))
def test_alpha_matches_a_count_of_pairs(said):
    units = [[v for (at, _), v in said.items() if at == unit and v != "Unsure"] for unit in range(1, 6)]
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]
    seen = sum((a != b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    expected = sum(a != b for a, b in permutations(values, 2)) / max(len(values) - 1, 1)
    alpha = agreement(table(votes(*((*key, label) for key, label in said.items())))).alpha
    assert alpha == (pytest.approx(1 - seen / expected) if expected else None)


def test_what_each_session_counts_as():
    said = votes(
        (1, "a", "Slow play"), (1, "b", "slow  PLAY"), (2, "a", "Slow play"), (2, "b", "Fast"), (3, "a", "unsure"),
        (4, "a", "Fast"), (4, "b", "unsure"), (5, "a", "Fast"), (5, "A", "Slow play"), (6, "a", "Fast"),
    )  # fmt: skip
    found = verdicts(table(said, {"settled": votes((6, "c", "Slow play"))["votes"]}))
    assert found["label"].fillna("").tolist() == ["Slow play", "", "", "Fast", "Slow play", "Slow play"]
    assert found["how"].tolist() == ["agreed", "tied", "unsure", "agreed", "agreed", "settled"]


def test_renaming_merges_and_undoing_parts_again():
    deeds = [votes((1, "a", "Fats"), (2, "a", "Fast")), {"renamed": ("fats", "FAST")}, votes((3, "a", "fast"))]
    assert table(*deeds)["label"].tolist() == ["Fast"] * 3
    assert table(*deeds, {"undoes": 2})["label"].tolist() == ["Fats", "Fast", "Fast"]
    assert table(*deeds, {"renamed": ("Fast", "fast")})["label"].tolist() == ["fast"] * 3


def test_a_label_is_set_aside_while_its_session_is_another():
    now = pd.DataFrame({"transactions": [110, 200, 100], "weak": [False, False, True]}, [1, 2, 3])
    found = table(votes(*((session, "a", "x") for session in (1, 2, 3, 4))), sizes=now)
    assert found["standing"].tolist() == ["current", "changed", "weak", "gone"]
    assert verdicts(found).index.tolist() == [1]


@pytest.fixture(scope="module")
def pool():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(2_000, 3)), SIZES.index, list("xyz"))
    return Pool.of(features, pd.Series(np.digitize(features["y"], [0, 2.7]), SIZES.index))


def test_the_queue_covers_clusters_and_then_asks_at_the_border(pool):
    first = pool.picks(table(), None, 60)
    assert sorted(pool.clusters[[pick.session_id for pick in first[:3]]]) == [0, 1, 2]  # the last has 0.4%
    side = (pool.features["x"] > 0).map(str)
    later = pool.picks(table(votes(*((p.session_id, "a", side[p.session_id]) for p in first))), None, 60)
    assert len({pick.session_id for pick in first + later}) == 120
    doubt, random = ([p.session_id for p in later if p.reason == reason] for reason in ("doubt", "random"))
    assert len(random) == 20
    assert pool.features["x"][doubt].abs().mean() < 0.25 < pool.features["x"][random].abs().mean()
    drawn = [session for pick in first + later for session in pick.drawn]
    assert set(drawn) == set(at_random(SIZES.index.to_numpy(), drawn))  # nothing is skipped on the way


def test_a_second_labeller_has_only_random_sessions_in_common(pool):
    first = pool.picks(table(), "a", 90)
    said = table(votes(*((pick.session_id, "a", "x") for pick in first)))
    second = [pick for pick in pool.picks(said, "b", 60) if pick.session_id in said["session_id"].to_numpy()]
    assert len(second) >= 5
    assert {pick.reason for pick in second} == {"random"}
    everything = pool.picks(said, "A", 5_000)
    assert len({pick.session_id for pick in everything}) == len(everything) == 2_000 - 90


@pytest.mark.parametrize("classes", [2, 3])
def test_the_rule_finds_the_one_feature_that_matters_and_is_plain_numbers(classes):
    points = np.random.default_rng(0).normal(size=(1_200, 20))
    labels = 7 * np.digitize(points[:, 5], [-0.5, 0.5][: classes - 1])
    rule = ClusterRule.of(learn(points[:200], labels[:200]))
    again = ClusterRule.from_json(json.loads(json.dumps(rule.to_json())))
    assert (again.assign(points) == rule.assign(points)).all()
    assert (again.assign(points[200:]) == labels[200:]).mean() > 0.9


def test_labels_that_mean_nothing_score_no_better_than_chance():
    random = np.random.default_rng(0)
    found = evaluate(random.normal(size=(120, 30)), random.integers(2, size=120), np.arange(120) < 80, ["a", "b"])
    assert found["tested"] == sum(score["tested"] for score in found["scores"]) == 80
    assert found["accuracy"]["low"] < 0.5 < found["accuracy"]["high"]
    assert found["gain"]["low"] < 0
