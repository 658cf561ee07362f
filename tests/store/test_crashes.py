"""A kill or a full disk at the worst moment leaves the workspace as it was."""

import hashlib
import subprocess
import sys
import time

import psutil
import pytest

from egm_core.jobs import job as jobs
from egm_core.jobs import launching
from egm_core.steps.risk_demo import simulate_screened
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions.logs import by_hand, write_log
from tests.sharing import built_once, copy_of
from tests.store.stalling import hang_in_commit
from tests.store.test_jobs import standing_by, wait
from tests.support import EGM, SAMPLE_LOG, egm


def fingerprint(path):
    results = Workspace(path).results()
    files = sorted(file for result in results for file in result.folder.rglob("*") if file.is_file())
    return results, [(file, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]


def kill_worker(job):
    worker = psutil.Process(jobs.load(job.folder / "job.json")["pid"])
    jobs.end_children(worker)  # on Windows, a virtual environment's python only starts the real one
    worker.kill()


STEPS = {
    "ingest:ingest": lambda folder: {
        "files": [write_log(folder / "new.csv", by_hand((0, "cash_in", 5), machine="SIM-M"))]
    },
    "imports:remove_import": lambda folder: {"number": 1},
    "sessions:sessionize": lambda folder: {"idle_seconds": 90},
    "clustering:cluster": lambda folder: {"algorithm": "kmeans", "k": 3, "resamples": 0},
    "personae_publishing:publish": lambda folder: {},
    "prototypes:find_prototypes": lambda folder: {"method": "sivm"},
    "train:train": lambda folder: {"models": ["tree"], "transactions": [20]},
    "risk_inputs:add_ratings": lambda folder: {"file": simulate_screened(folder, players=200)["ratings"]},
}


@built_once
def published(sample_template, tmp_path_factory):
    template = copy_of(sample_template, tmp_path_factory.mktemp("crashes") / "workspace")
    egm(template, "cluster", "--algorithm", "kmeans", "--k", 4, "--resamples", 0)
    egm(template, "personae", "publish")
    egm(template, "personae", "name", 0, "Not yet published")
    return template


@pytest.mark.parametrize("step", STEPS)
def test_a_killed_worker_changes_nothing_and_shows_as_interrupted(published, tmp_path, step):
    workspace = copy_of(published, tmp_path / "workspace")
    before = fingerprint(workspace.path)
    if launching.FORKS:
        standing_by()  # as in the dashboard, so that the libraries are loaded once for all these jobs
    job = jobs.start(workspace, "test", "Working", hang_in_commit, {"step": step, "arguments": STEPS[step](tmp_path)})
    job = wait(job, lambda job: job.message == "Committing" or job.status != "running")
    assert job.status == "running", job.message
    kill_worker(job)
    assert wait(job).status == "interrupted"
    assert fingerprint(workspace.path) == before
    assert egm(workspace, "sessionize")["sessions"] == workspace.results(kinds.SESSIONS)[0].summary["sessions"]


def test_kill_9_while_a_file_is_read(workspace, tmp_path):
    egm(workspace, "ingest", write_log(tmp_path / "first.csv", by_hand((0, "cash_in", 5), machine="SIM-M")))
    before = fingerprint(workspace.path)
    with workspace.exclusive("log"):  # so that it cannot finish before the kill
        command = subprocess.Popen([*EGM, "--workspace", workspace.path, "ingest", SAMPLE_LOG])
        while not list(workspace.path.glob("staging/*/part-*")):
            assert command.poll() is None
            time.sleep(0.01)
        command.kill()
        command.wait()
    assert fingerprint(workspace.path) == before
    assert egm(workspace, "ingest", SAMPLE_LOG)["rows_accepted"] == 84_933
    assert not list(workspace.path.glob("staging/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a process's file sizes")
@pytest.mark.parametrize("room", [10, 100_000])
def test_a_disk_that_fills_during_an_import(sample_template, workspace, tmp_path, room):
    import resource

    egm(workspace, "ingest", write_log(tmp_path / "first.csv", by_hand((0, "cash_in", 5), machine="SIM-M")))
    before = fingerprint(workspace.path)
    outcome = subprocess.run(
        [*EGM, "--workspace", workspace.path, "ingest", SAMPLE_LOG], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert outcome.returncode == 1
    assert "File too large" in outcome.stderr
    assert "Traceback" not in outcome.stderr
    assert fingerprint(workspace.path) == before
    assert not list(workspace.path.glob("staging/*"))
