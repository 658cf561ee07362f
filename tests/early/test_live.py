import json
import subprocess
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.early import following
from egm_core.early.following import Floor, Row
from egm_core.errors import UserError
from egm_core.ledger.parts import UNKNOWN
from egm_core.logs.schema import BET, CASH_IN, CASH_OUT
from egm_core.sessions.rule import SessionRule
from egm_core.steps.classify import classify
from egm_core.steps.clustering import cluster
from egm_core.steps.live import Follower
from egm_core.store import kinds
from tests.support import EGM, ROOT, SAMPLE_LOG, egm, egm_error, shared


def with_win_rows(log):
    """Each prize on a row of its own, and the credit before it on the play."""
    won = log[log["win"].astype(float) > 0]
    plays = log.copy()
    plays.loc[won.index, "credit"] = (won["credit"].astype(float) - won["win"].astype(float)).map("{:.2f}".format)
    return pd.concat([plays, won.assign(event="win", amount=won["win"])]).sort_index(kind="stable").drop(columns="win")


FORMS = {
    "as it is": lambda log: log,
    "rebuilt credit": lambda log: log.drop(columns="credit"),
    "win rows": with_win_rows,
    "win rows and rebuilt credit": lambda log: with_win_rows(log).drop(columns="credit"),
    "begun in mid-session, on new games": lambda log: log[7:].assign(game_id="new " + log["game_id"]),
}


def pieces(data, seed=0):
    """Bytes cut anywhere: into crumbs at first, then into larger pieces."""
    cuts = [*range(0, 900, 37), *sorted(np.random.default_rng(seed).choice(range(900, len(data)), 6, replace=False))]
    return [data[start:stop] for start, stop in zip(cuts, [*cuts[1:], None], strict=True)]


def assert_live_equals_batch(workspace, file, key, **options):
    batch = classify(workspace, [file], **options)
    follower = Follower(workspace, endings=True, **options)
    lines = pd.DataFrame(follower.read(pieces(file.read_bytes())))
    lines[["start", "timestamp"]] = lines[["start", "timestamp"]].apply(pd.to_datetime)
    expected = batch.sessions.set_index([key, "start"]).sort_index()
    lines = lines.set_index([key, "start"])
    ends = lines[lines["event"].isin(["ended", "unfinished"])].sort_index()
    assert ends.index.tolist() == expected.index.tolist()
    assert ends["transactions"].tolist() == expected["transactions"].tolist()
    assert ends["timestamp"].tolist() == expected["end"].tolist()
    assert follower.counts["orphans"] == batch.summary["orphans"]

    decided = expected[expected["status"] == "decided"]
    answers = lines[lines["event"].isin(["decided", "changed"])].groupby([key, "start"])
    for live, columns in (
        (answers.last()[["persona", "transactions", "probability"]], ["persona", "decided_after", "probability"]),
        (answers.first()[["persona", "transactions"]], ["first_persona", "first_decided_after"]),
    ):
        assert live.to_numpy().tolist() == decided[columns].to_numpy().tolist()
    assert 5 < len(decided) < len(expected)
    return batch, follower


@pytest.mark.parametrize("run", [0, 1], ids=["network", "forest"])
@pytest.mark.parametrize("form", FORMS)
def test_live_equals_batch(trained, small_log, tmp_path, run, form):
    FORMS[form](small_log).to_csv(tmp_path / "log.csv", index=False)
    options = {"classifiers": trained.results(kinds.CLASSIFIERS)[run].id, "confidence": 0.5, "steady": 1 + run}
    _, follower = assert_live_equals_batch(trained, tmp_path / "log.csv", "machine_id", **options)
    assert follower.counts["rows_skipped"] == 0


def test_live_equals_batch_on_a_real_log_of_players_with_a_saved_mapping(workspace, small_log, tmp_path):
    bets = pd.read_csv(shared("roulette/bets.csv"), dtype=str).sort_values(["bet_date", "bet_time"], kind="stable")
    bets.to_csv(tmp_path / "bets.csv", index=False)
    mapping = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
    egm(workspace, "ingest", tmp_path / "bets.csv", *(word for pair in mapping for word in ("--map", pair)))
    egm(workspace, "sessionize", "--idle-seconds", 100)
    cluster(workspace, algorithm="kmeans", k=3, resamples=0)
    egm(workspace, "train", "--model", "knn", "--transactions", 10)
    batch, _ = assert_live_equals_batch(workspace, tmp_path / "bets.csv", "player_id")
    assert batch.summary["sessions"] == workspace.latest(kinds.SESSIONS).summary["sessions"]
    small_log.to_csv(tmp_path / "machines.csv", index=False)
    assert "has cash rows" in egm_error(workspace, "classify", tmp_path / "machines.csv")
    with pytest.raises(UserError, match="has cash rows"):
        next(Follower(workspace).read([(tmp_path / "machines.csv").read_bytes()]))


def test_batch_writes_a_row_a_session_and_leaves_the_workspace_alone(trained, small_log, tmp_path):
    log, out, before = tmp_path / "log.csv", tmp_path / "out.csv", trained.results()
    log.write_text(small_log.to_csv(index=False) + "SIM-M2,yesterday,bet,1,,1,G01,,SIM-V1\n")
    printed = egm(trained, "classify", log, "--out", out, "--confidence", 0.7)
    written = pd.read_csv(out)
    assert (len(written), written["persona"].count()) == (printed["sessions"], printed["decided"])
    assert written["probability"].min() >= 0.7
    assert set(written["status"][written["persona"].isna()]) == {"not yet"}
    assert [reject["line"] for reject in printed["first_rejects"]] == [5_002]
    assert trained.results() == before
    assert "the log itself" in egm_error(trained, "classify", log, "--follow", "--out", log)
    assert "egm train --model knn" in egm_error(trained, "classify", log, "--model", "knn")


def test_a_log_without_the_models_inputs_is_refused(trained, small_log, tmp_path):
    small_log.drop(columns="game_id").to_csv(tmp_path / "log.csv", index=False)
    assert "no game column" in egm_error(trained, "classify", tmp_path / "log.csv")
    with pytest.raises(UserError, match="no game column"):
        next(Follower(trained).read(pieces((tmp_path / "log.csv").read_bytes())))
    bets = pd.read_csv(SAMPLE_LOG, dtype=str, nrows=6_000).query("event == 'bet'")
    with pytest.raises(UserError, match="no cash-in or cash-out rows"):
        next(Follower(trained).read([bets.to_csv(index=False).encode()]))


def test_bad_lines_and_late_rows_are_reported_and_change_nothing(trained, small_log):
    lines = small_log[:1500].to_csv(index=False).encode().splitlines(keepends=True)
    clean = list(Follower(trained).read([b"".join(lines)]))
    bad = [b"nonsense\n", b"SIM-M2,2025-01-06 00:1\n", b"\xff\xfe,,\x00\n", b'SIM-M2,"never closed\n', lines[2]]
    skipped = []
    follower = Follower(trained, skipped=lambda line, reason: skipped.append(line))
    littered = list(follower.read([b"".join(lines[:300]), *bad, b"".join(lines[300:])]))
    assert skipped == [301, 302, 303, 304, 305]
    assert [line | {"line": 0} for line in littered] == [line | {"line": 0} for line in clean] != []


def test_the_command_answers_on_standard_input_before_it_closes(trained, small_log):
    text = small_log[:1500].to_csv(index=False).encode()
    expected = list(Follower(trained).read([text]))
    command = [*EGM, "classify", "-", "--follow", "--workspace", trained.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        process.stdin.write(text[:-9])
        process.stdin.flush()
        first = process.stdout.readline()
        process.stdin.write(text[-9:])
        process.stdin.close()
        rest = process.stdout.readlines()
        watchdog.cancel()
    assert process.returncode == 0
    assert [json.loads(line) for line in [first, *rest]] == expected


def row(second, event=BET, amount=100, machine="M", player=None):
    return Row(second * 10**6, event, amount, 0, 0, UNKNOWN, UNKNOWN, 0, machine, player, "G")


def ended(floor):
    floor.close()
    return [(moment.session.start // 10**6, moment.transactions) for moment in floor.moments if moment.kind != "check"]


def test_credit_left_by_a_lost_row_goes_once_the_machine_has_stood_for_an_hour():
    floor = Floor(SessionRule.for_log(True), True, [5])
    for start, put_in in ((0, 300), (4000, 100), (4500, 100)):
        floor.add(row(start, CASH_IN, put_in))
        floor.add(row(start + 5))
    assert ended(floor) == [(0, 2), (4000, 2), (4500, 2)]


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 180, 181]),
            st.sampled_from([CASH_IN, BET, CASH_OUT]),
            st.sampled_from([1, 99, 100, 200]),
        )
    )
)
def test_sessions_follow_the_rule_as_written(steps):
    floor, expected, clock, credit, is_open = Floor(SessionRule.for_log(True), True, [5]), [], 0, 0, False
    for gap, event, amount in steps:
        clock += gap
        floor.add(row(clock, event, amount))
        is_open = is_open and not (credit < 100 and gap > 180)
        credit = credit + amount if event == CASH_IN else max(credit - amount, 0)
        if not is_open and event == CASH_IN:
            is_open, expected = True, [*expected, (clock, 0)]
        if is_open:
            expected[-1] = (expected[-1][0], expected[-1][1] + 1)
        is_open = is_open and not (credit < 100 and event == CASH_OUT)
    assert ended(floor) == expected


def test_a_late_cash_out_still_empties_a_rebuilt_credit():
    floor = Floor(SessionRule.for_log(True), True, [5])
    rows = [
        row(0, CASH_IN, 5000),
        row(9, CASH_IN, 1000),
        row(5, CASH_OUT, 5000),
        row(20, CASH_OUT, 1000),
        row(30, CASH_IN),
    ]
    assert [floor.add(each) is None for each in rows] == [True, True, False, True, True]
    assert ended(floor) == [(0, 3), (30, 1)]


def test_one_row_from_the_future_does_not_silence_a_machine():
    floor = Floor(SessionRule.for_log(False), False, [5])
    taken = [floor.add(row(second)) is None for second in [0, 10**9, *range(1, 20)]]
    assert taken.count(False) == following.LATE_IN_A_ROW - 1
    assert ended(floor)[-1][1] >= 15


def test_memory_is_bounded_in_rows_and_in_players(monkeypatch):
    monkeypatch.setattr(following, "MOST_LANES", 50)
    floor = Floor(SessionRule.for_log(False), False, [5, 10])
    for second in range(1000):
        floor.add(row(second, player="stays"))
        floor.add(row(second, player=f"passes {second}"))
    assert len(floor.lanes) == 50
    assert max(len(lane.session.games) for lane in floor.lanes.values() if lane.session) == 10
    assert sorted(transactions for _, transactions in ended(floor)) == [1] * 1000 + [1000]
