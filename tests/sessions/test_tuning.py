from datetime import date

import numpy as np
import pandas as pd
import pytest

from egm_core.sessions import distributions, gaps
from egm_core.sessions.checking import Visits
from egm_core.sessions.tuning import CREDIT_CHOICES, IDLE_CHOICES
from egm_core.steps import tuning
from egm_core.steps.export import sessions_table
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from tests.sessions.logs import ingest, write_log
from tests.sessions.test_rule import WORKED
from tests.support import SAMPLE_LOG, egm


@pytest.mark.parametrize("shard", [tuning.SHARD_STRETCHES, 20], ids=["one shard", "many, some empty"])
def test_a_preview_saves_nothing_and_equals_what_saving_gives(sessionized, monkeypatch, shard):
    monkeypatch.setattr(tuning, "SHARD_STRETCHES", shard)
    settings = {"idle_seconds": 45, "min_credit": 3, "handover": False}
    preview = tuning.preview(sessionized, **settings)
    assert len(sessionized.results(kinds.SESSIONS)) == 1
    saved = sessionize(sessionized, **settings).summary
    assert preview == {name: saved[name] for name in preview}
    grid = tuning.survey(sessionized, handover=False).grid.set_index(["idle_seconds", "min_credit"])
    assert grid.loc[(45, 3), ["sessions", "kept"]].tolist() == [saved["sessions"], saved["kept"]]
    # Pairs that were tried are remembered, but not across another rule.
    other = tuning.survey(sessionized, handover=True, idle_seconds=1000).grid.set_index(grid.index.names)
    assert other["kept"][1000, 3] == tuning.preview(sessionized, handover=True, idle_seconds=1000)["kept"]
    assert other["kept"][1800, 1] < grid["kept"][1800, 1]


def test_boundary_scores_in_a_worked_case():
    cards = np.array([1, 1, 1, 2, 2, 0, 0, 3, 3])
    start = np.array([0, 10, 20, 30, 40, 50, 60, 70, 9000]) * 10**6
    stretches = {"lane": np.ones(9), "bets": np.ones(9), "bonus_games": np.zeros(9), "start": start, "end": start}
    # Visits end after the third, fifth and eighth stretch. The cut among uncarded rows cannot be judged.
    found = Visits(stretches, cards).score(np.array([0, 1, 2, 2, 2, 3, 4, 5, 6]))
    assert found == pytest.approx(
        {"precision": 2 / 4, "recall": 2 / 3, "f1": 4 / 7, "merged": 1, "split": 1, "boundaries": 3}
    )


def test_cards_suggest_the_best_scoring_pair(sessionized):
    found = egm(sessionized, "tune")
    grid = pd.DataFrame(found["grid"]).set_index(["idle_seconds", "min_credit"])
    assert found["basis"] == "cards"
    assert grid["f1"][found["idle_seconds"], found["min_credit"]] == grid["f1"].max() > grid["f1"][30, 0.05]


@pytest.mark.parametrize(("slower", "idle"), [(1, 180), (8, 900)])
def test_without_cards_the_default_stands_unless_the_gaps_are_far_from_it(workspace, tmp_path, slower, idle):
    log = pd.read_csv(SAMPLE_LOG, parse_dates=["timestamp"]).drop(columns="player_id")
    log["timestamp"] += (slower - 1) * (log["timestamp"] - log["timestamp"].min())
    log.to_csv(tmp_path / "uncarded.csv", index=False)
    ingest(workspace, [tmp_path / "uncarded.csv"])
    survey = tuning.survey(workspace)
    assert (survey.suggestion.basis, survey.suggestion.idle_seconds) == ("gaps", idle)
    assert "f1" not in survey.grid


def test_gaps_part_planted_refills_from_planted_arrivals():
    random = np.random.default_rng(0)
    seconds = np.exp(np.append(random.normal(np.log(20), 0.8, 2000), random.normal(np.log(4500), 0.8, 2000)))
    found = pd.DataFrame({"seconds": seconds, "credit": random.uniform(0, 1.4, 4000), "cashed_out": False})
    assert gaps.suggest_min_credit(found, CREDIT_CHOICES) == 1.5
    assert gaps.suggest_idle_seconds(found, True, 1.5, IDLE_CHOICES) == 300  # the geometric mean
    assert gaps.suggest_idle_seconds(found[2000:], True, 1.5, IDLE_CHOICES) is None


def test_one_day_marks_sessions_pauses_and_orphans(workspace, tmp_path):
    ingest(workspace, [write_log(tmp_path / "log.csv", WORKED)])
    rows = tuning.one_day(workspace, "M", date(2025, 3, 1))
    assert rows["session"].tolist() == [-1, 0, 0, 0, 0, 0, 0]
    assert rows["pause"].dropna().tolist() == [370, 180]
    assert tuning.one_day(workspace, "nobody", date(2025, 3, 1)).empty


@pytest.mark.parametrize("values", [[0, 1, 1, 7, 3000], [0.3, 0.3], [5], [0, 0.01, 2.5, 99.9]])
@pytest.mark.parametrize("log", [False, True])
def test_a_histogram_holds_every_value_that_its_axis_can_show(values, log):
    counts = distributions.histogram({"Kept": np.array(values, float)}, log)
    assert counts["Kept"].sum() == sum(value > 0 or not log for value in values)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlations_equal_those_of_pandas(sessionized, method):
    frame = sessions_table(sessionized)[["duration", "wagered", "cash_ins"]].assign(constant=1.0)
    pd.testing.assert_frame_equal(distributions.correlations(frame, method)[0], frame.corr(method))
