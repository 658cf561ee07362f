"""The files behind a path: those in a folder or a zip, and the one inside a gzip."""

import errno
import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from egm_core.errors import UserError
from egm_core.logs.files import limits

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".json")
# What sits beside the data: systems' own files, Excel's locks, notes, and the simulator's answers.
_NOT_DATA = re.compile(r"(^|/)(\.|~\$|__MACOSX/|_SUCCESS|(readme|licen[cs]e)[^/]*$)|\.truth\.[^/]*$", re.IGNORECASE)
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class Source:
    name: str  # its path inside the folder or zip that was given, if any
    path: Path
    member: str | None = None  # of a zip
    encoding: str | None = None  # if the user has named one

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes], int]]:
        """The file unpacked, the file as it is packed, and its packed size."""
        with _refusing_damage(self.name), ExitStack() as stack:
            packed: IO[bytes] = stack.enter_context(self.path.open("rb"))
            size = self.path.stat().st_size
            if self.member is not None:
                archive = stack.enter_context(zipfile.ZipFile(packed))
                packed, size = stack.enter_context(archive.open(self.member)), archive.getinfo(self.member).file_size
            zipped = packed.read(2) == b"\x1f\x8b"
            packed.seek(0)
            stream: Any = stack.enter_context(gzip.open(packed)) if zipped else packed
            yield stream, packed, size

    def pieces(self, size: int) -> Iterator[tuple[bytes, float]]:
        """The unpacked bytes, each piece with the share of the file that is then read."""
        with self.open() as (stream, packed, whole):
            plain = self.member is None and stream is packed
            while piece := stream.read(_to_line_end(stream, size) if plain else size):
                if stream is not packed:
                    limits.check_unpacked(self.name, packed.tell(), stream.tell())
                yield piece, min(packed.tell() / max(whole, 1), 1)

    def head(self, size: int) -> bytes:
        with self.open() as (stream, _, _):
            return stream.read(size)

    def fingerprint(self, part: str = "") -> str:
        """Knows the file, or a `part` of it such as a sheet, under any name, from its size and its start."""
        with self.open() as (stream, _, size):
            return hashlib.sha256(f"{size} {part} ".encode() + stream.read(1 << 20)).hexdigest()

    def sha256(self) -> str:
        """Of all its bytes, as `sha256sum` gives it."""
        with self.open() as (_, packed, _):
            digest = hashlib.sha256()
            while piece := packed.read(1 << 22):
                digest.update(piece)
            return digest.hexdigest()

    def seekable(self) -> Path | io.BytesIO:
        """For the forms that are not read from start to end."""
        with self.open() as (stream, packed, _):
            if self.member is None and stream is packed:
                return self.path
        whole = io.BytesIO()
        for piece, _ in self.pieces(1 << 24):
            whole.write(piece)
            limits.check_unpacked(self.name, whole.tell(), whole.tell(), limits.WHOLE_BYTES)
        whole.seek(0)
        return whole


def list_files(given: str | Path, outside: Path) -> list[Source]:
    """The files at a path that may be data, none of them opened. Those in the folder `outside` are left out."""
    path = _existing(given)
    if not path.is_dir():
        return [Source(_printable(path.name), path)] if path.is_file() and not _NOT_DATA.search(path.name) else []

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = [name for name in inner if Path(folder, name) != outside and not _NOT_DATA.search(f"{name}/")]
        found += [Path(folder, name).relative_to(path).as_posix() for name in names if _is_data(name)]
    return [Source(_printable(name), path / name) for name in sorted(found) if (path / name).is_file()]


def find_sources(given: str | Path | Source) -> list[Source]:
    if isinstance(given, Source):
        return _unzipped(given)
    path = _existing(given)
    if path.is_file():
        return _unzipped(Source(_printable(Path(given).name), path))
    if not path.is_dir():
        raise UserError(f"{given} is a pipe or a device. Save it as a file first.")
    inside = _data_files(path.name, [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()])
    return [source for name in inside for source in _unzipped(Source(_printable(name), path / name))]


def _existing(given: str | Path) -> Path:
    path = Path(given).expanduser().resolve()
    if not path.exists():
        raise UserError(f"There is no file or folder {given}.")
    return path


def _unzipped(source: Source) -> list[Source]:
    with source.path.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return [source]
    with _refusing_damage(source.name), zipfile.ZipFile(source.path) as archive:
        members = {member.filename: member for member in archive.infolist()}
    if "[Content_Types].xml" in members:  # a workbook is a zip too
        return [source]
    if any(member.flag_bits & 1 for member in members.values()):
        raise UserError(f"{source.name} has a password. Unpack it first.")
    limits.check_unpacked(source.name, source.path.stat().st_size, sum(m.file_size for m in members.values()))
    return [Source(f"{source.name}/{name}", source.path, name) for name in _data_files(source.name, list(members))]


def _is_data(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES and not _NOT_DATA.search(name)


def _data_files(parent: str, names: list[str]) -> list[str]:
    found = [name for name in names if _is_data(name)]
    if not found:
        raise UserError(f"{parent} holds no file that ends in {', '.join(SUFFIXES)}.")
    if len(found) > limits.FILES:
        raise UserError(f"{parent} holds {len(found):,} files. The limit is {limits.FILES:,} at a time.")
    return sorted(found)


def _to_line_end(file: IO[bytes], size: int) -> int:
    """`size` and the rest of its last line, which spares copying the piece to join that line up."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(size // 16))
    file.seek(start)
    return size


def _printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        # A zip that has lost bytes points to before its own start, which the system calls invalid.
        if not isinstance(error, _DAMAGE) and getattr(error, "errno", None) != errno.EINVAL:
            raise
        raise UserError(f"{name} is cut short or damaged ({error}). Copy or export it again.") from None
