"""Time a function, and find its peak memory, in a process of its own."""

import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

EGM = [sys.executable, "-m", "egm_core.cli"]


class Measured(NamedTuple):
    seconds: float
    peak_gb: float
    value: Any
    processor: float = 0  # seconds, of whole commands


def timed(function: Callable[..., Any], *arguments: Any) -> Measured:
    """The time covers the call, with any imports inside it, but not the start of Python."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, arguments).result()


def timed_commands(*commands: Sequence[object]) -> Measured:
    """Whole commands, one after another. The value is what the last one printed."""
    return timed(_run, commands).value  # from a small process, since a child's peak starts from its parent's


def _run(commands: Sequence[Sequence[object]]) -> Measured:
    with watched(psutil.Process(), own=False) as found:
        for command in commands:
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
            if done.returncode:
                raise RuntimeError(f"{done.args} ended with code {done.returncode}:\n{done.stderr[-2000:]}")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    largest = used.ru_maxrss * (1024 if sys.platform == "linux" else 1) / 1e9
    return Measured(found["seconds"], max(largest, found["peak_gb"]), done.stdout, used.ru_utime + used.ru_stime)


@contextmanager
def watched(process: psutil.Process, own: bool = True) -> Iterator[dict[str, float]]:
    """The `seconds` that the block takes, and the `peak_gb` of the process's children together, with its `own`."""
    found, done, began = {"peak_gb": 0.0}, threading.Event(), time.perf_counter()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):  # one of them has just ended
                held = sum(one.memory_info().rss for one in [process] * own + process.children(recursive=True))
                found["peak_gb"] = max(found["peak_gb"], held / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield found
    finally:
        found["seconds"] = time.perf_counter() - began
        done.set()


def linked_copy(workspace: Path, to: Path) -> Path:
    """A workspace's stored files never change, so a copy to work in can share them."""
    shutil.rmtree(to, ignore_errors=True)
    shutil.copytree(workspace, to, ignore=shutil.ignore_patterns("*.lock", "results"))
    shutil.copytree(workspace / "results", to / "results", copy_function=os.link)
    return to


def best_of(times: int, function: Callable[[], Any]) -> float:
    """The shortest of several calls in this process, in seconds."""
    return min(_measure(function, ()).seconds for _ in range(times))


def _measure(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Measured:
    began = time.perf_counter()
    value = function(*arguments)
    return Measured(time.perf_counter() - began, _peak_bytes() / 1e9, value)


def _peak_bytes() -> int:
    if sys.platform == "linux":  # there, getrusage's peak starts from that of the parent
        return int(Path("/proc/self/status").read_text(encoding="utf-8").split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
