from dataclasses import replace

import pytest
from sklearn.metrics import adjusted_rand_score as ari

from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.feature_sets import FEATURE_SETS
from egm_core.errors import UserError
from egm_core.results.persona_draft import runs
from egm_core.sessions.features import FEATURES, PRESETS, Preset
from egm_core.simulation.truth import read_truth, true_styles, truth_path
from egm_core.steps.clustering import cluster, current_clustering, load_labels, load_model, split_cluster
from egm_core.steps.clustering_comparison import compare_runs, list_runs, run_at, sweep_setting
from egm_core.steps.personae_edits import split_persona, undo_edit
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.stages import stages
from egm_core.store import kinds
from tests.support import SAMPLE_LOG, egm, egm_error, shared

ON_FEATURES = [name for name in ALGORITHMS if name != "dtw"]  # that needs curves: see test_shapes


def kept(workspace):
    return load_sessions(workspace.latest(kinds.SESSIONS))


def kmeans(workspace, k, **options):
    return cluster(workspace, algorithm="kmeans", k=k, resamples=0, **options)


def test_the_defaults_recover_planted_styles_better_than_the_thesis(sessionized):
    printed = egm(sessionized, "cluster", "--resamples", 0)
    styles = true_styles(kept(sessionized), read_truth(truth_path(SAMPLE_LOG)))
    ours = ari(styles, load_labels(sessionized.latest(kinds.CLUSTERING))["cluster"])
    thesis = kmeans(sessionized, 8, features="segmentation", scaler="normalizer")
    assert ours > 0.5 > 0.3 > ari(styles, load_labels(thesis)["cluster"])
    assert printed["simulated"] and printed["clusters"] == printed["chosen"]["k"]
    assert all(printed[index] > 0 for index in ("silhouette", "davies_bouldin", "calinski_harabasz"))
    assert any(note.startswith("Duration makes up 9") for note in thesis.summary["notes"])


@pytest.mark.parametrize("algorithm", ON_FEATURES)
def test_each_algorithm_labels_every_session_and_its_model_agrees(sessionized, algorithm):
    k = {"k": 4} if ALGORITHMS[algorithm].swept.name == "k" else {}
    run = cluster(sessionized, algorithm=algorithm, resamples=1, sample=300, **k)
    labels, sessions = load_labels(run), kept(sessionized)
    assert labels["session_id"].tolist() == sessions["session_id"].tolist()
    assert (load_model(run).assign(sessions) == labels["cluster"]).all()
    assert {g["cluster"]: g["sessions"] for g in run.summary["groups"]} == labels["cluster"].value_counts().to_dict()
    assert "stratified by duration" in " ".join(run.summary["notes"])


def test_splits_keep_the_other_clusters_and_never_reuse_a_number(sessionized):
    first = cluster(sessionized, algorithm="tkmeans", k=3, outliers=5, resamples=2)
    second = split_cluster(sessionized, cluster=2, algorithm="gmm", k=2, resamples=2)
    third = split_cluster(sessionized, cluster=-1, algorithm="kmeans", k=2, resamples=0)
    before, after = (load_labels(run)["cluster"] for run in (first, third))
    assert after.groupby(before).agg(set).to_dict() == {-1: {5, 6}, 0: {0}, 1: {1}, 2: {3, 4}}
    assert (load_model(third).assign(kept(sessionized)) == after).all()
    assert first in third.ancestors() and second.params["parts_of"] == 2
    assert third.summary["groups"][0]["stability"] == first.summary["groups"][1]["stability"]
    with pytest.raises(UserError, match="has no cluster 2"):
        split_cluster(sessionized, cluster=2)


def test_split_list_and_compare_on_the_command_line(sessionized):
    first = cluster(sessionized, algorithm="tkmeans", k=3, resamples=0)
    second = egm(sessionized, "cluster", "split", -1, "--k", 2, "--algorithm", "kmeans")
    assert [run["run"] for run in egm(sessionized, "cluster", "list")["runs"]] == [first.id, second["run"]]
    expected = ari(*(load_labels(run)["cluster"] for run in runs(sessionized)))
    assert egm(sessionized, "cluster", "compare", first.id, second["run"])["ari"] == pytest.approx(expected)
    assert "after the word split" in egm_error(sessionized, "cluster", "--k", 2, "split", 0)


def test_runs_on_different_sessions_are_compared_on_those_they_share(sessionized):
    first, before = kmeans(sessionized, 2), kept(sessionized)
    sessionize(sessionized, idle_seconds=900)
    second, after = kmeans(sessionized, 2), kept(sessionized)
    agreement, shared_sessions = compare_runs(sessionized, first, second.id)
    left, right = (
        frame.assign(cluster=load_model(run).assign(frame)) for frame, run in ((before, first), (after, second))
    )
    both = left.merge(right, on=["machine_id", "start"])
    assert shared_sessions["sessions"].sum() == len(both) < len(before)
    assert agreement == pytest.approx(ari(both["cluster_x"], both["cluster_y"]))


def test_an_undone_split_is_not_the_current_clustering(sessionized):
    def on_home():
        return next(stage.state for stage in stages(sessionized) if stage.page == "cluster")

    run = kmeans(sessionized, 4)
    split_persona(sessionized, cluster=0)
    assert (current_clustering(sessionized).params["split"], on_home()) == (0, "5 clusters")
    undo_edit(sessionized)
    assert (current_clustering(sessionized), on_home()) == (run, "4 clusters")
    assert egm(sessionized, "cluster", "split", 0, "--algorithm", "kmeans", "--k", 3, "--resamples", 0)["clusters"] == 6


def test_results_describe_themselves_and_are_taken_by_steps(sessionized):
    sessions = sessionized.latest(kinds.SESSIONS)
    run = kmeans(sessionized, 3, sessions=sessions, features=["bets", "mean_stake"])
    assert f"{len(kept(sessionized)):,} sessions in 3 clusters" in repr(run) and "Simulated" in repr(run)
    parts = split_cluster(sessionized, cluster=1, clustering=run, algorithm="kmeans", k=2, resamples=0)
    assert f"Run {run.id} with cluster 1 split by K-means, on 2 features" in parts.description
    other = kmeans(sessionized, 2)
    assert list_runs(sessionized) == [(run, 1), (parts, 1), (other, 2)]
    sweep = sweep_setting(sessionized, sessions=sessions, algorithm="kmeans", features="bets,mean_stake", low=2, high=3)
    assert run_at(sessionized, sweep, 3)[0] == run
    missing, arguments = run_at(sessionized, sweep, 2)
    assert missing is None
    made = cluster(sessionized, **arguments, resamples=0)
    assert (run_at(sessionized, sweep, 2)[0], made.summary["clusters"]) == (made, 2)


def test_sweeps_of_k_and_of_the_radius(sessionized):
    by_k = egm(sessionized, "cluster", "sweep", "--algorithm", "kmeans", "--from", 3, "--to", 6)
    assert [row["clusters"] for row in by_k["results"]] == [3, 4, 5, 6]
    assert by_k["suggested"] == max(by_k["results"], key=lambda row: row["silhouette"])["value"]
    noise = [row["noise"] for row in egm(sessionized, "cluster", "sweep", "--algorithm", "dbscan")["results"]]
    assert noise == sorted(noise, reverse=True) and noise[0] > 0.5 > noise[-1]
    assert "is empty" in egm_error(sessionized, "cluster", "sweep", "--from", 9, "--to", 3)


def test_scalability_ends_at_all_the_sessions(sessionized):
    timings = egm(sessionized, "cluster", "scalability", "--algorithm", "birch", "--budget", 600)["timings"]
    assert timings[-1]["size"] == len(kept(sessionized))


def test_features_by_set_or_by_name(sessionized):
    assert kmeans(sessionized, 2, features="playstyle").params["features"] == list(PRESETS["playstyle"].features)
    assert kmeans(sessionized, 2, features="bets, mean_stake").params["features"] == ["bets", "mean_stake"]
    assert "There is no feature luck" in egm_error(sessionized, "cluster", "--features", "luck")


def test_a_feature_newer_than_the_sessions_is_left_out_of_a_set_and_refused_by_name(sessionized, monkeypatch):
    monkeypatch.setitem(FEATURES, "luck", replace(FEATURES["bets"], name="luck", label="Luck"))
    for name in ("recommended", "original"):
        monkeypatch.setitem(FEATURE_SETS, name, Preset(name, ("bets", "mean_stake", "luck")))
    run = kmeans(sessionized, 2)
    assert run.params["features"] == ["bets", "mean_stake"]
    assert "saved before it was added: Luck" in run.summary["notes"][0]
    assert list(egm(sessionized, "prototypes", "--method", "sivm")["left_out"]) == ["Luck"]
    assert "egm sessionize" in egm_error(sessionized, "cluster", "--features", "bets,luck")
    sessionize(sessionized)
    assert "luck" in kmeans(sessionized, 2).params["features"]


def test_an_empty_workspace_says_what_to_do(workspace):
    assert "no sessions yet" in egm_error(workspace, "cluster")


def test_the_roulette_log_uses_the_features_it_has_and_names_the_rest(workspace):
    columns = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
    egm(workspace, "ingest", shared("roulette/bets.csv"), *(f"--map={column}" for column in columns))
    egm(workspace, "sessionize")
    printed = egm(workspace, "cluster", "--resamples", 0)
    assert 2 <= printed["clusters"] <= 10
    assert "mean_stake" in printed["features"] and printed["missing"]["games"] == "the log has no game column"
    assert any(note.startswith("Left out, since the log has no bonus games") for note in printed["notes"])
    assert "cannot be computed" in egm_error(workspace, "cluster", "--features", "cash_in")


@pytest.mark.parametrize("count", [1, 5])
def test_a_handful_of_sessions_is_explained_by_every_algorithm(workspace, tmp_path, count):
    bets = (
        f"p{player},2024-01-01 10:00:{5 * bet:02},{1 + player}" for player in range(count) for bet in range(2 + player)
    )
    (tmp_path / "log.csv").write_text("\n".join(["player_id,timestamp,amount", *bets]))
    egm(workspace, "ingest", tmp_path / "log.csv")
    egm(workspace, "sessionize")
    for algorithm in ON_FEATURES:
        printed = egm(workspace, "cluster", "--algorithm", algorithm)
        assert printed["sessions"] == count and printed["silhouette"] is None
        assert any("one cluster" in note or "is noise" in note for note in printed["notes"])
