"""A workspace that grows night by night comes to the same as one load, with the same ids throughout."""

from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.checksums import Files
from egm_core.errors import Question, UserError
from egm_core.ledger import layers
from egm_core.ledger.layers import Layers
from egm_core.results.cards import stored_play
from egm_core.results.days import daily_counts
from egm_core.results.ledger import current_ledger
from egm_core.results.sessions import DESCRIBING, session_frame
from egm_core.sessions import daily, features
from egm_core.steps import accounts, quality
from egm_core.steps.days import calendar_of
from egm_core.steps.export import sessions_table, transactions
from egm_core.steps.housekeeping import delete_results
from egm_core.steps.imports import remove_import
from egm_core.steps.sessions import carded_play, load_sessions, session_rows, sessionize, store_carded_play
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions.logs import ADD, by_hand, ingest, random_logs, write_log
from tests.support import SAMPLE_LOG

KEY = ["machine_id", "start"]


def assert_same(grown, whole):
    for read in (sessions_table, lambda w: pd.concat(transactions(w), ignore_index=True), quality.coverage):
        tables = [
            read(w).drop(columns=["session_id", "source_file", "source_line"], errors="ignore") for w in (grown, whole)
        ]
        pd.testing.assert_frame_equal(*tables)
    assert grown.get(kinds.SESSIONS).summary == whole.get(kinds.SESSIONS).summary
    pd.testing.assert_frame_equal(*(daily_counts(w.get(kinds.SESSIONS), "UTC") for w in (grown, whole)))
    kept = load_sessions(grown.get(kinds.SESSIONS), names := ["player_id", "start", "bets", "mean_stake"])
    pd.testing.assert_frame_equal(session_frame(grown.get(kinds.SESSIONS), names).astype({"player_id": "str"}), kept)
    cards = (carded_play(w, w.get(kinds.SESSIONS)) for w in (grown, whole))
    pd.testing.assert_frame_equal(*(play.assign(session_id=play["session_id"].isna()) for play in cards))
    first, second = ({**current_ledger(w).summary, "duplicates": 0, "replaced": 0} for w in (grown, whole))
    assert first == second


@pytest.fixture
def _short_memory(monkeypatch):
    """So that a few nights of a few minutes each have runs, and layers that are out of reach."""
    monkeypatch.setattr(layers, "RUN", 2)
    monkeypatch.setattr(layers, "RUN_SHARD_ROWS", 2)
    monkeypatch.setattr(daily, "FEW", 2)
    monkeypatch.setattr(layers, "_LOOKS_BACK", (10_000_000, 400_000_000, None))


def with_win_rows(rows):
    for row in rows:
        yield row | {"win": 0, "credit": row["credit"] - row["win"]}
        if row["win"]:
            yield row | {"event": "win", "amount": row["win"], "win": 0, "time": row["time"] + row["late"]}


@pytest.mark.usefixtures("_short_memory")
@settings(max_examples=10)
@given(random_logs(), st.data())
def test_nights_in_any_order_with_sessions_saved_between_equal_one_load(tmp_path_factory, rows, data):
    """The logs may lack credit or cash rows, and give wins as rows of their own, long after their plays."""
    folder, form = tmp_path_factory.mktemp("nights"), data.draw(st.sampled_from(["plain", "wins", "players"]))
    without = data.draw(st.sampled_from([[], ["credit"]]))
    if form == "wins":
        late = data.draw(st.sampled_from([0, 1, 45]))
        rows = sorted(with_win_rows([row | {"late": late} for row in rows]), key=lambda row: row["time"])
        without = [*without, "late"]
    if form == "players":
        rows = [row | {"event": "bet"} for row in rows]
    times = sorted({row["time"] for row in rows})
    cuts = sorted(data.draw(st.sets(st.sampled_from(times), max_size=3)) | {times[0], times[-1] + 1})
    nights = [[row for row in rows if start <= row["time"] < stop] for start, stop in pairwise(cuts)]
    grown, whole, ids = Workspace(folder / "grown"), Workspace(folder / "whole"), []
    for number, night in data.draw(st.permutations(list(enumerate(nights)))):
        ingest(grown, [write_log(folder / f"{number}.csv", night, without)], answers=ADD)
        ids.append(load_sessions(sessionize(grown, idle_seconds=180), KEY, weak=True))
        store_carded_play(grown, grown.get(kinds.SESSIONS))
    ingest(whole, [write_log(folder / "whole.csv", rows, without)], answers=ADD)
    sessionize(whole, idle_seconds=180)
    assert_same(grown, whole)
    assert ids[-1]["session_id"].is_unique
    assert pd.concat(ids).groupby("session_id")["start"].nunique().le(1).all()


def test_seventy_nights_with_a_late_file_overlaps_and_a_removal_equal_one_load(tmp_path):
    log = pd.read_parquet(simulate(tmp_path / "log.parquet", machines=2, days=70, seed=3).logs[0])
    grown, whole = Workspace(tmp_path / "grown"), Workspace(tmp_path / "whole")
    edges = [len(log) * night // 70 for night in range(71)]
    seen = []
    for night in [*range(20), *range(21, 30), 20, *range(30, 70)]:
        log[max(edges[night] - 30, 0) : edges[night + 1]].to_parquet(tmp_path / f"{night}.parquet")
        ingest(grown, [tmp_path / f"{night}.parquet"])
        if night == 60:
            other = pd.read_parquet(simulate(tmp_path / "other.parquet", machines=1, days=2, seed=4).logs[0])
            other.assign(machine_id="SIM-M9", player_id=None).to_parquet(tmp_path / "mistake.parquet")
            wrong = ingest(grown, [tmp_path / "mistake.parquet"])["imports"][0]["id"]
        if night == 64:
            remove_import(grown, number=wrong)
        if night % 3 == 0:
            seen.append(load_sessions(sessionize(grown), KEY, weak=True))
            store_carded_play(grown, grown.get(kinds.SESSIONS))
    ingest(whole, [tmp_path / "log.parquet"])
    sessionize(whole)
    assert_same(grown, whole)
    pairs = pd.concat(seen).drop_duplicates()
    assert pairs["session_id"].is_unique
    assert not pairs.duplicated(KEY).any()
    assert sum(one["rows_accepted"] for one in accounts.list_imports(grown)) == len(log)
    assert wrong in [result.id for result in delete_results(grown, [wrong])]
    assert_same(grown, whole)


def test_forty_overlapping_nights_take_little_more_disk_than_one_load(sessionized, workspace, tmp_path):
    header, *lines = SAMPLE_LOG.read_text().splitlines(keepends=True)
    for night in range(40):
        start, stop = (len(lines) * edge // 40 for edge in (night, night + 1))
        (tmp_path / "night.csv").write_text("".join([header, *lines[max(start - 30, 0) : stop]]))
        ingest(workspace, [tmp_path / "night.csv"])
        sessionize(workspace)
    grown, whole = (sum(f.stat().st_size for f in w.path.rglob("*") if f.is_file()) for w in (workspace, sessionized))
    assert workspace.get(kinds.SESSIONS).summary == sessionized.get(kinds.SESSIONS).summary
    assert grown / whole <= 1.5


def visit(start, machine="M"):
    rows = ((0, "cash_in", 10, 0, 10), (5, "bet", 1, 0, 9), (15, "cash_out", 9, 0, 0))
    return by_hand(*((start + time, *rest) for time, *rest in rows), machine=machine)


def test_a_night_stores_only_its_own_sessions_even_after_a_row_dated_years_ahead(workspace, tmp_path):
    ahead = by_hand((300_000_000, "cash_in", 5, 0, 5))
    for night in range(3):
        rows = [row for hour in range(5) for row in visit(86_400 * night + 3600 * hour + night * hour)]
        ingest(workspace, [write_log(tmp_path / f"{night}.csv", rows + ahead * (night == 0))], answers=ADD)
        saved = sessionize(workspace)
    assert saved.summary["sessions"] == 16
    assert len(Layers("sessions", [saved.files]).table()) == 5
    assert len(Layers("stretches", [current_ledger(workspace).files]).table()) == 5


def test_a_night_opens_no_rows_of_long_ago_even_for_a_new_machine_and_a_row_dated_years_ahead(
    workspace, tmp_path, monkeypatch
):
    def night(day, rows=()):
        rows = [*(row for hour in range(3) for row in visit(86_400 * day + (3600 + day) * hour)), *rows]
        ingest(workspace, [write_log(tmp_path / f"{day}.csv", rows)], answers=ADD if day < 61 else {})
        return sessionize(workspace)

    monkeypatch.setattr(daily, "FEW", 0)
    night(0)
    old = workspace.results()
    night(1, by_hand((300_000_000, "cash_in", 5, 0, 5), machine="Ahead"))
    night(30)
    night(60)
    opened, verify = set(), Files.verify
    monkeypatch.setattr(Files, "verify", lambda own, name, afresh: opened.add((own.path, name)) or verify(own, name))
    assert night(61, visit(86_400 * 61, "New")).summary["sessions"] == 17
    assert calendar_of(workspace).begun.shape[1] == 1
    read = {name for path, name in opened if path in [result.files.path for result in old]}
    assert "marks.npy" in read
    assert not read & {"part-00000.parquet", "stretches.parquet", "sessions.parquet", "ids.parquet.zst"}


def test_a_file_that_repeats_a_night_of_long_ago_under_new_dates_is_asked_about(workspace, tmp_path):
    log = pd.read_parquet(simulate(tmp_path / "log.parquet", machines=2, days=3, seed=5).logs[0])
    days = [rows for _, rows in log.groupby(log["timestamp"].dt.date)]
    for number, rows in enumerate([*days, days[1].assign(timestamp=days[1]["timestamp"] + pd.Timedelta(days=200))]):
        rows.to_parquet(last := tmp_path / f"{number}.parquet")
        if number < len(days):
            ingest(workspace, [last])
    with pytest.raises(Question, match="repeats play"):
        ingest(workspace, [last])


def test_a_correction_that_takes_away_a_card_shows_in_the_totals(workspace, tmp_path):
    def carded(start, card):
        return [row | {"player": card} for row in visit(start)]

    first, right, later = carded(0, "a"), carded(90_000, "b"), carded(200_000, "c")
    wrong = [row | {"player": "mistaken"} for row in right]
    for name, rows, answer in [("1", first, "add"), ("2", wrong, "add"), ("3", right, "replace"), ("4", later, "add")]:
        rows = [row | {"amount": row["amount"] + (name == "2")} for row in rows]
        ingest(workspace, [write_log(tmp_path / f"{name}.csv", rows, ["credit"])], answers={"overlap": answer})
    ingest(whole := Workspace(tmp_path / "whole"), [write_log(tmp_path / "all.csv", first + right + later, ["credit"])])
    assert current_ledger(workspace).summary["players"] == 3
    sessionize(workspace), sessionize(whole)
    assert_same(workspace, whole)


@pytest.mark.parametrize("tied", [False, True], ids=["no session between", "a session starts as it ends"])
def test_a_cards_run_of_orphans_goes_on_into_the_next_night(workspace, tmp_path, tied):
    orphans = by_hand((0, "bet", 1, 0, 3), (60, "bet", 1, 0, 2))
    rest = by_hand((60, "cash_in", 5, 0, 7), (70, "bet", 1, 0, 6)) * tied + by_hand((120, "bet", 1, 0, 5))
    rows = [row | {"player": "a"} for row in orphans + rest]
    for name, night in enumerate((rows[:-1], rows[-1:])):
        ingest(workspace, [write_log(tmp_path / f"{name}.csv", night + visit(0, "Other") * (name == 0))], answers=ADD)
        afresh = carded_play(workspace, saved := sessionize(workspace))
        store_carded_play(workspace, saved)
    pd.testing.assert_frame_equal(carded_play(workspace, saved), afresh)
    assert afresh["bets"].tolist() == ([2, 2] if tied else [3])


def test_stored_play_follows_the_features_that_each_night_asks_for(workspace, tmp_path):
    asked = ["bets", "stake_after_win"], ["bets"], ["stake_after_win", "wagered"], ["wagered", "stake_after_win"]
    for night, names in enumerate(asked):
        rows = [row | {"player": "a"} for row in visit(1_000 * night)]
        ingest(workspace, [write_log(tmp_path / f"{night}.csv", rows)], answers=ADD)
        afresh = carded_play(workspace, saved := sessionize(workspace))
        store_carded_play(workspace, saved, names)
        assert set(stored_play(workspace, saved, names).summary["features"]) == set(names)
        assert len(afresh) == night + 1
        for columns in ([*DESCRIBING, *names], ["session_id", "duration"]):  # the second is never stored
            pd.testing.assert_frame_equal(carded_play(workspace, saved, columns), afresh[columns])


def test_an_id_holds_through_thresholds_and_deletions_and_is_never_used_twice(workspace, tmp_path):
    rows = by_hand((0, "cash_in", 1, 0, 1), (5, "bet", 1, 0, 0), (105, "cash_in", 1, 0, 1), (110, "bet", 1, 0, 0))
    ingest(workspace, [write_log(tmp_path / "1.csv", [*rows, *visit(5000)])])

    def ids(**given):
        return load_sessions(sessionize(workspace, **given), [], weak=True)["session_id"].tolist()

    assert (ids(), ids(idle_seconds=60), ids()) == ([1, 2], [1, 3, 2], [1, 3, 2])
    delete_results(workspace, [workspace.get(kinds.SESSIONS).id])
    ingest(workspace, [write_log(tmp_path / "0.csv", visit(-5000))])
    assert (ids(defaults=True), ids(idle_seconds=60)) == ([4, 1, 2], [4, 1, 3, 2])
    assert session_rows(workspace, workspace.get(kinds.SESSIONS), [3])["amount"].tolist() == [1, 1]
    with pytest.raises(UserError, match="ids from being used twice"):
        delete_results(workspace, [workspace.get(kinds.SESSION_IDS).id])


def test_a_new_feature_says_what_to_run_and_then_works_on_old_logs(sessionized, monkeypatch):
    old = sessionized.get(kinds.SESSIONS)
    monkeypatch.setitem(
        features.FEATURES, "double", features.Feature("double", "Double", "", "", lambda t: 2 * t["rows"])
    )
    assert "double" not in sessions_table(sessionized)
    with pytest.raises(UserError, match="egm sessionize"):
        load_sessions(old, ["double"])
    new = load_sessions(sessionize(sessionized), ["double"])
    assert new.to_numpy().tolist() == (load_sessions(old, ["transactions"]) * [1, 2]).to_numpy().tolist()
