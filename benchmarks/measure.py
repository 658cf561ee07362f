"""Time a function, and find its peak memory, in a process of its own."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple


class Measured(NamedTuple):
    seconds: float
    peak_gb: float
    value: Any


def timed(function: Callable[..., Any], *arguments: Any) -> Measured:
    """The time covers the call, with any imports inside it, but not the start of Python."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, arguments).result()


def timed_commands(*commands: Sequence[object]) -> Measured:
    """Whole commands, one after another. The value is what the last one printed."""
    return timed(_run, commands).value  # from a small process, since a child's peak starts from its parent's


def _run(commands: Sequence[Sequence[object]]) -> Measured:
    began = time.perf_counter()
    for command in commands:
        printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1024 if sys.platform == "linux" else 1)
    return Measured(time.perf_counter() - began, peak / 1e9, printed)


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
