"""Hand a job to a worker process: one that has been standing by with the libraries loaded, or else a new one."""

import json
import select
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from egm_core import spare, windows

# Windows cannot fork, and macOS's own libraries do not survive it. There, a worker that stands by serves one job.
FORKS = sys.platform == "linux"
AHEAD = "--ahead"

WORKERS = spare.Spare("egm_core.jobs.worker", seconds=600, options=windows.apart)
_lock = threading.Lock()


def stand_by() -> None:
    """Have a worker load the libraries, or wait longer, since a job may be asked for soon."""
    with _lock:
        WORKERS.keep(WORKERS.take(AHEAD))


def launch(folder: Path) -> int:
    """Begin the job in that folder, and return the number of its process."""
    with _lock:
        worker = WORKERS.take()
        # A worker that is still loading takes the job itself, so that the page never waits for an answer.
        if FORKS and select.select([worker.stdout], [], [], 0)[0]:
            with suppress(OSError, ValueError):  # it has died just now, or could not fork
                while _hear(worker) not in (b"ready\n", b""):  # a library may have printed as it loaded
                    pass
                _ask(worker, folder, fork=True)
                number = int(_hear(worker))
                WORKERS.keep(worker)
                return number
            spare.end(worker)
            worker = WORKERS.take()
    _ask(worker, folder, fork=False)
    threading.Thread(target=worker.communicate, daemon=True).start()
    return worker.pid


def _ask(worker: psutil.Popen, folder: Path, fork: bool) -> None:
    worker.stdin.write(json.dumps({"folder": str(folder), "fork": fork}).encode() + b"\n")
    worker.stdin.flush()


def _hear(worker: psutil.Popen) -> bytes:
    return worker.stdout.raw.readline()  # unbuffered, or `select` would miss the next line
