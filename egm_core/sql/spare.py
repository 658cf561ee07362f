"""The process that has answered a query waits a while for the next, which then need not wait a second for one."""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

WAITING_SECONDS = 120
MOST_MEMORY = 500_000_000  # that a waiting process may hold

_waiting: dict[int, tuple[psutil.Popen, threading.Timer]] = {}  # by its parent, so that a fork starts its own
_lock = threading.Lock()


def take(memory: int) -> psutil.Popen:
    """A worker for a query that is allowed this much memory, of which an earlier one must not have used up much."""
    if (process := _withdraw()) is not None:
        if _holds_under(process, memory // 2):
            return process
        end(process)
    return psutil.Popen(
        [sys.executable, "-m", "egm_core.sql.worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL, cwd=Path(__file__).parents[2],  # finds egm_core in a checkout that was not installed
    )  # fmt: skip


def keep(process: psutil.Popen) -> None:
    """Take back a worker that has nothing more to say."""
    with _lock:
        if os.getpid() not in _waiting and _holds_under(process, MOST_MEMORY):
            timer = threading.Timer(WAITING_SECONDS, dismiss)
            timer.daemon = True
            timer.start()
            _waiting[os.getpid()] = process, timer
            return
    end(process)


@atexit.register
def dismiss() -> None:
    if (process := _withdraw()) is not None:
        end(process)


def end(process: psutil.Popen) -> None:
    with suppress(OSError), process, suppress(psutil.NoSuchProcess):  # leaving it closes the pipes, and waits
        process.kill()


def memory_of(process: psutil.Popen) -> int:
    # On Windows, a virtual environment's python only starts the real one.
    family = [process, *process.children()] if sys.platform == "win32" else [process]
    return sum(member.memory_info().rss for member in family)


def _withdraw() -> psutil.Popen | None:
    with _lock:
        if os.getpid() not in _waiting:
            return None
        process, timer = _waiting.pop(os.getpid())
    timer.cancel()
    return process


def _holds_under(process: psutil.Popen, memory: int) -> bool:
    with suppress(psutil.Error):
        return process.poll() is None and memory_of(process) < memory
    return False
