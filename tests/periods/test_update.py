"""`egm update`, night after night."""

import os
import shutil
import threading

import pandas as pd
import pytest

import egm_core
from egm_core.logs.files.sources import Source
from egm_core.results.official import latest_assignment, official_sessions
from egm_core.steps import arrivals
from egm_core.steps.days import calendar_of
from egm_core.store import kinds
from tests.sharing import built_once
from tests.support import egm, egm_error


@built_once
def floor(tmp_path_factory):
    """Five days from 6 January 2025 at three venues, in short sessions."""
    folder = tmp_path_factory.mktemp("floor")
    made = egm_core.simulate(folder / "all.csv", machines=12, days=5, shares={"Less-engaged Players": 0.9})
    return pd.read_csv(made.logs[0], dtype=str)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 0)


def day(floor, number):
    return floor[floor["timestamp"].str.startswith(f"2025-01-{number:02}")]


def drop(folder, floor, *days):
    for number in days:
        day(floor, number).to_csv(folder / f"day-{number}.csv", index=False)


def stored(workspace):
    return workspace.get(kinds.LEDGER).summary["transactions"]


def test_a_second_run_reads_and_stores_nothing(workspace, folder, floor, monkeypatch):
    drop(folder, floor, 6)
    (folder / "north").mkdir()
    drop(folder / "north", floor, 7)
    strays = {
        ".DS_Store": "\0\1", "~$day.xlsx": "lock", "day.truth.csv": "a,b\n1,2\n", "report.html": "<html>",
        "notes.txt": "The export runs at 04:30.\nAsk if late.\n", "empty.csv": "",
        "venues.csv": "venue_id,region,venue_type\nSIM-V1,North,Club\n",
    }  # fmt: skip
    for name, text in strays.items():
        (folder / name).write_text(text)
    night = egm(workspace, "update", folder)
    assert [one["name"] for one in night["imports"]] == ["day-6.csv", "north/day-7.csv"]
    assert night["passed_over"] == ["empty.csv", "notes.txt", "venues.csv"]
    assert night["rows_accepted"] == len(day(floor, 6)) + len(day(floor, 7))
    assert night["markers"] == workspace.get(kinds.RISK_MARKERS).id

    before, opened, real = workspace.results(), set(), Source.open
    monkeypatch.setattr(Source, "open", lambda source: opened.add(source.name) or real(source))
    assert egm(workspace, "update", folder)["unchanged"] == 2
    assert not any("day-" in name for name in opened)
    (folder / "day-6.csv").rename(folder / "north" / "monday.csv")
    assert egm(workspace, "update", *folder.iterdir())["imports"] == []
    assert workspace.results() == before


def test_a_file_that_was_cut_inside_a_row_and_grew_counts_once(workspace, folder, floor):
    rows = day(floor, 6)[["machine_id", "timestamp", "event", "win", "amount"]]
    text = rows.to_csv(index=False).replace(".00\n", "\n")  # with whole amounts, a cut one looks whole too
    for end in (text.index("\n", 9_000) + 1, text.index(",1.50\n", 20_000) + 2, len(text)):
        (folder / "log.csv").write_text(text[:end])
        egm(workspace, "update", folder)
    staked = rows.loc[rows["event"].isin(["bet", "bonus"]), "amount"].astype(float).sum()
    assert stored(workspace) == len(rows)
    assert workspace.get(kinds.LEDGER).summary["wagered_cents"] == round(100 * staked)


def test_a_file_that_is_being_written_waits(workspace, folder, floor, monkeypatch):
    drop(folder, floor, 6, 7)
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 60)
    monkeypatch.setattr(arrivals.time, "sleep", lambda seconds: seconds > 1 and os.utime(folder / "day-7.csv", (1, 1)))
    assert "day-7.csv is still being written" in egm_error(workspace, "update", folder)
    assert stored(workspace) == len(day(floor, 6))


def test_what_was_removed_stays_out_until_it_is_corrected(workspace, folder, floor):
    drop(folder, floor, 6, 7, 8)
    egm(workspace, "ingest", folder / "day-6.csv", folder / "day-8.csv")
    egm(workspace, "imports", "remove", 2)
    night = egm(workspace, "update", folder)
    assert [one["name"] for one in night["imports"]] == ["day-7.csv"]
    egm(workspace, "imports", "remove", night["imports"][0]["id"])
    shutil.copy(folder / "day-7.csv", folder / "again.csv")
    assert egm(workspace, "update", folder)["notes"] == ["again.csv was removed from the imports, and stays out."]
    pd.concat([day(floor, 7), day(floor, 9)]).to_csv(folder / "day-7.csv", index=False)
    assert "has grown since" in egm_error(workspace, "update", folder)
    assert stored(workspace) == len(day(floor, 6))
    day(floor, 7).iloc[5:].to_csv(folder / "day-7.csv", index=False)
    assert egm(workspace, "update", folder)["rows_accepted"] == len(day(floor, 7)) - 5


def test_files_that_need_an_answer_hold_back_no_other(workspace, folder, floor):
    drop(folder, floor, 6, 7)
    day(floor, 8).rename(columns={"amount": "xq"}).to_csv(folder / "a-new-header.csv", index=False)
    (folder / "cut.zip").write_bytes(b"PK\x03\x04 and no more")
    for _ in range(2):
        said = egm_error(workspace, "update", folder)
        assert "--map amount=COLUMN" in said
        assert "cut.zip is cut short" in said
    assert official_sessions(workspace).source(kinds.LEDGER).summary["transactions"] == stored(workspace)
    assert stored(workspace) == len(day(floor, 6)) + len(day(floor, 7))
    (folder / "cut.zip").unlink()
    egm(workspace, "update", folder, "--map", "amount=xq")
    day(floor, 9).rename(columns={"amount": "xq"}).to_csv(folder / "the-next.csv", index=False)
    assert egm(workspace, "update", folder)["rows_accepted"] == len(day(floor, 9))
    assert "There is no file or folder" in egm_error(workspace, "update", folder / "unmounted")


def test_a_missing_day_fails_until_it_comes_or_is_accepted(workspace, folder, floor):
    drop(folder, floor, 6, 8)
    day(floor, 9).query("venue_id != 'SIM-V2'").to_csv(folder / "day-9.csv", index=False)
    said = egm_error(workspace, "update", folder)
    assert "Play is missing on 2025-01-07.\nPlay is missing at SIM-V2 on 2025-01-09." in said
    assert "--closed SIM-V2=2025-01-09" in said
    drop(folder, floor, 7)
    assert "No session is at a venue “V2”" in egm_error(workspace, "update", folder, "--closed", "V2=2025-01-09")
    assert "names no days" in egm_error(workspace, "update", folder, "--closed", "9/1/2025")
    egm(workspace, "update", folder, "--closed", "SIM-V2=2025-01-09")
    assert egm(workspace, "update", folder)["ok"]
    assert "2025-01-09" in egm_error(workspace, "update", folder, "--expected", "SIM-V2=2025-01-09")


def test_logs_that_came_nightly_are_missed_when_they_stop(workspace, folder, floor):
    now = pd.Timestamp.now("UTC")
    yesterday = (now - pd.Timedelta(days=1)).date()
    rows = day(floor, 6)
    rows.assign(timestamp=rows["timestamp"].str.replace("2025-01-06", str(yesterday))).to_csv(folder / "a.csv")
    assert egm(workspace, "update", folder)["ok"]
    assert [gap.spelling for gap in calendar_of(workspace, now + pd.Timedelta(days=1)).gaps()] == [str(now.date())]


def test_the_published_rule_and_personae_hold_through_a_trial(workspace, folder, floor):
    drop(folder, floor, 6, 7, 8, 9)
    egm(workspace, "update", folder)
    egm_core.cluster(workspace, algorithm="kmeans", k=2, resamples=0)
    egm_core.accept_suggestions(workspace)
    published = egm_core.publish(workspace)
    rule = official_sessions(workspace).params
    egm_core.sessionize(workspace, idle_seconds=60)
    egm_core.cluster(workspace, algorithm="kmeans", k=3, resamples=0)
    drop(folder, floor, 10)
    egm(workspace, "update", folder)
    official = official_sessions(workspace)
    assert (official.params, official.source(kinds.LEDGER)) == (rule, workspace.get(kinds.LEDGER))
    assert set(latest_assignment(workspace).parents) == {published, official}
    assert official in workspace.get(kinds.RISK_MARKERS).parents


def test_two_at_once_import_each_file_once(workspace, folder, floor):
    drop(folder, floor, 6, 7)
    nights = []
    threads = [threading.Thread(target=lambda: nights.append(egm_core.update(workspace, folder))) for _ in range(2)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted((len(night.imports), night.ok) for night in nights) == [(0, True), (2, True)]
    assert len(workspace.results(kinds.SESSIONS)) == 1


def test_the_date_order_that_earlier_nights_showed_settles_the_first_of_the_month(workspace, folder, floor):
    def night(number, date):
        rows = day(floor, number)
        rows.assign(timestamp=date + rows["timestamp"].str[10:]).to_csv(folder / f"{number}.csv", index=False)
        return egm_core.update(workspace, folder)

    assert night(6, "31/01/2025").ok
    second = night(7, "01/02/2025")
    assert second.ok and pd.Timestamp(second.imports[0]["first"]).month == 2
    staked = day(floor, 7).query("event in ('bet', 'bonus')")["amount"].astype(float).sum()
    assert "01 Feb 2025" in second.lines()[0] and f"staked ${staked:,.2f}" in second.lines()[0]
    assert pd.Timestamp(night(8, "02/13/2025").imports[0]["first"]).day == 13  # a file's own dates come first
    assert [error.key for _, error in night(9, "03/02/2025").problems] == ["date_order"]


def test_a_remembered_date_order_is_trusted_only_where_it_continues_the_logs(workspace, folder, floor):
    def key():
        return f"date_order:{Source('log.csv', folder / 'log.csv').fingerprint()[:8]}"

    def night(number, date, **options):
        rows = day(floor, number)
        rows.assign(timestamp=date + rows["timestamp"].str[10:]).to_csv(folder / "log.csv", index=False)
        found = egm_core.update(workspace, folder, **options)
        return [error.key for _, error in found.problems] or f"{pd.Timestamp(found.imports[0]['first']):%d %b}"

    assert night(6, "31/01/2025") == "31 Jan"
    assert night(7, "02/01/2025") == [key()]  # 1 February, saved again with the month first
    assert night(7, "03/04/2024") == [key()]  # neither reading is near
    assert night(7, "02/01/2025", answers={"date_order": "mdy"}) == "01 Feb"
    assert night(8, "03/02/2025") == [key()]  # that answer must not spoil the usual files
    assert night(8, "02/03/2025") == "03 Feb"
    assert night(9, "04/02/2025") == [key()]
    assert night(9, "04/02/2025", answers={key(): "dmy"}) == "04 Feb"
    assert night(10, "02/05/2025") == "05 Feb"  # an answer about one file is not kept for the next of its name


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_log_that_cites_its_own_lines_may_grow_or_be_corrected(workspace, folder, floor, from_the_start):
    def night(rows, **answers):
        rows.assign(source_file="log.csv", source_line=range(2, len(rows) + 2)).to_csv(folder / "log.csv", index=False)
        return egm_core.update(workspace, folder, answers=answers)

    if from_the_start:
        night(day(floor, 6))
    else:
        day(floor, 6).to_csv(folder / "log.csv", index=False)
        egm_core.update(workspace, folder)
    both = pd.concat([day(floor, 6), day(floor, 7)], ignore_index=True)
    assert (night(both).passed_over, stored(workspace)) == ([], len(both))
    both.loc[both.query("event == 'bet'").index[-1], "amount"] = "0.01"
    [(_, asked)] = night(both).problems
    assert night(both, **{asked.key: "replace"}).ok
    staked = both.query("event in ('bet', 'bonus')")["amount"].astype(float).sum()
    assert workspace.get(kinds.LEDGER).summary["wagered_cents"] == round(100 * staked)


def test_an_export_of_such_a_log_counts_nothing_twice(workspace, folder, floor, tmp_path):
    rows = day(floor, 6)
    rows.assign(source_file="log.csv", source_line=range(2, len(rows) + 2)).to_csv(folder / "log.csv", index=False)
    egm_core.update(workspace, folder)
    egm_core.export(workspace, "transactions", tmp_path / "export.csv")
    shutil.copy(tmp_path / "export.csv", folder)
    assert egm_core.update(workspace, folder).ok
    assert stored(workspace) == len(rows)


def test_a_log_is_not_taken_for_an_export(workspace, folder, floor):
    def traced(number):  # as a data warehouse writes it
        rows = day(floor, number)
        rows.assign(source_file="log.csv", source_line=range(2, len(rows) + 2)).to_csv(folder / "log.csv", index=False)

    traced(6)
    egm_core.update(workspace, folder)
    egm_core.export(workspace, "sessions", folder / "day-8.csv")
    traced(7)
    drop(folder, floor, 8)
    assert egm_core.update(workspace, folder).passed_over == []
    assert sorted(one.summary["rows"] for one in workspace.results(kinds.IMPORT)) == sorted(
        len(day(floor, number)) for number in (6, 7, 8)
    )


def test_exports_in_the_nightly_folder_are_not_taken_for_logs(workspace, folder, floor, tmp_path):
    drop(folder, floor, 6)
    egm_core.update(workspace, folder)
    egm_core.export_query(workspace, "SELECT timestamp, amount, machine_id FROM transactions", folder / "query.csv")
    for what in ("sessions", "transactions"):
        egm_core.export(workspace, what, tmp_path / f"{what}.csv")
        shutil.copy(tmp_path / f"{what}.csv", folder)
    egm(workspace, "sql", "SELECT timestamp, amount, machine_id FROM transactions", "--out", folder / "asked.csv")
    for suffix in ("parquet", "xlsx"):
        egm_core.export_query(workspace, "SELECT * FROM transactions LIMIT 30", tmp_path / f"rows.{suffix}")
        shutil.copy(tmp_path / f"rows.{suffix}", folder)
    night = egm_core.update(workspace, folder)
    assert night.ok and (night.imports, night.passed_over) == ([], sorted(file.name for file in folder.glob("[!d]*")))
    other = egm_core.Workspace(tmp_path / "other")
    assert egm_core.update(other, folder / "transactions.csv").imports[0]["rows_accepted"] == stored(workspace)
