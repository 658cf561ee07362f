"""Damage is named, never computed with, and never made worse."""

import pickle
import random
import shutil
import subprocess
import sys
import time

import duckdb
import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from egm_core.checksums import DamageError
from egm_core.cli.main import main
from egm_core.errors import UserError
from egm_core.steps import housekeeping
from egm_core.store import upkeep
from egm_core.store.workspace import Workspace
from egm_core.ui.sitemap import PAGES, script
from tests.store.test_workspace import made
from tests.support import EGM, ROOT, egm, egm_error


def flip(file, bit):
    content = bytearray(file.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    file.write_bytes(content)


def everything_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock"}


def run(workspace, *words):
    return CliRunner().invoke(main, ["--workspace", *map(str, (workspace.path, *words))], catch_exceptions=False)


@pytest.mark.parametrize("replacement", ["nothing", "an empty file", "an empty database"])
def test_a_lost_catalogue_stops_every_command(sessionized, tmp_path, replacement):
    catalogue = sessionized.path / "store.duckdb"
    saved = catalogue.rename(tmp_path / "saved")
    if replacement == "an empty file":
        catalogue.touch()
    elif replacement == "an empty database":
        duckdb.connect(catalogue).close()
    before = everything_in(sessionized.path)
    for words in (
        "sessionize",
        "workspace list",
        "workspace check",
        "workspace delete 3 --yes",
        f"backup {tmp_path}/b",
    ):
        message = egm_error(sessionized, *words.split())
        assert str(catalogue) in message
        assert "from your latest backup" in message
    with pytest.raises(DamageError):
        sessionized.record("names", "set", {})  # opened before the loss
    assert everything_in(sessionized.path) == before
    saved.replace(catalogue)
    assert egm(sessionized, "workspace", "check")["ok"]


def test_a_lost_catalogue_stops_every_page(sessionized, monkeypatch):
    (sessionized.path / "store.duckdb").unlink()
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run()
    for name in PAGES:
        app.switch_page(script(name)).run()
        assert not app.exception, name
        assert "latest backup" in app.error[0].value, name


def test_results_newer_than_a_restored_catalogue_are_never_removed(workspace):
    spare = made(workspace, "sweep")
    older = (workspace.path / "store.duckdb").read_bytes()
    newer = made(workspace, "sweep")
    (workspace.path / "store.duckdb").write_bytes(older)
    housekeeping.delete_results(workspace, [spare, made(workspace, "sweep")])
    assert not workspace.results()
    assert list((workspace.path / "results").iterdir()) == [newer.folder]
    found = housekeeping.check(workspace)
    assert (found.ok, found.unlisted) == (True, [newer.folder])


def test_a_killed_commit_is_cleared_by_the_next(workspace):
    kept = made(workspace, "sweep")
    program = (
        "import os, pathlib, sys; from egm_core.store import kinds, workspace\n"
        "pathlib.Path.replace = lambda path, to: os._exit(9) if path.suffix == '.new' else os.replace(path, to)\n"
        "opened = workspace.Workspace(sys.argv[1])\n"
        "with opened.draft(kinds.SWEEP, [], {}) as draft: opened.commit(draft)"
    )
    assert subprocess.run([sys.executable, "-c", program, workspace.path]).returncode == 9
    assert len(list((workspace.path / "results").iterdir())) == 2
    assert (workspace.results(), housekeeping.check(workspace).unlisted) == ([kept], [])
    workspace.record("names", "set", {})
    assert list((workspace.path / "results").iterdir()) == [kept.folder]


def test_a_flipped_bit_is_named_and_never_changes_an_export(sessionized, tmp_path):
    def exports():
        outcomes = {what: run(sessionized, "export", what, tmp_path / f"{what}.parquet") for what in tables}
        return {w: o.stderr if o.exit_code else (tmp_path / f"{w}.parquet").read_bytes() for w, o in outcomes.items()}

    tables, chance = ("sessions", "transactions", "rejects"), random.Random(0)
    whole = exports()
    for file in sorted(sessionized.path.glob("results/*/*")):
        bit = chance.randrange(8 * file.stat().st_size)
        flip(file, bit)
        for what, found in exports().items():
            assert found == whole[what] or (isinstance(found, str) and str(file) in found), (file, what)
        assert str(file) in egm_error(sessionized, "workspace", "check")
        flip(file, bit)


def test_a_flipped_bit_anywhere_in_the_catalogue_is_named(workspace):
    made(workspace, "sweep", made(workspace, "sweep"))
    workspace.record("names", "set", {})
    file, chance = workspace.path / "store.duckdb", random.Random(0)
    for bit in [
        *range(0, 200, 17),
        *(8 * at + chance.randrange(8 * 4096) for at in range(0, file.stat().st_size, 4096)),
    ]:
        flip(file, bit)
        with pytest.raises(DamageError, match=r"store\.duckdb"):
            housekeeping.check(workspace)
        flip(file, bit)


def test_check_lists_all_damage_which_stops_a_backup_and_can_be_deleted(workspace, tmp_path):
    whole, changed, lost = (made(workspace, "sweep") for _ in range(3))
    flip(changed.files["file"], 0)
    shutil.rmtree(lost.folder)
    found = housekeeping.check(workspace)
    assert [(one.result, one.fault[:10]) for one in found.damage] == [
        (changed.id, "is damaged"),
        (lost.id, "is missing"),
    ]
    outcome = run(workspace, "workspace", "check")
    assert outcome.exit_code == 1
    assert all(str(one.file) in outcome.stderr for one in found.damage)
    assert str(changed.files.path / "file") in egm_error(workspace, "backup", tmp_path / "backups" / "copy")
    assert not list((tmp_path / "backups").iterdir())
    egm(workspace, "workspace", "delete", changed.id, lost.id, "--yes")
    assert (workspace.results(), egm(workspace, "workspace", "check")["ok"]) == ([whole], True)


def test_damage_found_by_a_dask_worker_arrives_whole(tmp_path):
    error = DamageError(tmp_path, "is missing")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_backup_that_reads_back_wrong_is_not_kept(workspace, tmp_path, monkeypatch):
    made(workspace, "sweep")
    monkeypatch.setattr(upkeep.shutil, "copyfile", lambda source, target: target.write_text("swEep"))
    with pytest.raises(UserError, match="did not read back"):
        housekeeping.backup(workspace, destination=tmp_path / "backups" / "copy")
    assert not list((tmp_path / "backups").iterdir())


@pytest.mark.parametrize("power_cut", [False, True])
def test_a_killed_backup_leaves_nothing(workspace, tmp_path, power_cut):
    made(workspace, "sweep", made(workspace, "sweep"))
    backups = tmp_path / "backups"
    program = (
        "import os, sys; from egm_core.store import staging, upkeep, workspace\n"
        f"if {power_cut}: staging._SWEEPER = ''\n"
        "import pathlib; upkeep.copy(workspace.Workspace(sys.argv[1]), pathlib.Path(sys.argv[2]),"
        " lambda share, _: share and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", program, workspace.path, backups / "monday"]).returncode == 9
    if power_cut:
        assert list(backups.rglob("file"))
        assert not list(backups.rglob("store.duckdb"))
        housekeeping.backup(workspace, destination=backups / "tuesday")
        assert housekeeping.check(Workspace(backups / "tuesday")).files == 3
        shutil.rmtree(backups / "tuesday")
    deadline = time.monotonic() + 30
    while list(backups.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a process's file sizes")
def test_deleting_needs_no_room_at_all(workspace, tmp_path):
    import resource

    kept, doomed = made(workspace, "sweep"), made(workspace, "sweep")
    dependent = made(workspace, "sweep", doomed)
    outcome = subprocess.run(
        [*EGM, "--workspace", workspace.path, "workspace", "delete", str(doomed.id), "--yes"], capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )  # fmt: skip
    assert outcome.returncode == 0, outcome.stderr
    assert (workspace.results(), list((workspace.path / "results").iterdir())) == ([kept], [kept.folder])
    assert housekeeping.backup(workspace, destination=tmp_path / "copy") == 1
    assert made(workspace, "sweep").id == dependent.id + 1
    assert not list(workspace.path.glob("*.deleted"))
    assert len(workspace.results()) == 2
