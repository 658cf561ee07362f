import dataclasses
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from egm_core.early import classic, findings
from egm_core.early.models import CLASSIC, MODELS, Model
from egm_core.errors import UserError
from egm_core.results.classifiers import load_details, load_scorer, unseen_sessions
from egm_core.sessions import features
from egm_core.steps import train as training
from egm_core.steps.classify import classify, personae_of, replay
from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import current_sessions, session_rows
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.support import ROOT, SAMPLE_LOG, egm, egm_error, shared

QUICK = ["--model", "tree", "--transactions", 10]


def test_the_default_is_four_models_at_four_counts_that_beat_the_baseline(clustered):
    printed = egm(clustered, "train")
    assert [(row["model"], row["transactions"]) for row in printed["results"]] == [
        (model, count) for model in CLASSIC for count in (20, 40, 60, 80)
    ]
    baseline = {row["transactions"]: row for row in printed["baseline"]}
    for row in printed["results"]:
        assert row["interval"][0] < row["macro_f1"] < row["interval"][1]
        assert row["macro_f1"] > baseline[row["transactions"]]["macro_f1"] + 0.1
        assert 0 < row["macro_f1_in_play"] < 1
        assert row["test_sessions_in_play"] < row["test_sessions"] == printed["split"]["test"]
    sizes = [printed["split"][name] for name in ("training", "validation", "test", "would_leak", "out_of_time")]
    assert sum(sizes) == current_sessions(clustered).summary["kept"]
    assert printed["simulated"]


def test_no_choice_depends_on_the_test_sessions(clustered, monkeypatch):
    options = {"models": ["tree", "perceptron"], "transactions": [10, 20]}
    honest = training.train(clustered, **options)
    labelled_sessions = training._labelled_sessions

    def with_false_test_labels(labelled):
        sessions, personae = labelled_sessions(labelled)
        tested = sessions["session_id"].isin(unseen_sessions(honest)["session_id"])
        sessions.loc[tested, "label"] = (sessions["label"] + 1) % 3
        return sessions, personae

    monkeypatch.setattr(training, "_labelled_sessions", with_false_test_labels)
    misled = training.train(clustered, **options)
    assert misled.summary["results"][0]["macro_f1"] < honest.summary["results"][0]["macro_f1"]
    for key in ("recommended", "enough"):
        assert misled.summary[key] == honest.summary[key]
    assert [row["settings"] for row in misled.summary["results"]] == [
        row["settings"] for row in honest.summary["results"]
    ]
    first, second = load_scorer(honest), load_scorer(misled)
    assert first.rule == second.rule
    assert all(np.array_equal(values, second.arrays[name]) for name, values in first.arrays.items())


@pytest.mark.parametrize("run", [0, 1], ids=["network", "forest"])
def test_the_stored_model_is_the_one_that_was_measured(trained, run):
    result = trained.results(kinds.CLASSIFIERS)[run]
    scorer, test, details = load_scorer(result), unseen_sessions(result), load_details(result)
    test = test[test["transactions"] > 40]
    rows = session_rows(trained, current_sessions(trained), test["session_id"], cents=True)
    answers = scorer.probabilities(rows, [40])[:, 0].argmax(1)
    assert details["deciding"][scorer.model]["in_play"]["fixed"][-1]["accuracy"] == np.mean(answers == test["label"])

    matrix = np.array(details["confusion"][scorer.model]["40"]["in_play"])
    assert matrix.sum(1).tolist() == np.bincount(test["label"], minlength=3).tolist()
    truth, named = (np.repeat(axis.ravel(), matrix.ravel()) for axis in np.indices(matrix.shape))
    expected = f1_score(truth, named, labels=np.unique(truth), average="macro")
    assert result.summary["results"][-1]["macro_f1_in_play"] == pytest.approx(expected)

    session = replay(trained, result, scorer, test["session_id"].iloc[0])
    assert session.probabilities.index.tolist() == (list(range(1, 41)) if run == 0 else [5, 10, 15, 20, 30, 40])
    assert session.probabilities.loc[40].to_numpy() == pytest.approx(scorer.probabilities(rows, [40])[0, 0])


def test_a_network_with_more_data_is_also_trained_at_the_forests_size(clustered):
    curves = []
    result = training.train(
        clustered, models=["forest", "mclstm"], transactions=[5], classic_sessions=100, epochs=2,
        progress=lambda fraction, message, **details: curves.append(details.get("loss")),
    )  # fmt: skip
    summary = result.summary
    sizes = {row["model"]: row["training_sessions"] for row in summary["results"]}
    assert sizes == {"forest": 100, "mclstm": summary["split"]["training"], "mclstm-equal": 100}
    f1 = {row["model"]: row["macro_f1_in_play"] for row in summary["results"]}
    for row, sentence in zip(summary["against_forest"], findings.against_forest(summary)[:2], strict=True):
        assert row["lead"] == pytest.approx(f1[row["model"]] - f1["forest"])
        assert ("loses to the forest" in sentence) == (row["lead"] <= 0)
    assert set(load_details(result)["reliance"]["mclstm"]["series"]) == {"Game", "Stake", "Time between rows", "Credit"}
    assert {1, 2, 3} <= {len(curve) for curve in curves if curve}


def test_scoring_with_a_network_needs_no_tensorflow(trained):
    script = (
        "import sys; from egm_core.results import classifiers; from egm_core.steps.classify import replay\n"
        "from egm_core.store.workspace import Workspace\n"
        "workspace = Workspace(sys.argv[1]); run = workspace.results('classifiers')[0]\n"
        "assert len(replay(workspace, run, classifiers.load_scorer(run), 1).probabilities)\n"
        "assert not {'tensorflow', 'keras', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, trained.path], check=True, cwd=ROOT)


def test_roulette_says_what_cannot_be_computed(workspace):
    mapping = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
    egm(workspace, "ingest", shared("roulette/bets.csv"), *(word for pair in mapping for word in ("--map", pair)))
    egm(workspace, "sessionize")
    cluster(workspace, algorithm="kmeans", k=3, resamples=0)
    short, long = egm(workspace, "train", "--model", "tree", "--transactions", 5, "--transactions", 80)["results"]
    assert short["macro_f1_in_play"] > 0.3
    assert long["macro_f1"] > 0.7
    assert "are over within 5 transactions" in findings.mostly_over(workspace.get(kinds.CLASSIFIERS).summary)[0]
    assert long["macro_f1_in_play"] is None
    assert "still in play after 80 transactions" in long["reason_in_play"]


def test_counts_past_the_longest_session_share_one_model_that_scores_longer_ones(workspace, tmp_path):
    bets = pd.DataFrame({"player_id": np.repeat(np.arange(600), 6)})
    bets["timestamp"] = pd.Timestamp("2025-01-06") + pd.to_timedelta(7 * bets.index, "s")
    bets["amount"] = np.where(bets["player_id"] % 2, 50, 1) + bets.index % 5
    bets.to_csv(tmp_path / "short.csv", index=False)
    egm(workspace, "ingest", tmp_path / "short.csv")
    egm(workspace, "sessionize")
    cluster(workspace, algorithm="kmeans", k=2, features=["mean_stake"], resamples=0)
    result = training.train(workspace, models="knn", transactions=[20, 50])
    assert [row["macro_f1"] for row in result.summary["results"]] == [1, 1]
    scorer = load_scorer(result)
    assert scorer.columns["50"] == scorer.columns["30"] == scorer.columns["20"] != scorer.columns["15"]

    longer = bets.assign(player_id=bets["player_id"] // 20 * 2 + bets["player_id"] % 2)
    longer.to_csv(tmp_path / "longer.csv", index=False)
    scored = classify(workspace, tmp_path / "longer.csv", confidence=0.5, steady=1).sessions
    assert set(scored["transactions"]) == {60}
    assert scored.groupby(scored["player_id"].astype(int) % 2)["persona"].nunique().tolist() == [1, 1]
    assert scored["persona"].nunique() == 2


def test_one_machine_gives_a_reason_and_no_figure(workspace, tmp_path):
    log = pd.read_csv(SAMPLE_LOG, dtype=str)
    log[log["machine_id"] == log["machine_id"][0]].to_csv(tmp_path / "one.csv", index=False)
    egm(workspace, "ingest", tmp_path / "one.csv")
    egm(workspace, "sessionize")
    cluster(workspace, algorithm="kmeans", k=2, resamples=0)
    (row,) = egm(workspace, "train", *QUICK)["results"]
    assert (row["macro_f1"], row["macro_f1_in_play"]) == (None, None)
    assert "more machines or players" in row["reason"]
    assert "more machines or players" in egm_error(workspace, "classify", tmp_path / "one.csv")


def test_new_names_show_and_a_new_clustering_is_noticed(clustered):
    egm(clustered, "train", *QUICK, "--latest-weeks", 1)
    result = clustered.get(kinds.CLASSIFIERS)
    assert result.summary["split"]["out_of_time"] > 0
    name_persona(clustered, 0, "Steady")
    personae, current = personae_of(clustered, result)
    assert (personae[0]["name"], current) == ("Steady", True)
    cluster(clustered, algorithm="kmeans", k=3, resamples=0, seed=1)
    name_persona(clustered, 0, "Another")
    personae, current = personae_of(clustered, result)
    assert (personae[0]["name"], current) == ("Steady", False)


def test_a_run_on_published_personae_takes_only_published_names(clustered):
    name_persona(clustered, 0, "Steady")
    publish(clustered)
    result = training.train(clustered, models="tree", transactions=10)
    name_persona(clustered, 0, "Only a thought")
    cluster(clustered, algorithm="kmeans", k=2, resamples=0)
    personae, current = personae_of(clustered, result)
    assert (personae[0]["name"], current) == ("Steady", True)


@pytest.mark.parametrize("damage", ["cut short", "newer", "input gone", "model gone"])
def test_a_model_that_no_longer_loads_gives_its_recipe(trained, tmp_path, monkeypatch, damage):
    copy = Workspace(shutil.copytree(trained.path, tmp_path / "copy"))
    if damage == "cut short":
        arrays = copy.get(kinds.CLASSIFIERS).folder / "forest.npz"
        arrays.write_bytes(arrays.read_bytes()[:999])
    elif damage == "newer":
        monkeypatch.setattr("egm_core.early.scorer.FORMAT", 1)
    elif damage == "input gone":
        monkeypatch.setattr("egm_core.early.tabular.available", lambda traits: [])
    else:
        others = {name: model for name, model in MODELS.items() if name != "forest"}
        monkeypatch.setattr("egm_core.early.scorer.MODELS", others)  # a deleted item would come back last in the order
    with pytest.raises(UserError, match="no longer loads") as raised:
        classify(copy, SAMPLE_LOG)
    assert raised.value.command == "egm train --model forest --transactions 10 --transactions 40 --seed 0"
    assert "egm" not in raised.value.text


def test_a_new_feature_changes_no_stored_model(trained, sample_rows, monkeypatch):
    scorer = load_scorer(trained.get(kinds.CLASSIFIERS))
    before = scorer.decisions(sample_rows)
    added = dataclasses.replace(features.FEATURES["mean_stake"], name="added")
    monkeypatch.setattr(features, "FEATURES", {"added": added} | features.FEATURES)
    assert features.available(scorer.layout.traits)[0] == "added"
    pd.testing.assert_frame_equal(scorer.decisions(sample_rows), before)


def test_the_manuals_new_classifier_is_trained_stored_and_used(clustered, monkeypatch):
    section = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8").split("## A classifier")[1]
    estimator, row = re.findall(r"```text\n(.*?)```", section, re.DOTALL)[:2]
    names = vars(classic).copy()
    exec(estimator, names)
    monkeypatch.setattr(classic, "NearestMean", names["NearestMean"], raising=False)
    monkeypatch.setitem(MODELS, *eval(f"{{{row}}}", {"Model": Model}).popitem())

    result = training.train(clustered, models="nearest-mean", transactions=40)
    (found,), (baseline,) = result.summary["results"], result.summary["baseline"]
    assert found["macro_f1"] > baseline["macro_f1"] + 0.3
    assert f"Nearest mean has a macro F1 at 40 of {found['macro_f1_in_play']:.2f} in play" in repr(result)
    scored = classify(clustered, SAMPLE_LOG, classifiers=result).summary
    assert (scored["model"], scored["simulated"]) == ("nearest-mean", True)
    assert scored["decided"] > 0


def test_an_unknown_model_is_refused(clustered):
    with pytest.raises(UserError, match=r"There is no model forrest\. The models are: knn"):
        training.train(clustered, models="forrest")


def test_session_ids_may_be_large_and_in_any_order(clustered, monkeypatch):
    options = {"models": "tree", "transactions": 10}
    plain, labelled_sessions = training.train(clustered, **options), training._labelled_sessions
    carded_play, map_session_rows = training.carded_play, training.map_session_rows
    ids = pd.Series(np.random.default_rng(0).choice(10**15, 10_000))

    def renumbered(frame):
        return frame.assign(session_id=frame["session_id"].map(ids))

    def in_reverse(workspace, result, function, session_ids, **options):
        def apply(rows):
            return function(renumbered(rows.sort_values(["session_id", "position"], ascending=[False, True])))

        return map_session_rows(workspace, result, apply, session_ids=ids.index[ids.isin(session_ids)], **options)

    def labelled(found):
        sessions, personae = labelled_sessions(found)
        return renumbered(sessions), personae

    monkeypatch.setattr(training, "_labelled_sessions", labelled)
    monkeypatch.setattr(
        training, "carded_play", lambda *arguments: renumbered(carded_play(*arguments).dropna(subset="session_id"))
    )
    monkeypatch.setattr(training, "map_session_rows", in_reverse)
    other = training.train(clustered, **options)
    assert other.summary["results"][0]["macro_f1"] == pytest.approx(plain.summary["results"][0]["macro_f1"], abs=0.01)
    assert set(unseen_sessions(other).itertuples(False)) == set(renumbered(unseen_sessions(plain)).itertuples(False))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--transactions", 4], "at least 5"),
        (["--transactions", 401], "at most 400"),
        (["--latest-weeks", 9], "63 days"),
    ],
)
def test_bad_settings_are_refused(clustered, options, message):
    assert message in egm_error(clustered, "train", *options)
    assert clustered.latest(kinds.CLASSIFIERS) is None


def test_training_needs_personae_and_scoring_a_model(sessionized):
    assert "egm cluster" in egm_error(sessionized, "train")
    assert "egm train" in egm_error(sessionized, "classify", SAMPLE_LOG)


def test_inputs_made_on_dask_give_the_same_figures(clustered):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as workers:
        options = ["--scheduler", workers.scheduler_address]
        remote, scored = egm(clustered, "train", *QUICK, *options), egm(clustered, "classify", SAMPLE_LOG, *options)
    assert remote["results"][0]["macro_f1"] == egm(clustered, "train", *QUICK)["results"][0]["macro_f1"]
    assert scored == egm(clustered, "classify", SAMPLE_LOG)


@pytest.mark.parametrize(
    ("recommended", "lead", "ahead"),
    [("forest", 0.02, "MCLSTM"), ("mclstm", -0.02, "Random forest"), ("forest", -0.02, None), ("mclstm", 0.02, None)],
)
def test_it_is_said_when_the_test_and_the_recommendation_disagree(recommended, lead, ahead):
    row = {"model": "mclstm", "transactions": 40, "lead": lead, "interval": [lead - 0.01, lead + 0.01]}
    _, *notes = findings.against_forest({"recommended": recommended, "stored": ["mclstm"], "against_forest": [row]})
    assert [note.split(",")[0] for note in notes] == ([f"The test puts {ahead} ahead"] if ahead else [])


def test_training_follows_what_is_published_unless_a_trial_is_named(clustered):
    publish(clustered)
    trial = cluster(clustered, algorithm="kmeans", k=2, resamples=0)
    assert len(egm(clustered, "train", *QUICK)["personae"]) == 3
    named = egm(clustered, "train", *QUICK, "--run", trial.id)
    assert (len(named["personae"]), named["recipe"].split()[-2:]) == (2, ["--run", str(trial.id)])
    assert not personae_of(clustered, clustered.get(kinds.CLASSIFIERS))[1]
    assert len(egm(clustered, "run", SAMPLE_LOG, "--algorithm", "kmeans", "--k", 4)["train"]["personae"]) == 4
