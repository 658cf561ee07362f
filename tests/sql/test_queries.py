"""Users' queries: what comes back, what is refused, and what is stopped."""

import os
import signal

import pandas as pd
import psutil
import pytest
from streamlit.testing.v1 import AppTest

from egm_core.checksums import DamageError
from egm_core.errors import UserError
from egm_core.sql import dictionary, running, worker
from egm_core.store import kinds
from egm_core.ui.sitemap import script
from tests.store.test_damage import flip, run
from tests.support import ROOT, egm, egm_error

ODD = """
    SELECT sum(n) AS total, 1.10 AS money, NULL::INT AS nothing, INTERVAL 90 SECONDS AS span, DATE '2025-01-02' AS day,
           [1, 2] AS list, '=1+1' AS text, 7 AS twice, 8 AS twice
    FROM range(4) AS numbers(n); -- é
    """


def read_sheet(file):
    return pd.read_excel(file, engine="openpyxl")


def here(workspace, query):
    """The worker's answer, without the wait for a process."""
    return [row for piece in list(worker.answer(workspace.path, query, (), 10**9))[1:] for row in piece.to_pylist()]


def test_the_command_and_the_call_agree_and_mark_simulated_play(sessionized):
    query = "SELECT count(*) AS n, sum(transactions) AS rows FROM sessions"
    found, frame = egm(sessionized, "sql", query), sessionized.sql(f"{query} WHERE bets >= ?", [0])
    assert (found["columns"], found["rows"], found["simulated"]) == (["n", "rows"], frame.to_numpy().tolist(), True)
    assert (frame["n"][0], frame.attrs["simulated"]) == (589, True)
    printed = run(sessionized, "sql", "FROM transactions").stdout
    assert "first 1,000 rows" in printed
    assert "Simulated data" in printed


def test_every_type_arrives_as_a_plain_value(workspace):
    found = egm(workspace, "sql", ODD)
    assert found["rows"] == [[6, 1.1, None, 90, "2025-01-02", [1, 2], "=1+1", 7, 8]]
    assert found["columns"][-2:] == ["twice", "twice_1"]


@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet), ("xlsx", read_sheet)])
def test_an_answer_as_a_file(workspace, tmp_path, suffix, read):
    assert egm(workspace, "sql", ODD, "--out", tmp_path / f"a.{suffix}")["rows"] == 1
    [row] = read(tmp_path / f"a.{suffix}").to_dict("records")
    assert [row["total"], row["money"], str(row["day"]), row["list"]] == [6, 1.1, "2025-01-02", "[1, 2]"]
    assert row["text"] == ("'=1+1" if suffix == "csv" else "=1+1")


@pytest.mark.parametrize(
    "query",
    [
        "",
        "DELETE FROM sessions",
        "DROP VIEW sessions",
        "CREATE TABLE mine AS PIVOT sessions ON hour USING count(*)",
        "SELECT 1; SELECT 2",
        "COPY sessions TO '{folder}/new.csv'",
        "WITH copied AS (COPY sessions TO '{folder}/new.csv') SELECT 1",
        "EXPLAIN ANALYZE COPY sessions TO '{folder}/new.csv'",
        "ATTACH '{folder}/new.duckdb'",
        "FROM '{folder}/other.csv'",
        "FROM read_text('{folder}/other.csv')",
        "SELECT 'é' FROM \"Glob\" /* */ ('{folder}/*')",
        "FROM query('SELECT 1')",
        "FROM enable_profiling()",
        "SET threads = 1",
        "PRAGMA enable_profiling",
        "LOAD json",
    ],
)
def test_a_query_can_only_read_the_tables(workspace, tmp_path, query):
    (tmp_path / "other.csv").write_text("a\n1\n")
    with pytest.raises(UserError, match=r"only read|no other file|one query|COPY"):
        here(workspace, query.format(folder=tmp_path))
    assert list(tmp_path.iterdir()) == [tmp_path / "other.csv"]


def test_the_usual_ways_to_ask_work(sessionized):
    assert sum(here(sessionized, "PIVOT (SELECT hour FROM sessions) ON hour USING count(*)")[0].values()) == 589
    assert {row["name"] for row in here(sessionized, "SHOW TABLES")} == set(dictionary.tables())
    assert here(sessionized, "SUMMARIZE SELECT bets FROM sessions")[0]["count"] == 589
    assert here(sessionized, "SELECT 'read_csv(' AS query -- glob(") == [{"query": "read_csv("}]
    assert here(sessionized, "SELECT summary ->> 'kept' AS n FROM runs WHERE kind = 'sessions'") == [{"n": "581"}]


def test_a_mistake_gets_a_message(workspace):
    assert "wagered" in egm_error(workspace, "sql", "SELECT wagerd FROM sessions")
    with pytest.raises(UserError, match="The tables are: sessions"):
        here(workspace, "FROM bets")
    with pytest.raises(UserError, match="Conversion"):
        here(workspace, "SELECT if(n < 900000, '1', 'x')::INT FROM range(1000000) AS numbers(n)")


def test_transactions_are_read_only_by_a_query_of_them(sessionized):
    flip(part := sessionized.get(kinds.IMPORT).files["part-00000.parquet"], 99)
    assert here(sessionized, "SELECT count(transactions) AS n FROM sessions") == [{"n": 589}]
    with pytest.raises(DamageError, match=part.name):
        sessionized.sql("SELECT count(*) FROM transactions")


@pytest.mark.parametrize(
    ("query", "limits", "cause"),
    [
        ("SELECT levenshtein(repeat('a', 3000000), repeat('b', 3000000))", {"seconds": 1}, "ran for more than 1 s"),
        ("SELECT list(n) FROM range(10000000000) AS numbers(n)", {"memory_gb": 0.5}, "500 MB of memory"),
        ("SELECT range(150000000)", {"memory_gb": 0.5}, "500 MB of memory"),
        ("FROM range(1000000000000)", {}, "more than 10,000,000 rows"),
    ],
)
def test_a_runaway_is_stopped(workspace, query, limits, cause):
    if "seconds" in limits:
        workspace.sql("SELECT 1")  # so that they are not spent on starting the process
    with pytest.raises(UserError, match=cause):
        workspace.sql(query, **limits)


def workers():
    children = psutil.process_iter(["ppid", "cmdline"])
    return [p for p in children if p.info["ppid"] == os.getpid() and "egm_core.sql.worker" in (p.info["cmdline"] or [])]


def test_one_process_answers_query_after_query_from_the_workspace_as_it_then_is(sessionized, workspace):
    def count(asked=sessionized):
        return asked.sql("SELECT count(*) AS n FROM sessions")["n"].item()

    running.WORKERS.dismiss()
    assert count() == 589
    [first] = workers()
    with pytest.raises(UserError, match="wagered"):
        sessionized.sql("SELECT wagerd FROM sessions")
    assert count(workspace) == 0
    assert egm(sessionized, "sessionize", "--idle-seconds", 30)["sessions"] == count() != 589
    assert workers() == [first]

    with running.run(sessionized, "FROM range(10000000)") as answer:
        answer.table(first=5)
    assert workers() == []  # or the rest of that answer would begin the next
    assert count(workspace) == 0
    [second] = workers()
    second.kill()
    second.wait()
    assert count(workspace) == 0
    running.WORKERS.dismiss()
    assert workers() == []


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_interrupting_other_work_does_not_spoil_the_next_query(workspace):
    workspace.sql("SELECT 1")
    [waiting] = workers()
    waiting.send_signal(signal.SIGINT)
    assert workspace.sql("SELECT 2 AS n")["n"].item() == 2
    assert workers() == [waiting]


def test_a_query_under_way_keeps_no_writer_waiting(sessionized):
    with running.run(sessionized, "FROM transactions, range(1000000)") as answer:
        assert len(answer.table(first=5)) == 5
        assert egm(sessionized, "sessionize", "--idle-seconds", 90)["sessions"]


def test_the_page_answers_and_shows_the_dictionary(sessionized, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run().switch_page(script("sql")).run()
    app.text_area[0].set_value("SELECT count(*) AS n FROM sessions")
    app.button[0].click().run()
    assert list(app.dataframe[0].value["n"]) == [589]
    app.segmented_control[0].set_value("Tables").run()
    shown = [name.replace("\\", "") for name in app.table[0].value["Column"]]
    assert shown == [column.name for column in dictionary.tables()["sessions"].columns]
