"""The files that rotation makes of a log: their names, their order and their bytes."""

import io
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

import pyarrow as pa

from egm_core import windows

MARK_BYTES = 4_096  # enough of a file to know it by
PACKED = re.compile(r"\.(gz|bz2|zst|lz4)$")
_TAG = r"[._-]\d[\d._T-]*"  # what a rotation adds to a name: a number or a date


def is_rotation(path: Path, file: Path, known: Path | None) -> bool:
    """Such as floor.csv.2.gz. floor-2.csv may be another floor, so that form counts only beside a `known` one."""
    names = [PACKED.sub("", one.name) for one in (file, known or path)]
    inside = re.compile(re.escape(path.stem) + _TAG + re.escape(path.suffix))
    alike = all(map(inside.fullmatch, names)) and len(names[0]) == len(names[1])
    return alike or bool(re.fullmatch(re.escape(path.name) + _TAG, names[0]))


def number_of(file: Path | None) -> int:
    found = file and re.search(r"\.(\d{1,3})(\.[a-z]\w*)*$", file.name)
    return int(found[1]) if found else 0


def missing_before(path: Path, moved: Path) -> str | None:
    """Rotation counts up with age, so every lower number came later."""
    names = (f"{path.name}.{number}" for number in range(1, number_of(moved) * moved.name.startswith(f"{path.name}.")))
    present = {PACKED.sub("", file.name) for file in path.parent.iterdir()}
    return next((name for name in names if name not in present), None)


def written_since(folder: Path, since: int) -> dict[Path, tuple[int, int]]:
    """The files written since then, oldest first."""
    ages = {}
    for file in folder.iterdir():
        with suppress(OSError):
            if file.is_file() and (modified := file.stat().st_mtime_ns) >= since:
                ages[file] = modified, -number_of(file)
    return dict(sorted(ages.items(), key=lambda pair: pair[1]))


def inode_of(file: Path) -> int | None:
    with suppress(FileNotFoundError):  # as between a rotation's two renames
        return windows.patiently(file.stat).st_ino
    return None


def head_of(file: Path) -> str | None:
    """Its first bytes as Latin-1, or None if it cannot be read."""
    with suppress(OSError), windows.open_shared(file) as raw, _unpacking(file, raw) as source:
        return source.read(MARK_BYTES).decode("latin-1")
    return None


def open_unpacked(file: Path) -> IO[bytes]:
    if not PACKED.search(file.name):
        return windows.open_shared(file)
    unpacked = tempfile.TemporaryFile()  # noqa: SIM115
    with windows.open_shared(file) as raw, _unpacking(file, raw) as source:
        shutil.copyfileobj(source, unpacked)
    return unpacked


def is_named(opened: IO[bytes]) -> bool:
    """Whether what `open_unpacked` gave is the file itself, and not an unpacked copy or a file since deleted."""
    return isinstance(opened, io.FileIO) and os.fstat(opened.fileno()).st_nlink > 0


def _unpacking(file: Path, raw: IO[bytes]) -> pa.NativeFile:
    packed = PACKED.search(file.name)
    return pa.input_stream(raw, compression=packed and {"gz": "gzip", "zst": "zstd"}.get(packed[1], packed[1]))
