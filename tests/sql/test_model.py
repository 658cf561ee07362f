"""The tables, against answers worked out from the log itself."""

import re

import duckdb
import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.sql import dictionary
from egm_core.sql.model import Model
from egm_core.sql.rows import Rows
from egm_core.steps import explore
from egm_core.steps.export import export, sessions_table
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import sessionize
from tests.support import ROOT, SAMPLE_LOG, egm, egm_error

# Two cards share the first session, which starts before midnight in Halifax and after it in UTC.
LOG = """timestamp,machine_id,player_id,event,amount,win
2025-03-08 23:58:00,M1,ann,cash_in,10,0
2025-03-08 23:58:05,M1,ann,bet,2.50,0
2025-03-08 23:58:10,M1,ann,bet,2.50,1.10
2025-03-08 23:58:15,M1,bob,bet,1,0
2025-03-08 23:58:20,M1,ann,cash_out,5.10,0
2025-03-09 03:30:00,M1,bob,cash_in,5,0
2025-03-09 03:30:05,M1,bob,bet,2,0
2025-03-09 03:30:10,M1,bob,bet,3,0
"""


def ask(workspace, query):
    return [tuple(row.values()) for row in Model(Rows(workspace)).table(query).to_pylist()]


@pytest.fixture
def small(workspace, tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    ingest(workspace, [tmp_path / "log.csv"], mapping={"time_zone": "America/Halifax"})
    sessionize(workspace)
    return workspace


def test_an_empty_workspace_has_every_table_and_no_row(workspace):
    for name, table in dictionary.tables().items():
        described = [row[:2] for row in ask(workspace, f"DESCRIBE {name}")]
        assert described == [(c.name, c.type.replace("TZ", " WITH TIME ZONE")) for c in table.columns]
        assert ask(workspace, f"FROM {name}") == []
    assert not workspace.path.exists()


def test_a_worked_log(small):
    assert ask(small, "SELECT day::TEXT, hour, player_id, wagered, won, duration, simulated FROM sessions") == [
        ("2025-03-08", 23, "ann", 6, 1.1, 20, False),
        ("2025-03-09", 3, "bob", 5, 0, 10, False),  # just after the clocks went forward
    ]
    assert ask(small, "SELECT player_id, sessions, days, bets, wagered, won, net_loss FROM players") == [
        ("ann", 1, 1, 2, 5, 1.1, 3.9),
        ("bob", 2, 2, 3, 6, 0, 6),
    ]
    assert ask(small, "SELECT name, rows_read, rows_accepted FROM imports") == [("log.csv", 8, 8)]
    assert ask(small, "SELECT amount, credit, source_line, hour FROM transactions WHERE win > 0") == [(2.5, 6.1, 4, 23)]


def test_what_the_log_cannot_give_is_null(small):
    assert ask(small, "SELECT count(games), count(*) FILTER (bonus_won > 0), max(bonus_rate) FROM sessions") == [
        (0, 0, None)
    ]


def test_explore_goes_by_local_days_and_hours(small):
    table = explore.explore(small, "wagered", ["day", "time_band"], weak=True).table
    found = table[["day", "time_band", "value"]].to_numpy().tolist()
    assert found == [["2025-03-08", "Evening", 6], ["2025-03-09", "Late night", 5]]


def test_the_tables_add_up_to_the_log(sessionized):
    log = pd.read_csv(SAMPLE_LOG)
    plays = log[log["event"].isin(["bet", "bonus"])]
    by_card = plays.groupby("player_id")["amount"].sum().round(2).to_dict()
    assert dict(ask(sessionized, "SELECT player_id, wagered FROM players WHERE wagered > 0")) == by_card
    twice = """
        SELECT (SELECT count(*) FROM transactions), count(*), count(*) FILTER (abs(staked - wagered) > 1e-6)
        FROM sessions JOIN (
            SELECT session_id, sum(if(event IN ('bet', 'bonus'), amount, 0)) AS staked FROM transactions GROUP BY ALL
        ) USING (session_id)
        """
    assert ask(sessionized, twice) == [(len(log), 589, 0)]


def test_trials_change_nothing_and_can_be_exported_by_number(sessionized, tmp_path):
    egm(sessionized, "cluster", "--algorithm", "kmeans", "--k", 3, "--resamples", 0)
    egm(sessionized, "personae", "name", 0, "O'Neil's; --")
    egm(sessionized, "personae", "publish")
    query = "SELECT persona, count(*) FROM sessions WHERE weak_reason IS NULL GROUP BY ALL ORDER BY ALL"
    before = ask(sessionized, query)
    assert before == ask(sessionized, "SELECT persona, sessions FROM personae ORDER BY ALL")
    assert before[0][0] == "O'Neil's; --"
    trial = sessionize(sessionized, idle_seconds=31, min_credit=50)
    egm(sessionized, "cluster", "--algorithm", "kmeans", "--k", 2, "--resamples", 0)
    assert ask(sessionized, query) == before
    assert ask(sessionized, "SELECT official FROM runs WHERE kind = 'clustering'") == [(True,), (False,)]
    assert egm(sessionized, "export", "sessions", tmp_path / "s.csv")["rows"] == 589
    assert len(sessions_table(sessionized, trial)) == trial.summary["sessions"] != 589
    egm(sessionized, "export", "transactions", tmp_path / "t.parquet", "--sessions", trial.id)
    assert pd.read_parquet(tmp_path / "t.parquet")["session_id"].nunique() == trial.summary["sessions"]


def test_sessions_that_lag_the_log_are_said_to(small, tmp_path):
    (tmp_path / "later.csv").write_text(LOG.replace("2025-03", "2025-04"))
    ingest(small, [tmp_path / "later.csv"], answers={"overlap": "add"})
    with pytest.warns(UserWarning) as notes:
        small.sql("SELECT count(session_id) FROM transactions")
    assert re.search("Later logs.*no transaction has a session_id", " ".join(str(note.message) for note in notes))


def test_the_database_file_holds_the_same_tables(sessionized, tmp_path):
    out = tmp_path / "out" / "it's.duckdb"
    out.parent.mkdir()
    for _ in range(2):  # a nightly export replaces the last
        assert egm(sessionized, "export", "database", out)["simulated"]
    assert list(out.parent.iterdir()) == [out]
    with duckdb.connect(out, read_only=True) as file:
        for name, table in dictionary.tables().items():
            stored = file.sql(f"FROM {name}").to_arrow_table()
            assert stored.to_pylist()[:500] == Model(Rows(sessionized)).table(f"FROM {name} LIMIT 500").to_pylist()
            comments = file.execute("SELECT comment FROM duckdb_columns() WHERE table_name = ?", [name]).fetchall()
            assert comments == [(column.meaning,) for column in table.columns]
        assert file.sql("SELECT count(*) FROM transactions").fetchall() == [(84_933,)]


def test_no_export_takes_the_place_of_stored_data(small):
    assert "own data" in egm_error(small, "export", "database", small.path / "store.duckdb")
    with pytest.raises(UserError, match="own data"):
        export(small, "sessions", Rows(small).sessions.files["sessions.parquet"])


def test_the_manual_has_the_dictionary_and_the_examples_run(sessionized):
    assert dictionary.markdown() in (ROOT / "docs" / "sql.md").read_text(encoding="utf-8")
    assert all(ask(sessionized, query) for query in dictionary.EXAMPLES.values())
