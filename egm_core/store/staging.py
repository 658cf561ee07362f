"""Folders for work in progress, and the clearing of those that a killed process left."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from egm_core.checksums import checksums_of

STAGING = "staging"


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """An empty folder that is removed at the end, unless it was moved away."""
    parent = path / STAGING
    parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(parent)
    folder = parent / uuid.uuid4().hex
    claim = folder.with_suffix(".lock")
    try:
        with FileLock(claim):
            folder.mkdir()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        claim.unlink(missing_ok=True)


def seal(folder: Path) -> dict[str, int]:
    """Finish a result's files, and return their checksums."""
    flush(folder)
    return checksums_of(folder)


def flush(folder: Path) -> None:
    """Put the files on disk before the catalogue names them, so that a power cut cannot hollow a result."""
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())


def _clear_abandoned(parent: Path) -> None:
    # The system frees a dead process's lock, so a folder whose lock can be taken has no owner.
    for folder in [entry for entry in parent.iterdir() if entry.is_dir()]:
        claim = folder.with_suffix(".lock")
        try:
            with FileLock(claim, timeout=0):
                shutil.rmtree(folder, ignore_errors=True)
        except Timeout:
            continue
        claim.unlink(missing_ok=True)
