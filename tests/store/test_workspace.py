import copy
import pickle
import shutil
import subprocess
import sys

import duckdb
import pytest

from egm_core.errors import ConflictError, UserError
from egm_core.steps import housekeeping
from egm_core.store import catalogue, kinds, migrations
from egm_core.store.query import borrowed
from egm_core.store.workspace import Workspace
from tests.support import egm, egm_error


def made(workspace, kind, *inputs, **params):
    with workspace.draft(kinds.KINDS[kind], inputs, params) as draft:
        (draft.folder / "file").write_text(kind)
        return workspace.commit(draft)


def test_opening_creates_nothing(workspace):
    assert (workspace.results(), workspace.time_zone) == ([], "UTC")
    assert not workspace.path.exists()


def test_a_step_that_fails_leaves_nothing(workspace):
    with pytest.raises(ZeroDivisionError), workspace.draft(kinds.IMPORT, [], {}) as draft:
        (draft.folder / "half").write_text("written")
        draft.summary["figure"] = 1 / 0
    assert not workspace.results()
    assert not list(workspace.path.rglob("half"))


def test_an_edit_on_a_stale_view_is_refused(workspace):
    seen = workspace.record("names", "set", {"name": "first"}, after=0).id
    Workspace(workspace.path, "Another researcher").record("names", "set", {"name": "second"}, after=seen)
    with pytest.raises(ConflictError, match="Another researcher"):
        workspace.record("names", "set", {"name": "third"}, after=seen)
    assert [entry.payload["name"] for entry in workspace.journal("names")] == ["first", "second"]


def test_processes_that_write_at_once_lose_nothing(workspace):
    program = (
        "import sys; from egm_core.store.workspace import Workspace\n"
        "for n in range(5): Workspace(sys.argv[1]).record('t', 'add', {'n': sys.argv[2] + str(n)})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, workspace.path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert sorted(entry.payload["n"] for entry in workspace.journal("t")) == [
        f"{w}{n}" for w in "abc" for n in range(5)
    ]


def test_a_workspace_from_a_newer_release_is_refused_untouched(sessionized, tmp_path):
    newer = shutil.copytree(sessionized.path, tmp_path / "newer")
    with duckdb.connect(newer / "store.duckdb") as connection:
        connection.execute("UPDATE format SET version = version + 1")
    before = {file: file.read_bytes() for file in newer.rglob("*") if file.is_file()}
    assert "newer release" in egm_error(sessionized, "sessionize", "--workspace", newer)
    assert {file: file.read_bytes() for file in newer.rglob("*") if file.is_file()} == before


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(sessionized, tmp_path, monkeypatch):
    released = migrations.MIGRATIONS
    older = shutil.copytree(sessionized.path, tmp_path / "older")
    rename = "UPDATE results SET author = author || '!';"
    monkeypatch.setattr(
        migrations, "MIGRATIONS", (*released, lambda connection, _: connection.execute(f"{rename} SELECT missing"))
    )
    with pytest.raises(duckdb.Error):
        Workspace(older)
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, lambda connection, _: connection.execute(rename)))
    Workspace(older).record("t", "add", {})
    assert {result.author for result in Workspace(older).results()} == {"Local researcher!"}


def test_deleting_takes_dependents_but_never_what_personae_or_the_log_rest_on(workspace):
    log = made(workspace, "ledger", made(workspace, "import"))
    old, new = made(workspace, "sessions", log), made(workspace, "sessions", log)
    spare, named = made(workspace, "clustering", old), made(workspace, "clustering", new)
    split = made(workspace, "clustering", spare, old, split=0, parent=spare.id)
    published = made(workspace, "personae", named)
    for number, reason in ((new.id, "published"), (published.id, "published"), (1, "cannot"), (split.id, "splits")):
        assert reason in egm_error(workspace, "workspace", "delete", number, "--yes")
    assert egm(workspace, "workspace", "delete", old.id, "--yes")["deleted"] == [old.id, spare.id, split.id]
    assert {r.folder for r in workspace.results()} == set((workspace.path / "results").iterdir())
    with pytest.raises(ConflictError):
        made(workspace, "clustering", old)


def test_a_backup_opens_elsewhere_without_the_original(sessionized, tmp_path):
    sessionized.record("names", "set", {"name": "kept"})
    egm(sessionized, "export", "sessions", tmp_path / "original.csv")
    egm(sessionized, "backup", tmp_path / "copy")
    for taken in (tmp_path / "copy", sessionized.path / "inside"):
        with pytest.raises(UserError):
            housekeeping.backup(sessionized, destination=taken)
    shutil.rmtree(sessionized.path)
    moved = Workspace((tmp_path / "copy").rename(tmp_path / "it's [elsewhere]"))
    egm(moved, "export", "sessions", tmp_path / "copied.csv")
    assert (tmp_path / "copied.csv").read_bytes() == (tmp_path / "original.csv").read_bytes()
    assert moved.journal("names")[0].payload == {"name": "kept"}
    assert egm(moved, "sessionize")["sessions"] == 589


def test_a_long_chain_is_never_followed_by_recursion(workspace):
    with workspace.draft(kinds.SWEEP, [], {}, brings=["simulated"]) as draft:
        first = workspace.commit(draft)
    with catalogue.writing(workspace.path) as change:
        change.connection.execute(
            "INSERT INTO results SELECT results.* REPLACE (n AS id, [n - 1] AS inputs, 'sweep-' || n AS folder,"
            " [] AS brings) FROM results, range(2, 2001) AS numbers(n)"
        )
    last = workspace.get(kinds.SWEEP)
    assert (last.id, last.simulated, last.chain()[0], len(list(last.ancestors()))) == (2000, True, first, 1999)
    assert pickle.loads(pickle.dumps(last)) == copy.deepcopy(last) == last
    assert len(housekeeping.deletion(workspace, first)) == 2000


def test_the_catalogue_does_not_swell_with_commits(workspace):
    made(workspace, "sweep")
    workspace.record("names", "set", {})
    size = (workspace.path / "store.duckdb").stat().st_size
    for night in range(20):
        made(workspace, "sweep", note=f"night {night} " * 50)
    assert (workspace.path / "store.duckdb").stat().st_size <= size + 16_384


def test_a_change_that_was_left_in_a_write_ahead_log_is_kept(workspace):
    made(workspace, "sweep")
    program = (
        "import duckdb, os, sys; connection = duckdb.connect(sys.argv[1])\n"
        "connection.execute(\"UPDATE results SET author = 'Logged'\"); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, workspace.path / "store.duckdb"], check=True)
    assert (workspace.path / "store.duckdb.wal").exists()
    made(workspace, "sweep")
    assert [result.author for result in workspace.results()] == ["Logged", "Local researcher"]
    assert not (workspace.path / "store.duckdb.wal").exists()


def test_a_folder_that_a_migration_wrote_anew_goes(workspace, monkeypatch):
    def rewrite(connection, results):
        shutil.copytree(old, f"{old}-2")
        connection.execute("UPDATE results SET folder = folder || '-2'")

    old = made(workspace, "sweep").folder
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, rewrite))
    workspace.record("names", "set", {})
    assert list(old.parent.iterdir()) == [workspace.get(kinds.SWEEP).folder] != [old]


def test_a_borrowed_database_holds_nothing_of_the_last_borrower():
    with borrowed() as first:
        first.execute("CREATE TABLE kept AS SELECT 1; CREATE TEMP VIEW seen AS FROM kept")
        first.execute("SET GLOBAL TimeZone = 'Asia/Tokyo'")
        with borrowed() as meanwhile:
            assert meanwhile.execute("SHOW ALL TABLES").fetchall() == []
    with pytest.raises(duckdb.CatalogException), borrowed() as failing:
        failing.execute("CREATE TABLE half AS SELECT 1; FROM missing")
    with borrowed() as one, borrowed() as other:
        assert one.execute("SHOW ALL TABLES").fetchall() == other.execute("SHOW ALL TABLES").fetchall() == []
    with borrowed() as first:
        first.execute("CREATE TABLE kept AS SELECT 1; SET GLOBAL TimeZone = 'Asia/Tokyo'")
    with borrowed() as second:
        assert second.execute("SHOW ALL TABLES").fetchall() == []
        assert second.execute("SELECT hour(to_timestamp(0))").fetchall() == [(0,)]
