import os
import select
import subprocess
import sys
import time

import psutil
import pytest

from egm_core import spare
from egm_core.errors import UserError
from egm_core.jobs import job as jobs
from egm_core.jobs import launching
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from tests.store.many_cores import factorise
from tests.store.stalling import faulty, forever, unsure
from tests.support import ROOT


def wait(job, until=lambda job: job.status != "running"):
    for _ in range(3000):
        if until(job := jobs.read(job.folder)):
            return job
        time.sleep(0.05)
    raise AssertionError(job)


def test_a_job_commits_its_result(sessionized):
    job = wait(jobs.start(sessionized, "sessions", "Saving", sessionize, {"idle_seconds": 90}))
    assert job.status == "done"
    assert sessionized.get(kinds.SESSIONS, job.result).params["idle_seconds"] == 90


def test_bad_input_ends_a_job_with_its_message(workspace):
    job = wait(jobs.start(workspace, "sessions", "Saving", sessionize, {}))
    assert job.status == "failed"
    assert "no transactions" in job.message


def test_a_question_ends_a_job_with_its_choices(workspace):
    question = wait(jobs.start(workspace, "asking", "Asking", unsure, {})).question
    assert (question.text, question.key, list(question.choices)) == ("Whose net is it?", "net", ["player", "house"])


def test_a_job_reports_progress_runs_once_and_can_be_cancelled(workspace):
    job = wait(jobs.start(workspace, "slow", "Waiting", forever, {}), lambda job: job.message == "Halfway")
    assert (job.fraction, job.details) == (0.5, {"curve": [1, 2]})
    with pytest.raises(UserError, match="still running"):
        jobs.start(workspace, "slow", "Waiting", forever, {})
    jobs.cancel(job)
    assert jobs.latest(workspace, "slow").status == "cancelled"
    with workspace.scratch() as folder:
        assert [entry for entry in folder.parent.iterdir() if entry.is_dir()] == [folder]
    assert not workspace.results()


@pytest.mark.parametrize(("limit", "cause"), [({"seconds": 0.1}, "ran for more"), ({"memory": 1000}, "memory")])
def test_a_runaway_worker_is_ended_with_a_message(workspace, limit, cause):
    job = wait(jobs.start(workspace, "slow", "Waiting", forever, {}, **limit))
    assert job.status == "failed"
    assert cause in job.message


def test_only_a_topics_last_jobs_are_kept(workspace):
    for night in range(5):
        jobs.cancel(jobs.start(workspace, "nightly", f"Night {night}", forever, {}))
    assert [job.label for job in jobs.history(workspace)] == ["Night 4", "Night 3", "Night 2"]


def standing_by():
    """The waiting worker, once it has loaded the libraries."""
    worker = launching.WORKERS.take(launching.AHEAD)
    select.select([worker.stdout], [], [], 300)
    launching.WORKERS.keep(worker)
    return worker


def test_a_worker_that_is_still_loading_takes_the_job_itself(workspace):
    launching.WORKERS.dismiss()
    jobs.expect(workspace)
    job = jobs.start(workspace, "asking", "Asking", unsure, {})
    assert wait(job).question.key == "net"


@pytest.mark.skipif(not launching.FORKS, reason="here, a waiting worker serves one job")
def test_one_waiting_worker_begins_job_after_job_and_they_do_not_depend_on_it(sessionized):
    waiting = standing_by()
    slow = jobs.start(sessionized, "slow", "Waiting", forever, {})
    assert psutil.Process(pid := jobs.load(slow.folder / "job.json")["pid"]).ppid() == waiting.pid
    assert wait(jobs.start(sessionized, "sessions", "Saving", sessionize, {"idle_seconds": 90})).status == "done"
    assert "memory" in wait(jobs.start(sessionized, "large", "Waiting", forever, {}, memory=1000)).message
    jobs.cancel(jobs.start(sessionized, "other", "Waiting", forever, {}))
    assert jobs.latest(sessionized, "other").status == "cancelled"
    broken = wait(jobs.start(sessionized, "faulty", "Trying", faulty, {}))
    assert "A child ended with 3" in (broken.folder / "worker.log").read_text(encoding="utf-8")
    assert standing_by() is waiting

    waiting.kill()
    assert wait(jobs.start(sessionized, "asking", "Asking", unsure, {})).question.key == "net"
    assert (jobs.read(slow.folder).status, os.getsid(pid)) == ("running", pid)
    jobs.cancel(slow)


@pytest.mark.skipif(not launching.FORKS, reason="here, a waiting worker serves one job")
def test_a_fork_has_its_own_threads_and_random_numbers(workspace, monkeypatch):
    monkeypatch.setattr(launching, "WORKERS", spare.Spare("tests.store.many_cores", seconds=600))
    waiting = standing_by()
    began = [jobs.start(workspace, topic, "Factorising", factorise, {}) for topic in ("first", "second")]
    try:
        first, second = (wait(job).details for job in began)
    finally:
        launching.WORKERS.dismiss()
        for job in began:
            jobs.cancel(job)
    assert first.pop("drawn") != second.pop("drawn")
    assert first == second == {"threads": [8], "parent": waiting.pid}


@pytest.mark.parametrize("changed", ["package/steps/ingest.py", "libraries"])
def test_a_worker_that_waited_through_an_upgrade_is_not_used(tmp_path, monkeypatch, changed):
    for folder in ("package/steps/__pycache__", "libraries"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "package/steps/ingest.py").touch()
    monkeypatch.setattr(spare, "PACKAGE", tmp_path / "package")
    monkeypatch.setattr(spare, "LIBRARIES", tmp_path / "libraries")
    workers = spare.Spare("json.tool", seconds=600)  # which waits for its input
    workers.keep(old := workers.take())
    (tmp_path / "package/steps/__pycache__/ingest.pyc").touch()
    assert workers.take() is old
    workers.keep(old)
    os.utime(tmp_path / changed, (1e9, 1e9))
    spare.end(new := workers.take())
    assert new is not old and not old.is_running()


SERVER = """
import os
from egm_core.jobs import launching
print((worker := launching.WORKERS.take()).pid, flush=True)
launching.WORKERS.keep(worker)
os._exit(0)
"""


def test_a_waiting_worker_ends_with_a_server_that_is_killed():
    pid = int(subprocess.check_output([sys.executable, "-c", SERVER], cwd=ROOT))
    for _ in range(3000):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    raise AssertionError("it is still there")
