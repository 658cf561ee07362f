"""The rows of a growing log file as they come, across rotations and restarts."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from egm_core.early import rotation
from egm_core.early.rotation import MARK_BYTES
from egm_core.errors import UserError
from egm_core.logs.schema import Batch
from egm_core.logs.stream import LogStream

CHUNK_BYTES = 1 << 19
POLL_SECONDS = 0.05
LINGER_SECONDS = 600  # for which a rotated file may be quiet and still get rows
_TIME = re.compile(r"\d:\d\d|\d{9}")


@dataclass
class Place:
    """How far one file has been read, and what to know it by under any name. Bytes are held as Latin-1."""

    header: str = ""  # of the file before, for a writer that does not repeat it
    offset: int = 0
    lines: int = 0
    head: str = ""
    tail: str = ""
    inode: int = 0
    modified: int = 0
    closed_at: int = 0  # the offset at which a last line with no line end was taken as whole
    opened_at: int = 0  # the offset at which the first rows had been read. A doubt about a later line ends nothing.

    @property
    def blank(self) -> bool:
        """Whether it had no more than a header, which every file of the log shares."""
        return self.lines < 2 and not _TIME.search(self.head)

    def next_header(self) -> str:
        lines = self.head.lstrip("\0").encode("latin-1").splitlines(keepends=True)
        above = next((number for number, line in enumerate(lines) if _is_row(line)), len(lines))
        return lines[above - 1].decode("latin-1") if above else self.header


class _Part:
    """One file of the log."""

    def __init__(self, place: Place, stream: LogStream, file: IO[bytes] | None = None) -> None:
        self.place, self.stream, self.file, self.heard = place, stream, file, time.monotonic()
        self._start: bytes | None = b""  # until its first line is whole
        self._borrowed = False

    def peek(self) -> bytes | None:
        """The next bytes, or None if the file no longer holds what was read."""
        if self.file is None:
            return None
        place, state = self.place, os.fstat(self.file.fileno())
        self.file.seek(place.offset - len(place.tail))
        data = self.file.read(len(place.tail) + CHUNK_BYTES)
        if not data.startswith(place.tail.encode("latin-1")):
            return None
        place.inode = state.st_ino
        if rotation.is_named(self.file):  # an unpacked copy's time says nothing
            place.modified = state.st_mtime_ns
        return data[len(place.tail) :]

    def advance(self, chunk: bytes) -> Batch | None:
        place, text = self.place, chunk.decode("latin-1")
        place.head, place.tail = (place.head + text)[:MARK_BYTES], (place.tail + text)[-MARK_BYTES:]
        place.offset, place.lines, self.heard = (
            place.offset + len(chunk),
            place.lines + text.count("\n"),
            time.monotonic(),
        )
        batch = self._feed(chunk)
        if batch is not None and len(batch.rows) and not place.opened_at:
            place.opened_at = place.offset
        return batch

    def catch_up(self) -> None:
        """Show the stream what was scored before a restart, so that it reads on as it would have."""
        assert self.file is not None
        self.file.seek(0)
        cuts = sorted({*range(0, self.place.offset, CHUNK_BYTES), self.place.opened_at, self.place.offset})
        for start, stop in pairwise(cuts):
            self._feed(self.file.read(stop - start))
        if self.place.closed_at == self.place.offset > 0:
            with suppress(UserError):  # it was reported then
                self.close()

    def close(self) -> Batch | None:
        self.place.closed_at = self.place.offset
        self._feed(b"", final=True)
        return self._numbered(self.stream.close())

    def _feed(self, chunk: bytes, final: bool = False) -> Batch | None:
        if self._start is not None:
            # A writer that keeps its position in an emptied file leaves zeros before it.
            chunk = self._start = (self._start + chunk).lstrip(b"\0")
            if not (final or b"\n" in chunk or b"\r" in chunk):
                return None
            self._start, self._borrowed = (
                None,
                bool(self.place.header) and _is_row(chunk.splitlines()[0] if chunk else b""),
            )
            chunk = self.place.header.encode("latin-1") * self._borrowed + chunk
        return self._numbered(self.stream.feed(chunk)) if chunk else None

    def _numbered(self, batch: Batch | None) -> Batch | None:
        def shifted(table: pa.Table) -> pa.Table:
            return table.set_column(table.column_names.index("line"), "line", pc.subtract(table["line"], 1))

        if batch is None or not self._borrowed:
            return batch
        return replace(batch, rows=shifted(batch.rows), rejects=shifted(batch.rejects))


class Tail:
    """The file at `path` and those that it was rotated to. `lost` is told where rows cannot be recovered."""

    def __init__(
        self,
        path: Path,
        open_stream: Callable[[], LogStream],
        lost: Callable[[str], None],
        places: Sequence[Place] = (),
    ) -> None:
        if rotation.PACKED.search(path.name):
            raise UserError(
                f"{path.name} is packed, so it cannot be followed as it grows.", "Score it as a whole file."
            )
        self.path, self.open_stream, self.lost = path, open_stream, lost
        self.idle = False  # all that there is has been read
        self.parts = [_Part(place, open_stream()) for place in places]
        self.parts = self.parts or [_Part(Place(), open_stream(), rotation.open_unpacked(path))]

    @property
    def places(self) -> list[Place]:
        """What a later `Tail` needs to go on after the last batch."""
        return [part.place for part in self.parts]

    def batches(self, stop: Callable[[], bool]) -> Generator[Batch | None, None, None]:
        """Rows in the order written, and None while there are none, until all are read and `stop` says so."""
        try:
            while True:
                stopping, named = stop(), rotation.inode_of(self.path)
                # Newest first: whatever was written to an older file before these bytes is then seen too.
                chunks = [part.peek() for part in reversed(self.parts)][::-1]
                self.idle = all(chunk == b"" for chunk in chunks) and named == self.parts[-1].place.inode
                if named is not None and (None in chunks or named != self.parts[-1].place.inode):
                    self._rearrange()
                elif number := next((number for number, chunk in enumerate(chunks, 1) if chunk), None):
                    *older, part = self.parts[:number]
                    chunk = chunks[number - 1] or b""
                    if part.place.lines + chunk.count(b"\n") > 1:  # more than a header: the writer has moved on
                        yield from self.close([old for old in older if not old.place.closed_at])
                    yield part.advance(chunk)
                elif stopping:
                    return
                else:
                    if len(self.parts) > 1 and time.monotonic() - self.parts[0].heard > LINGER_SECONDS:
                        yield from self.close(self.parts[:1])
                        _release(self.parts.pop(0))
                    yield None
                    time.sleep(POLL_SECONDS)
        finally:
            for part in self.parts:
                _release(part)

    def close(self, parts: Sequence[_Part]) -> Iterator[Batch | None]:
        """The rows that these files still hold back."""
        for part in parts:
            try:
                yield part.close()
            except UserError as error:
                self.lost(error.cause)

    def _rearrange(self) -> None:
        """Find each file again under its present name, and the files that came after them."""
        last, name = self.parts[-1], self.path.name
        since, header, inode = last.place.modified, last.place.next_header(), last.place.inode
        ages = rotation.written_since(self.path.parent, min(place.modified for place in self.places))
        heads = {file: rotation.head_of(file) for file in (self.path, *ages)}
        known = [place.head for place in self.places if not place.blank]
        names = {part: self._find(part, heads) for part in self.parts}
        self.parts, moved = [part for part in self.parts if part.file], names[last]
        if moved == self.path and not last.place.blank:
            return
        if moved is None and last.file:
            self.lost(f"The old {name} has left its folder. It is read to its end, but any file in between is lost.")
        elif moved and moved != self.path and inode == rotation.inode_of(self.path):
            self.lost(f"{name} was copied to {moved.name} and emptied. Any row written between the two is lost.")
        if moved and (gone := rotation.missing_before(self.path, moved)):
            self.lost(f"The old {name} is now {moved.name}, but {gone} is missing. Any rows in it are lost.")

        current = [self.parts.pop()] if moved == self.path else []
        later = (file for file, age in ages.items() if age > (since, -rotation.number_of(moved)))
        for file in (file for file in later if file not in (self.path, *names.values())):
            head = heads[file]
            if head is not None and any(old.startswith(head) or head.startswith(old) for old in known):
                continue
            if rotation.is_rotation(self.path, file, moved):
                try:
                    self.parts.append(_Part(Place(header), self.open_stream(), rotation.open_unpacked(file)))
                    known += [head] if head and head.count("\n") > 1 else []
                except OSError as error:
                    self.lost(f"{file.name} cannot be read ({error.strerror or error}). Any rows in it are lost.")
            elif file.name.startswith(self.path.stem) and header and header in (head or ""):
                self.lost(f"{file.name} may hold rows of this log, but is not named as a rotation, and is not read.")
        self.parts += current or [_Part(Place(header), self.open_stream(), rotation.open_unpacked(self.path))]

    def _find(self, part: _Part, heads: dict[Path, str | None]) -> Path | None:
        """The file's present name. One that is not open yet, or that lives on as a copy, is opened there."""
        place, resumed = part.place, part.file is None
        alike = [file for file, head in heads.items() if head is not None and head.startswith(place.head)]
        same = [file for file in alike if rotation.inode_of(file) == place.inode]
        names = same if place.blank else [*same, *alike]
        if part.peek() is not None and (same or self.path not in names):
            return next(iter(names), None)
        for file in names:
            _release(part)
            with suppress(OSError):
                part.file = rotation.open_unpacked(file)
            if part.peek() is not None:
                if resumed:
                    part.catch_up()
                return file
        _release(part)
        cause = f"{self.path.name} was emptied or replaced, and no copy beside it has the rest."
        self.lost(f"{cause} Any rows that it had after line {place.lines:,} are lost.")
        return None


def _is_row(line: bytes) -> bool:
    """Whether a line of a table has values, not names."""
    text = line.decode("latin-1")
    return (
        bool(_TIME.search(text)) and len(re.findall(r"[,;|\t]", text)) > 1 and not text.lstrip().startswith(("{", "["))
    )


def _release(part: _Part) -> None:
    if part.file is not None:
        part.file.close()
    part.file = None
