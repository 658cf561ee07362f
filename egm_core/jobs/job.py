"""A job as files in the workspace, so that it outlives a page reload and a server restart."""

import json
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from typing import Any

import psutil

from egm_core import windows
from egm_core.errors import Question, UserError
from egm_core.jobs import launching
from egm_core.store import catalogue
from egm_core.store.records import to_json
from egm_core.store.workspace import Workspace

TIME_LIMIT_SECONDS = 6 * 3600
MEMORY_SHARE = 0.75
KEPT_JOBS, KEPT_OF_A_TOPIC = 50, 3


@dataclass(frozen=True)
class Job:
    folder: Path
    topic: str
    label: str
    author: str
    started: float
    status: str  # running, done, failed, cancelled or interrupted
    fraction: float
    message: str
    details: dict[str, Any]
    result: int | None  # the id of the result that the step returned
    page: str = ""  # where a failure can be mended
    question: Question | None = None  # that the step stopped to ask
    updated: float = 0.0  # when its worker last reported
    dismissed: bool = False


def start(
    workspace: Workspace,
    topic: str,
    label: str,
    step: Callable[..., Any],
    arguments: dict[str, Any],
    seconds: float = TIME_LIMIT_SECONDS,
    memory: int | None = None,
) -> Job:
    """Run `step(workspace, **arguments, progress=...)` in a new process. One job a topic runs at a time.

    The worker is ended with a message after `seconds`, or past `memory` bytes: by default three
    quarters of what is free now, so that the dashboard survives it.
    """
    (workspace.path / "jobs").mkdir(parents=True, exist_ok=True)
    with catalogue.locked(workspace.path, "jobs"):
        earlier = history(workspace)
        for job in earlier:
            if job.topic == topic and job.status == "running":
                raise UserError(f"{job.label} is still running. Wait for it, or cancel it.")
        of_topic = [job for job in earlier if job.topic == topic]
        for job in earlier[KEPT_JOBS:] + of_topic[KEPT_OF_A_TOPIC - 1 :]:
            if job.status != "running":
                rmtree(job.folder, ignore_errors=True)
        folder = workspace.path / "jobs" / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}"
        folder.mkdir()
        request = {
            "step": f"{step.__module__}:{step.__name__}",
            "arguments": arguments,
            "author": workspace.user,
            "seconds": seconds,
            "memory": memory or int(psutil.virtual_memory().available * MEMORY_SHARE),
        }
        write(folder / "request.json", request)
        process = {"pid": (pid := launching.launch(folder)), "born": 0.0}
        with suppress(psutil.NoSuchProcess):  # it has ended already
            process["born"] = psutil.Process(pid).create_time()
        write(folder / "job.json", {"topic": topic, "label": label, "author": workspace.user, **process})
    return read(folder)


def expect(workspace: Workspace) -> None:
    """Get a worker ready for the next job, unless that would slow one that is running."""
    if all(job.status != "running" for job in history(workspace)):
        launching.stand_by()


def history(workspace: Workspace) -> list[Job]:
    """The workspace's jobs, newest first."""
    jobs = []
    for file in sorted(workspace.path.glob("jobs/*/job.json"), reverse=True):
        with suppress(FileNotFoundError):  # pruned just now
            jobs.append(read(file.parent))
    return jobs


def latest(workspace: Workspace, topic: str) -> Job | None:
    return next((job for job in history(workspace) if job.topic == topic), None)


def read(folder: Path) -> Job:
    job = load(folder / "job.json")
    alive = _worker(job) is not None  # asked first: a worker writes its last state before it exits
    state: dict[str, Any] = {"status": "running", "fraction": 0.0, "message": "Starting", "details": {}, "result": None}
    with suppress(FileNotFoundError):
        state |= load(folder / "state.json") | {"updated": windows.patiently((folder / "state.json").stat).st_mtime}
    if state["status"] == "running" and not alive:
        state["status"] = "cancelled" if (folder / "cancelled").exists() else "interrupted"
    if "question" in state:
        state["question"] = Question(state["message"], **state["question"])
    started = int(folder.name.split("-")[0]) / 1e9
    state = {"updated": started, "dismissed": (folder / "dismissed").exists()} | state
    return Job(folder, job["topic"], job["label"], job["author"], started, **state)


def cancel(job: Job) -> None:
    """End the worker at once. That is safe at any moment, since a step commits only once."""
    (job.folder / "cancelled").touch()
    worker = _worker(load(job.folder / "job.json"))
    if worker is not None:
        end_children(worker)
        with suppress(psutil.NoSuchProcess):
            worker.kill()
            psutil.wait_procs([worker], timeout=5)


def dismiss(job: Job) -> None:
    """Take a job's bad ending off the pages. It stays in the history."""
    with suppress(FileNotFoundError):  # pruned just now
        (job.folder / "dismissed").touch()


def end_children(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # Windows denies one that is already ending
                child.kill()


def write(file: Path, value: dict[str, Any]) -> None:
    """Replace a small JSON file, so that a reader never sees half of it."""
    partial = file.with_suffix(".partial")
    partial.write_text(to_json(value), encoding="utf-8")
    windows.move(partial, file)


def load(file: Path) -> dict[str, Any]:
    return json.loads(windows.patiently(file.read_bytes))


def _worker(job: dict[str, Any]) -> psutil.Process | None:
    try:
        process = psutil.Process(job["pid"])
        # The birth time tells our worker from a later process with its number.
        ours = abs(process.create_time() - job["born"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return None
    return process if ours else None
