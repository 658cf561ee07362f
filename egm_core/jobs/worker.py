"""The process that runs a job: `python -m egm_core.jobs.worker`. See `launching`, which asks it.

It writes a line when it is ready, and reads one that names a job. It either runs that job itself, or forks a process
for it, writes that one's number and is ready again. With no job of its own, it ends when its input does.
"""

import gc
import json
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from egm_core import wording
from egm_core.errors import Question, UserError, explain
from egm_core.jobs.job import end_children, load, write
from egm_core.jobs.launching import AHEAD
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

TICK_SECONDS = 0.2


class Reporter:
    """Keeps the job's state file current, and ends the process when it runs away."""

    def __init__(self, folder: Path, seconds: float, memory: int) -> None:
        self.file, self.seconds, self.memory = folder / "state.json", seconds, memory
        self.state: dict[str, Any] = {"status": "running", "details": {}}
        self.lock = threading.Lock()

    def __call__(self, fraction: float, message: str, **details: Any) -> None:
        with self.lock:
            self.state |= {"fraction": min(max(float(fraction), 0), 1), "message": message}
            self.state["details"] |= details
        if "ready" in details:  # someone is waiting for this, and drawing it comes before the rest of the job
            self.save()
            with suppress(psutil.AccessDenied):  # it is lower already
                psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)

    def save(self) -> None:
        with self.lock, suppress(OSError):  # the next tick tries again
            write(self.file, self.state)

    def watch(self) -> None:
        began = time.monotonic()
        while True:
            if psutil.Process().memory_info().rss > self.memory:
                self.stop(f"it needed more than {self.memory / 1e9:.1f} GB of memory")
            if time.monotonic() - began > self.seconds:
                self.stop(f"it ran for more than {wording.duration(self.seconds)}")
            self.save()
            time.sleep(TICK_SECONDS)

    def stop(self, cause: str) -> None:
        lost = "Nothing more" if "ready" in self.state["details"] else "Nothing"
        self.end(status="failed", message=f"Stopped because {cause}. {lost} was saved. Try lighter settings.")

    def end(self, **state: Any) -> None:
        with self.lock:
            try:
                write(self.file, self.state | state)
            finally:
                end_children(psutil.Process())
                sys.stderr.flush()
                os._exit(0)


def run(folder: Path) -> None:
    with Path(os.devnull).open("rb") as nothing, (folder / "worker.log").open("ab") as log:
        for stream, file in enumerate([nothing, log, log]):
            os.dup2(file.fileno(), stream)
    request = load(folder / "request.json")
    reporter = Reporter(folder, request["seconds"], request["memory"])
    threading.Thread(target=reporter.watch, daemon=True).start()
    try:
        step = pkgutil.resolve_name(request["step"])
        outcome = step(Workspace(folder.parents[1], request["author"]), **request["arguments"], progress=reporter)
    except Exception as error:
        traceback.print_exc()
        fault = f"An unexpected fault stopped this step. The details are in {folder / 'worker.log'}."
        explained = explain(error) or UserError(fault)
        if isinstance(error, Question) and error.choices:
            reporter.end(status="failed", message=error.text, question={"key": error.key, "choices": error.choices})
        reporter.end(status="failed", message=explained.text, page=explained.page)
    reporter.end(status="done", fraction=1.0, result=outcome.id if isinstance(outcome, Result) else None)


def load_libraries() -> None:
    """Only what is safe to fork: nothing here may compute, since the threads that it started would be missing."""
    for name in ("steps.ingest", "steps.stability", "clustering.run"):
        import_module(f"egm_core.{name}")
    import_module("numba.core.registry").cpu_target.target_context.refresh()  # as the first compiled call would


def serve() -> None:
    _say("\nready")
    for line in sys.stdin:
        asked = json.loads(line)
        if sys.platform == "linux" and asked["fork"]:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so the system clears away each job that ends
            if number := os.fork():
                _say(f"{number}\nready")
                continue
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
            _renew_libraries()
        run(Path(asked["folder"]))


def _renew_libraries() -> None:
    """Make a fork's libraries as a new process would find them."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    np.random.seed()  # or every job would draw the same numbers
    # Setting the limit starts OpenBLAS's threads again. Left to do so itself, version 0.3.30 hangs in an LU.
    threadpool_limits(1, "blas").restore_original_limits()


def _say(line: str) -> None:
    with suppress(OSError):  # the server has gone, but may have left a job
        os.write(1, f"{line}\n".encode())


if __name__ == "__main__":
    gc.set_threshold(50_000)  # the default searches the libraries for garbage over and over as they load
    if AHEAD in sys.argv:
        with suppress(Exception):  # a job will meet the same fault, and has a log for it
            load_libraries()
        gc.freeze()
    serve()
