import time

import pytest

from egm_core.errors import UserError
from egm_core.jobs import job as jobs
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from tests.store.stalling import forever, unsure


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
