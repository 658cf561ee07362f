"""Sessions that are read in many pieces give the answers that one piece gives."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import egm_core as egm
from egm_core.errors import UserError
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.results import sessions as reading
from egm_core.results.official import latest_assignment
from egm_core.sql import cube, model
from egm_core.sql.breakdowns import Filter, breakdown
from egm_core.sql.shelf import Shelf
from egm_core.steps import explore_sessions, prototypes, scaling, train
from egm_core.steps.clustering import cluster, load_labels, load_model, split_cluster
from egm_core.steps.partners import load_partner_page
from egm_core.steps.personae import session_personae
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.personae.test_assignment import add


def in_pieces(monkeypatch):
    monkeypatch.setattr(reading, "PIECE_CELLS", 2_000)
    monkeypatch.setattr(model, "BATCH_ROWS", 64)
    cube._place.cache_clear()


def answers(workspace, next_month):
    folder = workspace.path.parent
    egm.add_feature(workspace, "stake_a_second", "wagered / duration")
    pd.DataFrame({"machine_id": ["SIM-M1", "SIM-M2"], "bank": [1, 2]}).to_csv(folder / "banks.csv", index=False)
    egm.attach(workspace, "machines", folder / "banks.csv")
    features = ["bets", "stake_change_rate", "stake_a_second"]
    run = cluster(workspace, algorithm="kmeans", k=3, resamples=0, features=features, where="hour > 11")
    version = egm.publish(workspace)
    add(workspace, next_month)
    egm.export(workspace, "sessions", folder / "sessions.csv")
    digest, month = ClusterFigures.read(run.folder), load_partner_page(workspace, month="2025-02").overview
    tables = [
        load_labels(run), digest.ranks, digest.sample, digest.moments, session_personae(workspace).labels,
        month.profiles, month.mix, load_partner_page(workspace, exact=True).overview.profiles,
        egm.explore(workspace, "median:duration", ["persona", "bank"], where="bets > 20").table,
    ]  # fmt: skip
    facts = [run.summary["notes"], version.summary["agreement"], latest_assignment(workspace).summary]
    return tables, [*facts, egm.check_run(workspace, run), (folder / "sessions.csv").read_text()]


def test_every_stage_gives_the_same_answers_in_pieces(sessionized, next_month, tmp_path, monkeypatch):
    other = Workspace(shutil.copytree(sessionized.path, tmp_path / "other/workspace"))
    whole, facts = answers(sessionized, next_month)
    in_pieces(monkeypatch)
    assert len(reading.session_shards(other.get(kinds.SESSIONS), 1)) > 1
    pieced, same_facts = answers(other, next_month)
    assert facts == same_facts
    for expected, found in zip(whole, pieced, strict=True):
        assert len(expected)
        assert_frame_equal(expected, found)


def test_narrow_frames_and_single_columns_are_the_stored_sessions(sessionized, next_month, monkeypatch):
    sessions = add(sessionized, next_month)
    whole = reading.session_layers(sessions).table().to_pandas().query("weak_reason.isna()")
    chosen, names = whole[whole["bets"] % 3 == 0].reset_index(drop=True), sessions.summary["features"][::4]
    in_pieces(monkeypatch)
    ids = chosen["session_id"].to_numpy()
    frame = reading.session_frame(sessions, ["player_id", "start", "bets"], ids[::-1])
    assert frame["player_id"].cat.categories.is_monotonic_increasing
    assert_frame_equal(frame.astype({"player_id": "str"}), chosen[list(frame)])
    assert_frame_equal(pd.DataFrame(dict(reading.session_columns(sessions, names, ids))), chosen[names].astype(float))


def test_a_run_that_is_fitted_on_a_sample_labels_and_counts_every_session(sessionized, monkeypatch):
    in_pieces(monkeypatch)
    monkeypatch.setattr(scaling, "MOST_POINTS", 100)
    run = cluster(sessionized, algorithm="kmeans", k=3, resamples=1)
    sessions, labels = load_sessions(run.source(kinds.SESSIONS)), load_labels(run)
    assert labels["session_id"].tolist() == sessions["session_id"].tolist()
    assert labels["cluster"].tolist() == load_model(run).assign(sessions).tolist()
    sizes = labels["cluster"].value_counts()
    assert {group["cluster"]: group["sessions"] for group in run.summary["groups"]} == sizes.to_dict()
    assert [group["share"] for group in run.summary["groups"]] == (sizes.sort_index() / len(labels)).tolist()
    assert sum(f"100 of {the}{len(sessions)} sessions" in " ".join(run.summary["notes"]) for the in ("", "the ")) == 2
    means = ClusterFigures.read(run.folder).moments.query("feature == 'wagered'")["mean"]
    assert means.tolist() == pytest.approx(sessions.groupby(labels["cluster"])["wagered"].mean().tolist())

    monkeypatch.setattr("egm_core.steps.clustering.LEAST_TO_SPLIT", 20)
    split = split_cluster(sessionized, cluster=0, algorithm="kmeans", k=2, resamples=0)
    parts, inside = load_labels(split)["cluster"], labels["cluster"] == 0
    assert set(parts[inside]) == {3, 4}
    assert parts[~inside].tolist() == labels["cluster"][~inside].tolist()
    assert parts.tolist() == load_model(split).assign(sessions).tolist()


def test_sessions_that_are_needed_are_in_the_sample(sessionized, monkeypatch):
    monkeypatch.setattr(scaling, "MOST_POINTS", 20)
    ids = load_sessions(sessionized.get(kinds.SESSIONS), [])["session_id"]
    scaled = scaling.scaled_sessions(sessionized, None, None, None, None, needed=ids[::10])
    assert set(ids[::10]) < set(scaled.frame.index)
    assert len(scaled.points) <= 20 + len(ids[::10])
    assert scaled.scaler == scaling.scaled_sessions(sessionized, None, None, None, None).scaler


def test_personae_that_are_learned_on_a_sample_say_so_and_keep_every_label(sessionized, monkeypatch):
    monkeypatch.setattr(scaling, "MOST_POINTS", 50)
    sessions = load_sessions(sessionized.get(kinds.SESSIONS), ["bets"])
    given = sessions[::40].assign(label=np.where(sessions["bets"][::40] > 30, "Long", "Short"), labeller="Script")
    given.drop(columns="bets").to_csv(file := sessionized.path.parent / "labels.csv", index=False)
    egm.import_labels(sessionized, file)
    run = egm.learn_personae(sessionized, features=["bets", "duration"])
    assert f"of the {len(sessions)} sessions" in run.summary["notes"][0]
    personae = session_personae(sessionized).labels.set_index("session_id")["persona"]
    assert personae.count() == len(sessions)
    assert personae[given["session_id"]].tolist() == given["label"].tolist()


def test_correlations_of_a_large_group_rest_on_a_sample(sessionized, monkeypatch):
    held, sessions = cube.cube_of(sessionized), load_sessions(sessionized.get(kinds.SESSIONS))
    monkeypatch.setattr(explore_sessions, "MOST_CORRELATED", int(sessions["player_id"].count()))
    found = explore_sessions.samples(held, ["session_id", "bets"], Filter(), breakdown(held, "card"))
    (_, carded, cards), (_, others, without) = found
    assert (len(carded), cards, without) == (sessions["player_id"].count(), len(carded), len(sessions) - len(carded))
    assert len(others) == pytest.approx(cards, rel=0.3)
    assert len(others) < without
    assert np.isin(others["session_id"], sessions["session_id"][sessions["player_id"].isna()]).all()


def test_correlations_of_no_sessions_are_refused(sessionized):
    with pytest.raises(UserError, match=explore_sessions.NONE_PASSES):
        list(explore_sessions.samples(cube.cube_of(sessionized), ["bets"], Filter(between={"bets": (1e9, None)}), None))


def test_a_shelf_keeps_its_columns_whatever_fails_between():
    def failing():
        yield pa.table({"lost": ["abc"]})
        raise OSError

    shelf = Shelf()
    shelf.put([pa.table({"a": [1], "b": ["x"]}), pa.table({"a": [2], "b": ["y"]})])
    early = shelf.table(["b"])
    with pytest.raises(OSError):
        shelf.put(failing())
    for number in range(20):
        shelf.put([pa.table({f"n{number}": [number, 0.5]})])
    assert "lost" not in shelf.names()
    assert shelf.table(["n7", "a"]).to_pydict() == {"n7": [7, 0.5], "a": [1, 2]}
    assert early.to_pydict() == {"b": ["x", "y"]}


def test_no_model_is_shown_more_than_the_most_sessions(clustered, monkeypatch):
    options = {"models": "tree", "transactions": 10, "classic_sessions": 1_000}
    whole = train.train(clustered, **options).summary
    monkeypatch.setattr(train, "MOST_TRAINING", 40)
    few = train.train(clustered, **options).summary
    assert few["split"] == whole["split"]
    assert few["results"][0]["training_sessions"] == 40 < whole["results"][0]["training_sessions"]


def test_a_search_that_cannot_fit_in_memory_is_refused(sessionized, monkeypatch):
    monkeypatch.setattr(prototypes, "BYTES_A_FEATURE", 10**12)
    with pytest.raises(UserError, match=r"sessions needs about .* of memory.*--where"):
        egm.find_prototypes(sessionized)
