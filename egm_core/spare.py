"""A process that has loaded the libraries waits a while for work, which then need not wait seconds for one."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import psutil

MOST_MEMORY = 500_000_000  # that a waiting process may hold
PACKAGE, LIBRARIES = Path(__file__).parent, Path(psutil.__file__).parents[1]


class Spare:
    """At most one waiting `python -m MODULE`, which is spoken to through pipes. It must end when its input does."""

    def __init__(self, module: str, seconds: float, options: Callable[[], dict[str, Any]] = dict) -> None:
        self.module, self.seconds, self.options = module, seconds, options
        self._waiting: dict[int, tuple[psutil.Popen, threading.Timer]] = {}  # by parent, so that a fork starts its own
        self._began_with = WeakKeyDictionary[psutil.Popen, int]()
        self._lock = threading.Lock()
        atexit.register(self.dismiss)

    def take(self, *arguments: str, under: int = MOST_MEMORY) -> psutil.Popen:
        """The waiting process, if it holds `under` that much memory. Or else a new one, with these arguments.

        One that began before an upgrade is ended, since it would mix the code that it has loaded with the new.
        """
        code = _code_stamp()
        if (process := self._withdraw()) is not None:
            if _holds_under(process, under) and self._began_with[process] == code:
                return process
            end(process)
        process = psutil.Popen(
            [sys.executable, "-m", self.module, *arguments], **self.options(),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[1],  # finds egm_core in a checkout that was not installed
        )  # fmt: skip
        self._began_with[process] = code
        return process

    def keep(self, process: psutil.Popen) -> None:
        """Take back a process that has nothing more to say."""
        with self._lock:
            if os.getpid() not in self._waiting and _holds_under(process, MOST_MEMORY):
                timer = threading.Timer(self.seconds, self.dismiss)
                timer.daemon = True
                timer.start()
                self._waiting[os.getpid()] = process, timer
                return
        end(process)

    def dismiss(self) -> None:
        if (process := self._withdraw()) is not None:
            end(process)

    def _withdraw(self) -> psutil.Popen | None:
        with self._lock:
            if os.getpid() not in self._waiting:
                return None
            process, timer = self._waiting.pop(os.getpid())
        timer.cancel()
        return process


def end(process: psutil.Popen) -> None:
    with suppress(OSError), process, suppress(psutil.NoSuchProcess):  # leaving it closes the pipes, and waits
        process.kill()


def memory_of(process: psutil.Popen) -> int:
    # On Windows, a virtual environment's python only starts the real one.
    family = [process, *process.children()] if sys.platform == "win32" else [process]
    return sum(member.memory_info().rss for member in family)


def _code_stamp() -> int:
    """A number that changes when a file of this package does, or a library is installed."""
    times, folders = [LIBRARIES.stat().st_mtime_ns], [str(PACKAGE)]
    for folder in folders:
        with suppress(FileNotFoundError), os.scandir(folder) as entries:  # it is being upgraded just now
            for entry in entries:
                if entry.name.endswith(".py"):
                    times.append(entry.stat(follow_symlinks=False).st_mtime_ns)
                elif entry.is_dir() and entry.name != "__pycache__":
                    folders.append(entry.path)
    return sum(times)


def _holds_under(process: psutil.Popen, memory: int) -> bool:
    with suppress(psutil.Error):
        return process.poll() is None and memory_of(process) < memory
    return False
