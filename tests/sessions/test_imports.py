import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.errors import UserError
from egm_core.ledger import ledger, parts
from egm_core.results.freshness import notice, withdrawn
from egm_core.sessions import building
from egm_core.steps import accounts, quality
from egm_core.steps.export import sessions_table
from egm_core.steps.imports import remove_import
from egm_core.steps.sessions import current_sessions, session_rows, sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions.logs import by_hand, ingest, random_logs, sessions_from, write_log
from tests.support import SAMPLE_LOG, egm, egm_error

VISIT = by_hand((0, "cash_in", 10, 0, 10), (5, "bet", 1, 0, 9), (9, "bet", 1, 3, 11), (15, "cash_out", 11, 0, 0))


def same_sessions(folder, rows, files, **options):
    _, whole = sessions_from(Workspace(folder / "whole"), [write_log(folder / "whole.csv", rows, **options)])
    summary, pieces = sessions_from(Workspace(folder / "pieces"), files)
    pd.testing.assert_frame_equal(pieces.drop(columns="session_id"), whole.drop(columns="session_id"))
    assert summary["rows"] == len(rows)


@settings(max_examples=25)
@given(random_logs(), st.data())
def test_exports_cut_anywhere_give_the_sessions_of_one_file(tmp_path_factory, rows, data):
    """They may overlap, come in any order, and lack the credit."""
    folder = tmp_path_factory.mktemp("cut")
    times = sorted({row["time"] for row in rows})
    end = data.draw(st.sampled_from(times))
    start = data.draw(st.sampled_from([end + 1, *(time for time in times if time <= end)]))
    halves = [[row for row in rows if row["time"] <= end], [row for row in rows if row["time"] >= start]]
    without = data.draw(st.sampled_from([[], ["credit"]]))
    files = [write_log(folder / f"{i}.csv", half, without) for i, half in enumerate(halves) if half]
    same_sessions(folder, rows, data.draw(st.permutations(files)), without=without)


@settings(max_examples=10)
@given(random_logs(), st.randoms())
def test_rows_in_any_order_keep_their_sequence(tmp_path_factory, rows, random):
    folder = tmp_path_factory.mktemp("order")
    numbered = [row | {"sequence": number} for number, row in enumerate(rows)]
    random.shuffle(numbered)
    same_sessions(folder, rows, [write_log(folder / "shuffled.csv", numbered)])


def test_a_newest_first_export_keeps_its_ties_in_order(tmp_path):
    rows = by_hand((0, "cash_in", 5, 0, 5), (0, "bet", 1, 0, 4), (4, "bet", 1, 0, 3), (9, "cash_out", 3, 0, 0))
    same_sessions(tmp_path, rows, [write_log(tmp_path / "reversed.csv", rows[::-1])])


def test_small_parts_and_shards_change_nothing(sessionized, workspace, tmp_path, monkeypatch):
    for module, name in ((parts, "PART_ROWS"), (ledger, "SHARD_ROWS"), (building, "SHARD_STRETCHES")):
        monkeypatch.setattr(module, name, 500 if module is building else 10_000)
    lines = SAMPLE_LOG.read_text().splitlines(keepends=True)
    files = [tmp_path / f"{start}.csv" for start in range(1, len(lines), 30_000)]
    for file in files:
        file.write_text("".join([lines[0], *lines[int(file.stem) : int(file.stem) + 30_500]]))
    pd.testing.assert_frame_equal(sessions_from(workspace, files)[1], sessions_table(sessionized))
    rows = [session_rows(each, current_sessions(each), [1, 300, 589]) for each in (workspace, sessionized)]
    pd.testing.assert_frame_equal(*rows)


def test_the_same_file_twice_counts_once_but_twin_plays_in_it_both_count(workspace, tmp_path):
    twins = by_hand((0, "cash_in", 10), (5, "bet", 1), (5, "bet", 1))
    file = write_log(tmp_path / "twins.csv", twins)
    assert ingest(workspace, [file])["rows_accepted"] == 3
    again = ingest(workspace, [file])
    assert (again["rows_read"], again["rows_accepted"], again["rows_duplicate"], again["wagered"]) == (3, 0, 3, 2)
    assert len(workspace.results(kinds.IMPORT)) == 1
    triplets = ingest(workspace, [write_log(tmp_path / "triplets.csv", [*twins, twins[-1]])])
    assert (triplets["rows_accepted"], triplets["rows_duplicate"], triplets["wagered"]) == (1, 3, 3)


def test_the_same_file_read_another_way_is_refused_unless_it_only_adds_rows(workspace, tmp_path):
    file = write_log(tmp_path / "log.csv", [*VISIT, *by_hand((20, "top up", 5, 0, 5))])
    assert egm(workspace, "ingest", file)["rows_rejected"] == 1
    assert "count twice" in egm_error(workspace, "ingest", file, "--cents")
    mended = egm(workspace, "ingest", file.rename(tmp_path / "renamed.csv"), "--event", "top up=cash_in")
    assert (mended["rows_accepted"], mended["wagered"], mended["cash_in"]) == (1, 2, 15)


def test_an_overlap_that_writes_wins_another_way_is_asked_about(workspace, tmp_path):
    ingest(workspace, [write_log(tmp_path / "folded.csv", VISIT)])
    apart = by_hand((0, "cash_in", 10), (5, "bet", 1), (9, "bet", 1), (10, "win", 3), (15, "cash_out", 11))
    assert "count twice" in egm_error(workspace, "ingest", write_log(tmp_path / "apart.csv", apart))


def test_a_later_log_ends_an_unfinished_session_and_folds_its_win(workspace, tmp_path):
    evening = write_log(tmp_path / "1.csv", by_hand((590, "cash_in", 10), (598, "bet", 1)))
    morning = write_log(tmp_path / "2.csv", by_hand((601, "win", 4), (610, "cash_out", 13)))
    assert sessions_from(workspace, [evening])[1]["weak_reason"].tolist() == ["unfinished"]
    summary, table = sessions_from(workspace, [morning])
    assert (summary["kept"], summary["orphans"]) == (1, 0)
    assert table.loc[0, ["transactions", "won", "credit_left", "max_credit"]].tolist() == [3, 4, 0, 13]


def test_cash_rows_that_come_later_move_sessions_from_players_to_machines(tmp_path):
    rows = [row | {"player": "p"} for row in [*by_hand((-900, "bet", 1, 0, 0)), *VISIT]]
    same_sessions(
        tmp_path, rows, [write_log(tmp_path / "bets.csv", rows[:1]), write_log(tmp_path / "cash.csv", rows[1:])]
    )


def test_removing_an_import_keeps_the_rows_that_another_holds(workspace, tmp_path):
    sessions_from(workspace, [write_log(tmp_path / "a.csv", VISIT[:3]), write_log(tmp_path / "b.csv", VISIT[1:])])
    before = current_sessions(workspace)
    first, second = egm(workspace, "imports", "list")["imports"]
    assert (second["rows_accepted"], second["rows_duplicate"]) == (1, 2)
    assert egm(workspace, "imports", "remove", first["id"])["transactions"] == 3
    assert [(i["name"], i["rows_accepted"]) for i in accounts.list_imports(workspace)] == [("b.csv", 3)]
    assert "still count a.csv, which has been removed" in notice(workspace, before).text
    assert len(session_rows(workspace, before, [1])) == 4
    remove_import(workspace, number=second["id"])
    assert "no transactions" in egm_error(workspace, "sessionize")
    assert ingest(workspace, [tmp_path / "a.csv"])["rows_accepted"] == 3


def test_a_correction_outdates_only_the_results_that_counted_its_rows(workspace, tmp_path):
    def night(name, day, win):
        rows = [row | {"time": row["time"] + 200_000 * day} for row in VISIT]
        rows[2]["win"] = win
        ingest(workspace, [write_log(tmp_path / name, rows, ["credit"])], answers={"overlap": "replace"})
        return sessionize(workspace)

    first, second = night("a.csv", 0, 300), night("b.csv", 1, 400)
    night("b2.csv", 1, 500)
    assert [withdrawn(workspace, one) for one in (first, second)] == [[], ["rows that b2.csv has replaced"]]
    night("a2.csv", 0, 600)
    assert withdrawn(workspace, first) == ["rows that a2.csv has replaced"]
    remove_import(workspace, number=workspace.results(kinds.IMPORT)[-1])
    restored = sessionize(workspace)
    assert withdrawn(workspace, first) == withdrawn(workspace, restored) == []
    night("a3.csv", 0, 700)  # as many of a.csv's rows as were replaced before
    assert withdrawn(workspace, first) == withdrawn(workspace, restored) == ["rows that a3.csv has replaced"]


def test_a_players_log_is_not_mixed_into_a_machine_log(workspace, tmp_path):
    ingest(workspace, [write_log(tmp_path / "floor.csv", VISIT)])
    online = write_log(tmp_path / "online.csv", [VISIT[1] | {"player": "p"}], without=["machine"])
    with pytest.raises(UserError, match="separate workspaces"):
        ingest(workspace, [online])


def test_coverage_uses_local_days_and_mismatches_name_their_line(workspace, tmp_path):
    egm(workspace, "workspace", "time-zone", "atlantic/azores")  # an hour behind: midnight is 4,200 s in
    rows = by_hand((0, "cash_in", 10, 0, 10), (4199, "bet", 1, 0, 9), (4200, "bet", 1, 0, 5), (4205, "bet", 1, 0, 4))
    ingest(workspace, [write_log(tmp_path / "log.csv", rows)])
    days = quality.coverage(workspace)
    assert (days["day"].dt.day.tolist(), days["rows"].tolist()) == ([1, 2], [2, 2])
    wrong = pd.concat(quality.credit_mismatches(workspace))
    assert wrong[["file", "line", "machine_id", "credit", "expected_credit"]].to_numpy().tolist() == [
        ["log.csv", 4, "M", 5, 8]
    ]
    assert "would shift" in egm_error(workspace, "workspace", "time-zone", "UTC")


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_exported_transactions_import_to_the_same_sessions(sessionized, workspace, tmp_path, suffix):
    out = tmp_path / f"transactions{suffix}"
    assert egm(sessionized, "export", "transactions", out)["rows"] == 84_933
    original = sessions_table(sessionized)
    pd.testing.assert_frame_equal(sessions_from(workspace, [out])[1], original)
    rows = pd.read_csv(out) if suffix == ".csv" else pd.read_parquet(out)
    assert rows.groupby("session_id").size().tolist() == original["transactions"].tolist()
