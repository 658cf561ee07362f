"""Stored files, each checked against its checksum before it is first read."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from egm_core.errors import UserError


class DamageError(UserError):
    """A stored file is not as it was written."""

    def __init__(self, file: Path, fault: str, remedy: str = "") -> None:
        cause = f"The stored file {file} {fault}."
        if remedy:
            super().__init__(cause, remedy)
        else:
            remedy = "Copy it back from a backup, or delete its result."
            super().__init__(cause, remedy, command="egm workspace check", page="workspace")
        self.file, self.fault = file, fault

    def __reduce__(self) -> tuple[Any, ...]:
        return DamageError, (self.file, self.fault), self.__dict__  # a Dask worker sends it back


@dataclass(frozen=True)
class Files:
    """A result's folder. It pickles, so that a Dask worker checks what it reads."""

    path: Path
    checksums: Mapping[str, int] | None  # None while the files are being written

    def __contains__(self, name: str) -> bool:
        return (self.path / name).exists() if self.checksums is None else name in self.checksums

    def __getitem__(self, name: str) -> Path:
        """The path of a file that is whole."""
        return self.verify(name, afresh=False)

    def verify(self, name: str, afresh: bool = True) -> Path:
        """As `files[name]`, but reading the file even if this process has found it whole before."""
        file = self.path / name
        if self.checksums is None:
            return file
        try:
            state = file.stat()
            found = checksum(file) if afresh else _remembered(file, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
        except FileNotFoundError:
            raise DamageError(file, "is missing") from None
        except OSError as error:
            raise DamageError(file, f"cannot be read: {error.strerror}") from None
        if found != self.checksums[name]:
            raise DamageError(file, "is damaged: it has changed since it was written")
        return file

    def checked(self) -> Path:
        """The folder, once all its files are found whole."""
        for name in self.checksums or ():
            self[name]
        return self.path


def checksums_of(folder: Path) -> dict[str, int]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): checksum(file) for file in files}


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as handle:
        while block := handle.read(1 << 20):
            value = zlib.crc32(block, value)
    return value


def flush(path: Path, forget: bool = False) -> None:
    """Put a file, or a folder's list of names, on disk. With `forget`, the next read comes from the disk too."""
    if os.name == "nt" and path.is_dir():
        return
    handle = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(handle)
        if forget and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(handle, 0, 0, os.POSIX_FADV_DONTNEED)
    except OSError:
        if not path.is_dir():  # some network disks cannot flush a folder
            raise
    finally:
        os.close(handle)


@lru_cache(maxsize=1 << 14)
def _remembered(file: Path, *state: int) -> int:
    return checksum(file)
