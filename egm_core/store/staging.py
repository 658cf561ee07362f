"""Folders for work in progress, and the clearing of those that a killed process left."""

import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from egm_core import windows
from egm_core.checksums import checksums_of, flush

STAGING = "staging"

# Its input ends when the process that started it does, however that comes about.
_SWEEPER = """
import pathlib, shutil, sys
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
pathlib.Path(sys.argv[1] + ".lock").unlink(missing_ok=True)
"""


@contextmanager
def staged(parent: Path, prefix: str = "") -> Iterator[Path]:
    """An empty folder that is removed at the end, unless it was moved away. After a kill, the next one clears it."""
    parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(parent, prefix)
    folder = parent / f"{prefix}{uuid.uuid4().hex}"
    try:
        with FileLock(_claim(folder)):
            folder.mkdir()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        windows.remove(_claim(folder))


@contextmanager
def staged_beside(destination: Path) -> Iterator[Path]:
    """As `staged`, among the user's own files, where a second process clears it at once if this one is killed."""
    with staged(destination.parent, ".egm-unfinished-") as folder:
        sweeper = [sys.executable, "-I", "-S", "-c", _SWEEPER, str(folder)]
        with subprocess.Popen(sweeper, stdin=subprocess.PIPE, **windows.apart()) as process:
            try:
                yield folder
            finally:
                process.kill()


def seal(folder: Path) -> dict[str, int]:
    """Return a result's checksums, once its files are on disk, so that a power cut cannot hollow it."""
    for path in (*folder.rglob("*"), folder):
        flush(path)
    return checksums_of(folder)


def _claim(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _clear_abandoned(parent: Path, prefix: str) -> None:
    # The system frees a dead process's lock, so a folder whose lock can be taken has no owner.
    for folder in list(parent.glob(prefix + "[0-9a-f]" * 32)):
        try:
            with FileLock(_claim(folder), timeout=0):
                shutil.rmtree(folder, ignore_errors=True)
        except (Timeout, PermissionError):
            continue
        windows.remove(_claim(folder))
