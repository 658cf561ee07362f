"""Stored files, each checked against its checksum before it is first read."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from egm_core.errors import UserError


class DamageError(UserError):
    """A stored file is not as it was written."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Restore it from a backup, or delete its result.", command="egm workspace check")


@dataclass(frozen=True)
class Files:
    """A result's folder. It pickles, so that a Dask worker checks what it reads."""

    path: Path
    checksums: Mapping[str, int] | None  # None while the files are being written

    def __contains__(self, name: str) -> bool:
        return (self.path / name).exists() if self.checksums is None else name in self.checksums

    def __getitem__(self, name: str) -> Path:
        """The path of a file that is whole."""
        file = self.path / name
        if self.checksums is not None:
            try:
                state = file.stat()
            except FileNotFoundError:
                raise DamageError(f"The stored file {file} is missing.") from None
            if _remembered(file, state.st_size, state.st_mtime_ns, state.st_ctime_ns) != self.checksums[name]:
                raise DamageError(f"The stored file {file} is damaged: it has changed since it was written.")
        return file

    def checked(self) -> Path:
        """The folder, once all its files are found whole."""
        for name in self.checksums or ():
            self[name]
        return self.path


def checksums_of(folder: Path) -> dict[str, int]:
    return {file.name: checksum(file) for file in sorted(folder.iterdir())}


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as handle:
        while block := handle.read(1 << 20):
            value = zlib.crc32(block, value)
    return value


@lru_cache(maxsize=1 << 14)
def _remembered(file: Path, *state: int) -> int:
    return checksum(file)
