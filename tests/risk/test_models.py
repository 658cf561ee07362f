import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from egm_core.results.risk import load_report, read_frame
from egm_core.risk import training
from egm_core.risk.measures import auc
from egm_core.risk.model import Model, model_inputs
from egm_core.risk.screens import held_out
from egm_core.store import kinds
from egm_core.store.records import to_json
from egm_core.store.workspace import Workspace
from tests.risk.building import player_table, written
from tests.support import egm, egm_error


@pytest.fixture
def train(workspace, tmp_path):
    def run(table, *options, into=workspace, command=egm):
        path = written(table, tmp_path / "players.csv")
        return command(into, "risk", "train", "--table", path, "--label", "problem", "--model", "logistic", *options)

    return run


def statuses(answer):
    return {verdict["number"]: verdict["status"] for verdict in answer["specifications"]}


@pytest.mark.parametrize("candidate", [("logistic", 0, 1.0), ("boosting", 3, 50)])
def test_the_stored_numbers_score_as_scikit_learn_does(candidate, monkeypatch):
    _, first, second = candidate
    monkeypatch.setattr(training, "PENALTIES", [(first, second)])
    monkeypatch.setattr(training, "DEPTHS", [first])
    monkeypatch.setattr(training, "TREE_COUNTS", [second])
    table = player_table(500)
    markers, positive = (
        table[["stake", "nights"]].mask(table["noise"] > 1, axis=0),
        (table["problem"] == "yes").to_numpy(),
    )
    model = training.fit(markers, positive, kind=candidate[0]).model
    model = Model.from_json(json.loads(to_json(asdict(model))))
    inputs = model_inputs(model.scaler, markers)
    expected = training._estimator(candidate, 500, 0).fit(inputs, positive).decision_function(inputs)
    assert np.ptp(model.log_odds(markers) - model.slope * expected) < 1e-4


@pytest.mark.parametrize("kind", ["logistic", "boosting"])
def test_scores_are_calibrated_to_the_population_from_a_self_selected_sample(kind):
    rng = np.random.default_rng(0)
    markers = pd.DataFrame(rng.normal(size=(20_000, 2)), columns=["a", "b"])
    chance = expit(markers["a"] - 2.5)
    positive = (rng.random(20_000) < chance).to_numpy()
    came = rng.random(20_000) < np.where(positive, 0.4, 0.1)
    score = training.fit(markers[came], positive[came], 0.25, kind).model.score(markers)
    assert score.mean() == pytest.approx(chance.mean(), abs=0.01)
    assert np.abs(score - chance).mean() < 0.025


def test_boosting_is_chosen_where_a_line_cannot_do():
    rng = np.random.default_rng(0)
    markers = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    positive = (rng.random(600) < expit(3 * markers["a"].abs() - 3)).to_numpy()
    fitted = training.fit(markers, positive)
    assert fitted.model.kind == "boosting"
    assert auc(positive, fitted.scores).value > 0.8


def test_holdout_places_never_change():
    assert np.flatnonzero(held_out(f"P{number}" for number in range(12))).tolist() == [0, 5]
    assert held_out(map(str, range(10_000))).mean() == pytest.approx(0.3, abs=0.015)


def test_nothing_is_chosen_on_the_holdout(train, workspace):
    table = player_table()
    held = held_out(table["player_id"])
    spoiled = table.copy()
    spoiled.loc[held, ["stake", "nights", "problem"]] = table.loc[held, ["nights", "noise", "problem"]].to_numpy()[::-1]
    first, second = train(table, "--model", "best"), train(spoiled, "--model", "best")
    before, after = ((model.folder / "model.json").read_text() for model in workspace.results(kinds.RISK_MODEL))
    assert (before, first["threshold"], first["training"]) == (after, second["threshold"], second["training"])
    assert first["holdout"]["auc"] > 0.75 > second["holdout"]["auc"]
    assert load_report(workspace).facts["looks"] == 2


@pytest.mark.parametrize("dropped", [[], ["player_id"]])
def test_no_seed_or_sorting_draws_the_holdout_again(train, workspace, tmp_path, dropped):
    table, other = player_table(500).drop(columns=dropped), Workspace(tmp_path / "other")
    train(table)
    train(table.sort_values("stake"), "--seed", 5, into=other)
    first, second = (
        set(read_frame(w.latest(kinds.RISK_MODEL), "sample").query("holdout")["card"]) for w in (workspace, other)
    )
    assert first == second


def test_a_player_keeps_their_place_under_a_new_card(train, workspace, tmp_path):
    table = player_table(400)
    train(table)
    links = pd.DataFrame({"old_card": table["player_id"], "new_card": table["player_id"] + "b"})
    egm(workspace, "risk", "links", written(links, tmp_path / "links.csv"))
    train(table.assign(player_id=links["new_card"]))
    first, second = (read_frame(model, "sample")["holdout"] for model in workspace.results(kinds.RISK_MODEL))
    assert first.add_suffix("b").to_dict() == second.to_dict()


def test_shuffled_labels_are_no_better_than_chance_and_flag_nobody(train, workspace, tmp_path):
    table = player_table(4_000)
    answer = train(table.assign(problem=np.random.default_rng(0).permutation(table["problem"])), "--confidence", 0.1)
    assert answer["holdout"]["auc"] == pytest.approx(0.5, abs=0.05)
    assert "no better than chance" in answer["warnings"][0]
    assert {statuses(answer)[number] for number in (1, 2, 3)} == {"Not met"}
    assert egm(workspace, "risk", "score")["flagged"] == 0
    egm(workspace, "risk", "card", tmp_path / "card.html")
    card = (tmp_path / "card.html").read_text(encoding="utf-8")
    assert card.index("no better than chance") < card.index("Specifications met")


def test_a_model_that_keeps_no_marker_still_scores_and_reports(train, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "PENALTIES", [(1, 1e-6)])
    assert train(player_table(300))["used"] == []
    assert egm(workspace, "risk", "score")["not_flagged"] == 300
    assert not egm(workspace, "risk", "card", tmp_path / "card.html")["better_than_chance"]


def test_ids_demographics_and_the_label_in_disguise_stay_out(train):
    table, rng = player_table(), np.random.default_rng(1)
    positive = table["problem"] == "yes"
    unfit = {
        "Age": rng.integers(18, 90, len(table)),
        "householdIncome": rng.random(len(table)),
        "account_no": rng.integers(10**6, size=len(table)),
        "pgsi_3": rng.integers(4, size=len(table)),
        "referred": positive ^ (rng.random(len(table)) < 0.04),
        "wellbeing": rng.normal(size=len(table)) - 4 * positive,
        "counselling_hours": pd.Series(rng.random(len(table))).where(positive),
    }
    answer = train(table.assign(**unfit, average_wager=table["stake"] * 2))
    assert set(answer["left_out"]) == {"player_id", *unfit}
    assert "nearly is the label" in answer["left_out"]["referred"]
    assert answer["holdout"]["auc"] == pytest.approx(train(table)["holdout"]["auc"], abs=0.02)
    forced = train(table.assign(**unfit), "--include", "wellbeing")
    assert statuses(forced)[6] == "Not met"
    assert "far above published" in forced["warnings"][0]


@pytest.mark.parametrize("form", ["items", "subtotals"])
def test_parts_of_the_label_are_caught_together(train, form):
    table, rng = player_table(), np.random.default_rng(2)
    trait = table["nights"].to_numpy()[:, None] / 2 + rng.normal(size=(len(table), 1))
    items = pd.DataFrame(np.digitize(trait + 1.5 * rng.normal(size=(len(table), 9)), [1, 2, 3])).add_prefix("x")
    table = table.assign(problem=items.sum(axis=1) >= 8, tier=np.digitize(table["nights"], [-1, 0, 1]))
    parts = items if form == "items" else items.T.groupby(np.arange(9) % 3).sum().T.add_prefix("part")
    answer = train(table.join(parts))
    assert set(answer["left_out"]) == {"player_id", *parts}
    assert answer["holdout"]["auc"] == train(table)["holdout"]["auc"] < 0.8
    assert statuses(train(table.join(parts), "--include", parts.columns[0]))[6] == "Not met"


def test_a_label_in_words_and_every_row_accounted_for(train):
    table = player_table(400)
    words = table.assign(problem=table["problem"].map({"yes": "Harmed", "no": "Well"}))
    words = pd.concat([words, words[:3], player_table(20, seed=1).assign(problem=None)])
    assert "--answer positive=Harmed" in train(words, command=egm_error)
    answer = train(words, "--answer", "positive=Harmed")
    assert answer["holdout"] == train(table)["holdout"]
    assert ["3 rows" in answer["notes"][0], "20 players" in answer["notes"][1]] == [True, True]


def test_one_simulated_player_in_a_model_bars_every_real_one(train, workspace, tmp_path):
    def command(name, table, *options, run=egm_error):
        return run(workspace, "risk", name, "--table", written(table, tmp_path / "new.csv"), *options)

    real, others = player_table(400), player_table(400, seed=1)
    simulated = others.assign(player_id="SIM-" + others["player_id"])
    assert not train(real)["simulated"]
    assert command("score", simulated, run=egm)["simulated"]
    assert "cannot confirm" in command("revalidate", simulated, "--label", "problem")
    assert train(pd.concat([real, simulated[:1]]))["simulated"]
    assert "must not score real" in egm_error(workspace, "risk", "score")
    assert "must not score real" in command("score", pd.concat([simulated, real[:1]]))
    assert "must not score real" in command("revalidate", others, "--label", "problem")


def test_undated_screens_give_no_age_and_renew_nothing(train, workspace, tmp_path):
    assert "month" not in train(player_table(400))["specifications"][8]["finding"]
    train(player_table(400).assign(date="2020-01-15"))
    new = written(player_table(400, seed=1), tmp_path / "new.csv")
    assert egm(workspace, "risk", "revalidate", "--table", new, "--label", "problem", "--sampling", "random")["holds"]
    assert str(load_report(workspace).review_date) == "2023-01-15"


def test_a_self_selected_sample_shows_no_figure_until_it_is_weighted(train, workspace):
    table = player_table()
    assert "--prevalence" in train(table, "--sampling", "self-selected", command=egm_error)
    assert workspace.results() == []
    answer = train(table, "--sampling", "self-selected", "--prevalence", 0.05, "--confidence", 0.2)
    for part in ("holdout", "training"):
        assert sum(answer[part]["matrix"][0]) / answer[part]["players"] == pytest.approx(0.05)
    assert statuses(answer)[4] == "Met"


def test_only_what_was_measured_is_met(train):
    found = statuses(train(player_table()))
    assert {found[number] for number in (4, 5, 6, 7, 8, 9)} == {"Not measured"}


def test_a_level_out_of_reach_says_so(train):
    answer = train(player_table(signal=0.5), "--confidence", 0.95)
    assert (answer["confidence_reachable"], answer["holdout"]["sensitivity"]) == (False, 0)
    assert "95% cannot be reached" in answer["warnings"][0]


def test_a_level_that_flagging_anyone_reaches_is_not_met(train):
    assert [statuses(train(player_table(), "--confidence", level))[1] for level in (0.05, 0.4)] == ["Not met", "Met"]


def test_scoring_another_table_shows_drift_other_venues_and_too_little_play(train, workspace, tmp_path):
    train(player_table().assign(venue="North", sessions=20))
    others = player_table(300, seed=1).assign(venue=["North", "South"] * 150, sessions=[20] * 290 + [9] * 10)
    others = others.assign(stake=others["stake"] * 4)
    answer = egm(
        workspace, "risk", "score", "--table", written(others, tmp_path / "new.csv"), "--out", tmp_path / "out.csv"
    )
    assert (answer["other_venue"], answer["not_enough_play"]) == (145, 10)
    assert (statuses(answer)[5], statuses(answer)[9]) == ("Not met", "Not met")
    scores = pd.read_csv(tmp_path / "out.csv")
    assert scores.loc[scores["status"] == "Not enough play", "score"].isna().all()
    assert scores["reasons"].notna().equals(scores["status"] == "Flagged")
    assert "higher than the typical" in scores["reasons"][0]
    lacking = written(others.drop(columns="nights"), tmp_path / "new.csv")
    assert "write over" in egm_error(workspace, "risk", "score", "--table", lacking, "--out", lacking)
    assert "uses “nights”" in egm_error(workspace, "risk", "score", "--table", lacking)


def test_revalidation_counts_only_new_players_and_sees_a_model_fail(train, workspace, tmp_path):
    def options(table):
        return "risk", "revalidate", "--table", written(table, tmp_path / "new.csv"), "--label", "problem"

    old = player_table().assign(date="2020-01-15")
    assert "review was due on 2023-01-15" in train(old)["warnings"][0]
    assert "1,200 players, 0 are new" in egm_error(workspace, *options(old))
    held = egm(
        workspace,
        *options(pd.concat([old, player_table(600, seed=1).assign(date="2022-06-01")])),
        "--sampling",
        "random",
    )
    assert (held["holds"], held["figures"]["players"]) == (True, 600)
    assert not egm(workspace, *options(player_table(600, seed=2, signal=0).assign(date="2024-01-01")))["holds"]
    report = load_report(workspace)
    assert str(report.review_date) == "2025-06-01"
    assert "did not confirm" in report.warnings()[0]


def test_column_names_stay_text_in_the_card(train, workspace, tmp_path):
    train(player_table().rename(columns={"stake": "<img src=x onerror=alert(1)>", "nights": "</script><b>"}))
    egm(workspace, "risk", "score")
    egm(workspace, "risk", "card", tmp_path / "card.html")
    card = (tmp_path / "card.html").read_text(encoding="utf-8")
    assert "&lt;img src=x" in card
    assert not any(text in card for text in ("<img src=x", "</script><b>", "P0-1"))
