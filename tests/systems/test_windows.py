"""What Windows does differently. On Linux, its rules for open files are simulated."""

import errno
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from egm_core import windows
from egm_core.early import rotation
from egm_core.early.resuming import open_output
from egm_core.jobs import job as jobs
from egm_core.store import kinds
from egm_core.store.database import DATABASE
from tests.support import ROOT, SAMPLE_LOG, egm, egm_error


@pytest.fixture
def guarded(monkeypatch):
    """A file that this process has open or mapped cannot be renamed, replaced or deleted, nor its folder renamed."""
    if sys.platform == "win32":
        return
    if sys.platform != "linux":
        pytest.skip("the simulation reads /proc")

    def guard(action):
        def guarded_action(*paths, dir_fd=None):
            held = [file.path for file in psutil.Process().open_files()]
            held += [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text("utf-8").splitlines()]
            for path in paths:
                whole = os.path.realpath(Path("" if dir_fd is None else f"/proc/self/fd/{dir_fd}", path))
                # Lock files have code of their own on Windows, which is not the code that runs here.
                if not whole.endswith(".lock") and any(f"{file}/".startswith(f"{whole}/") for file in held):
                    raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))
            return action(*paths) if dir_fd is None else action(*paths, dir_fd=dir_fd)

        return guarded_action

    for name in ("rename", "replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, guard(getattr(os, name)))
    monkeypatch.setattr(windows, "WINDOWS", True)
    monkeypatch.setattr(windows, "apart", lambda: {"start_new_session": True})


@contextmanager
def briefly_read(file):
    with file.open("rb") as reader:
        with pytest.raises(PermissionError):
            file.unlink()
        closing = threading.Timer(0.3, reader.close)
        closing.start()
        yield
        closing.join()


def test_a_jobs_state_is_replaced_while_a_page_reads_it(guarded, tmp_path):
    jobs.write(tmp_path / "state.json", {"status": "running"})
    with briefly_read(tmp_path / "state.json"):
        jobs.write(tmp_path / "state.json", {"status": "done"})
    assert jobs.load(tmp_path / "state.json") == {"status": "done"}


def test_a_followers_state_is_replaced_while_it_is_read(guarded, tmp_path):
    with open_output(tmp_path / "out.jsonl", "floor.csv") as output:
        output.save({"line": 1})
        with briefly_read(output.state_path):
            output.save({"line": 2})
    assert json.loads(output.state_path.read_bytes())["line"] == 2


def test_a_commit_waits_for_a_reader_of_the_catalogue(guarded, sessionized):
    with briefly_read(sessionized.path / DATABASE), sessionized.draft(kinds.SWEEP, [], {}) as draft:
        result = sessionized.commit(draft)
    assert sessionized.get(kinds.SWEEP, result.id).files.path.is_dir()


def test_an_export_over_a_file_left_open_names_it_and_keeps_it(guarded, sessionized, tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "PATIENCE_SECONDS", 0.1)
    (out := tmp_path / "exports" / "sessions.csv").parent.mkdir()
    out.write_bytes(b"open in a spreadsheet")
    with out.open("rb"):
        message = egm_error(sessionized, "export", "sessions", out)
    assert "open in another program" in message
    assert str(out) in message
    assert [file.read_bytes() for file in out.parent.iterdir()] == [b"open in a spreadsheet"]


def test_no_command_is_in_its_own_way(guarded, workspace, tmp_path, monkeypatch):
    egm(workspace, "update", SAMPLE_LOG)
    egm(workspace, "sessionize", "--idle-seconds", 90)
    egm(workspace, "export", "database", tmp_path / "all.duckdb")
    egm(workspace, "backup", tmp_path / "backup")
    sessions = workspace.latest(kinds.SESSIONS)
    egm(workspace, "workspace", "delete", sessions.id, "--yes")
    assert not sessions.files.path.exists()
    assert not list((workspace.path / "staging").iterdir())


def test_a_log_can_be_rotated_while_it_is_followed(tmp_path):
    """Only Windows itself can fail this."""
    (log := tmp_path / "floor.csv").write_bytes(b"first")
    with rotation.open_unpacked(log) as followed:
        log.rename(tmp_path / "floor.csv.1")
        log.write_bytes(b"second")
        (tmp_path / "floor.csv.1").unlink()
        assert followed.read() == b"first"


SERVER = """
import signal, sys, time
from egm_core.jobs import job
from egm_core.store.workspace import Workspace
from tests.store.stalling import forever
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job begins by ignoring it
print(job.start(Workspace(sys.argv[1]), "slow", "Waiting", forever, {}).folder, flush=True)
time.sleep(600)
"""


def test_a_job_outlives_an_interrupt_of_its_server(workspace):
    group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if windows.WINDOWS else {"process_group": 0}
    command = [sys.executable, "-c", SERVER, workspace.path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **group) as server:
        folder = Path(os.fsdecode(server.stdout.readline().strip()))
        if windows.WINDOWS:
            server.send_signal(signal.CTRL_BREAK_EVENT)
        else:
            os.killpg(server.pid, signal.SIGINT)
    interrupted = time.time()
    while (job := jobs.read(folder)).status == "running" and job.updated < interrupted + 0.3:
        time.sleep(0.05)
    jobs.cancel(job)
    assert job.status == "running"


@pytest.mark.parametrize(
    ("environment", "encoding", "shown"),
    [({"PYTHONIOENCODING": "cp1252"}, "cp1252", r"\u0141ód\u017a"), ({}, "utf-8", "Łódź")],
)
def test_redirected_output_takes_any_text(workspace, tmp_path, environment, encoding, shown):
    (log := tmp_path / "Łódź.csv").write_bytes(b"".join(SAMPLE_LOG.read_bytes().splitlines(keepends=True)[:1_000]))
    # Streams as Windows opens them for a pipe, with a warning for each file that is opened in that code page.
    program = (
        "import sys, warnings; [stream.reconfigure(encoding='cp1252') for stream in (sys.stdin, sys.stdout)];"
        "warnings.filterwarnings('error', category=EncodingWarning, module='egm_core');"
        "from egm_core.cli.main import main; main()"
    )
    command = [sys.executable, "-X", "warn_default_encoding", "-c", program, "--workspace", workspace.path]
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    for words, piped in ((["ingest", log], ""), (["sql", "-"], "\ufeffSELECT 'Łódź' AS town")):
        done = subprocess.run(
            [*command, *words], input=piped.encode(), cwd=ROOT, env=plain | environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        assert shown in done.stdout.decode(encoding)


@pytest.mark.parametrize(
    ("text", "on_windows"),
    [("V1=2025-01-03..", "V1=2025-01-03.."), ("The Crown=2025", '"The Crown=2025"'), ("stake>2", '"stake>2"')],
)
def test_a_suggested_command_is_quoted_for_the_system(text, on_windows, monkeypatch):
    monkeypatch.setattr(windows, "WINDOWS", False)
    assert shlex.split(windows.shell_word(text)) == [text]
    monkeypatch.setattr(windows, "WINDOWS", True)
    assert windows.shell_word(text) == on_windows
