"""The features that only some sessions show: their values, and that nothing takes a missing one for zero."""

import shutil

import numpy as np
import pandas as pd
import pytest

from egm_core.early.prefixes import Layout
from egm_core.early.tabular import feature_table
from egm_core.errors import UserError
from egm_core.personae.cluster_figures import ClusterFigures, cluster_sizes
from egm_core.personae.drift import drift
from egm_core.personae.profiles import profile
from egm_core.personae.rules import find_rule
from egm_core.results.ledger import current_ledger
from egm_core.results.personae import load_persona_model
from egm_core.sessions.features import partial_features
from egm_core.steps.clustering import cluster, load_labels, load_model
from egm_core.steps.export import sessions_table
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import carded_play, load_sessions, session_rows, sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions.logs import ADD, by_hand, ingest, sessions_from, write_log
from tests.sessions.test_rule import assert_as_the_plain_loop
from tests.store.make_fixture import FORMATS
from tests.support import egm

PARTIAL = partial_features()


def test_a_worked_session_and_one_too_short(workspace, tmp_path):
    rows = by_hand(
        (0, "cash_in", 20, 0, 20),
        (5, "bet", 1, 3, 22),  # a win
        (15, "bet", 2, 0.5, 20.5),  # a disguised loss
        (21, "bet", 2, 0, 18.5),
        (61, "bet", 2, 0, 16.5),  # the run goes on across a gap
        (64, "cash_in", 5, 0, 21.5),  # and a cash-in
        (66, "bet", 2, 0, 19.5),
        (68, "bet", 8, 0, 11.5),
        (168, "bet", 2, 0, 9.5),
        (170, "cash_out", 9.5, 0, 0),
        (900, "cash_in", 1, 0, 1),
        (905, "bet", 1, 0, 0),
    )
    long, short = sessions_from(workspace, [write_log(tmp_path / "log.csv", rows)])[1].to_dict("records")
    assert {name: long[name] for name in PARTIAL if name != "game_change_rate"} == pytest.approx(
        {"stake_change_rate": 3 / 6, "stake_after_win": 2, "pause_after_win": 10, "stake_after_disguised_loss": 1,
         "pause_after_disguised_loss": 6, "stake_after_losses": 1, "pause_after_losses": (2 + 60) / 2,
         "final_stake_ratio": 2 / (19 / 7), "final_losses": 5, "ends_in_cash_out": 1}
    )  # fmt: skip
    assert {n: short[n] for n in PARTIAL if not np.isnan(short[n])} == {"final_losses": 1, "ends_in_cash_out": 0}
    assert egm(workspace, "sql", "SELECT count(*), count(pause_after_win) FROM sessions")["rows"] == [[2, 1]]


def losing_play(seed, count=1500):
    """Long sessions with long runs of losses, broken often by gaps, cash and changes of game."""
    random, rows, time, credit = np.random.default_rng(seed), [], 0, 0
    for _ in range(count):
        event = random.choice(["bet", "bonus", "cash_in", "cash_out"], p=[0.8, 0.05, 0.11, 0.04])
        amount = credit or 5 if event == "cash_out" else int(random.choice([50, 50, 100, 200]))
        win = int(random.choice([0, 0, 0, 0, 0, 50, 400])) * (event in ("bet", "bonus"))
        time += int(random.choice([2, 3, 3, 5, 12, 30, 70, 200]))
        credit = credit + amount if event == "cash_in" else max(credit - amount, 0) + win
        rows.append({"machine": "M", "time": time, "event": str(event), "amount": amount, "win": win, "credit": credit})
        rows[-1] |= {"game": "g" if random.random() < 0.9 else "h", "player": "p"}
    return rows


def test_they_equal_a_plain_loop_over_nights_and_under_other_thresholds(workspace, tmp_path):
    rows = losing_play(0)
    for night in range(5):
        ingest(workspace, [write_log(tmp_path / f"{night}.csv", rows[300 * night : 300 * night + 300])], answers=ADD)
        saved = sessionize(workspace)
    assert len(saved.chain()) == 5
    own = carded_play(workspace, saved).dropna(subset="session_id")[PARTIAL].reset_index(drop=True)
    pd.testing.assert_frame_equal(own, load_sessions(saved, PARTIAL, weak=True)[PARTIAL])
    for idle in (180, 60, 10):
        summary = sessionize(workspace, idle_seconds=idle).summary
        assert_as_the_plain_loop(rows, summary, sessions_table(workspace), idle=idle)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_workspace_gets_them_by_saving_sessions_and_keeps_them_after_a_night(version, tmp_path):
    shutil.unpack_archive(FORMATS / f"{version}.tar.xz", tmp_path, filter="data")
    workspace = Workspace(tmp_path / "workspace")
    ids = load_sessions(workspace.get(kinds.SESSIONS), [], weak=True)
    before = load_sessions(sessionize(workspace), ["end", *PARTIAL], weak=True)
    assert set(ids["session_id"]) <= set(before["session_id"])
    assert before["pause_after_losses"].count() > len(before) / 3
    ingest(workspace, [tmp_path / "later.csv"])
    assert len(current_ledger(workspace).chain()) == 1  # cut anew, so that later nights are layers again
    after = load_sessions(sessionize(workspace), ["end", *PARTIAL], weak=True)
    same = before.merge(after[["session_id", "end"]])
    assert len(same) > 0.9 * len(before)
    pd.testing.assert_frame_equal(same, after.merge(same[["session_id", "end"]]))


def test_a_clustering_counts_a_missing_value_as_the_median_and_labels_every_session(sessionized):
    names = ["bets", "pause_after_disguised_loss"]
    run = cluster(sessionized, features=names, algorithm="kmeans", k=3, resamples=0)
    frame = load_sessions(run.source(kinds.SESSIONS), names)
    gaps = frame[names[1]].isna()
    assert gaps.any() and any(f"{gaps.sum()} sessions without" in note for note in run.summary["notes"])
    labels = load_labels(run)["cluster"]
    assert (labels == load_model(run).assign(frame.fillna(frame.median()))).all()
    assert cluster_sizes(run.folder) == labels.value_counts().to_dict()
    assert all(weight["explained"] > 0 for weight in run.summary["weights"])
    published = publish(sessionized)
    assert published.summary["agreement"] == 1
    assert (load_persona_model(published).assign(frame[["bets"]]) < -1).all()  # a log without wins has no persona


def test_a_feature_that_no_session_shows_is_left_out_or_refused(workspace, tmp_path):
    rows = [by_hand((900 * n, "cash_in", n, 0, n), (900 * n + 5, "bet", n, 0, 0)) for n in range(1, 7)]
    sessions_from(workspace, [write_log(tmp_path / "log.csv", [row for visit in rows for row in visit])])
    run = cluster(workspace, features="wagered,stake_change_rate", algorithm="kmeans", k=2)
    assert run.summary["missing"] == {"stake_change_rate": "no session has two bets"}
    with pytest.raises(UserError, match="no session has two bets"):
        cluster(workspace, features="stake_change_rate")


def test_profiles_rules_and_drift_go_by_the_sessions_that_have_a_value():
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 300)
    pause = np.where((groups == 2) | (random.random(900) < 0.2), np.nan, random.uniform(2, 4, 900) + 5 * groups)
    frame = pd.DataFrame({"session_id": np.arange(900), "bets": 5.0, "pause_after_win": pause})
    digest = ClusterFigures.of(frame, groups, ["bets", "pause_after_win"])
    table = profile(digest, {0: 0, 1: 1, 2: 2}).table.xs("pause_after_win", level="feature")
    by = frame.groupby(groups)["pause_after_win"]
    np.testing.assert_allclose(table[["median", "known"]].T, [by.median(), by.count() / 300])
    np.testing.assert_allclose(table["chance"], [0, 1, np.nan])
    rule = find_rule(digest.sample, groups == 0, digest.features)
    assert (rule.precision, rule.conditions[0].above) == (1, False)

    then = frame.assign(cluster=0, start=pd.Timestamp("2025-01-01", tz="UTC"))
    for added, names in ((0, []), (9, ["pause_after_win"])):
        now = then.assign(session_id=then["session_id"] + 900, pause_after_win=pause + added)
        assert [shift["name"] for shift in drift(now, then, [], 0.01, "UTC")["shifts"]] == names


def test_early_classifiers_are_not_shown_them(sessionized):
    saved = sessionized.get(kinds.SESSIONS)
    rows = session_rows(sessionized, saved, load_sessions(saved, [])["session_id"][:20], cents=True)
    table = feature_table(rows, 20, Layout(saved.summary["traits"], dict(saved.params), []))
    assert "mean_stake" in table and not set(PARTIAL) & set(table)
