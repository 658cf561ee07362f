"""Text of any size as numbered blocks of whole lines, which threads can parse apart."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from charset_normalizer import from_bytes

from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.sources import Source

BLOCK_BYTES = 1 << 24
HEAD_BYTES = 1 << 18
_ENCODINGS = ["utf_8", "cp1252"]
_STAND_IN = b"(a line longer than the limit)"
_QUOTED_LINES = 1_000  # a quote that stays open for longer is a stray one


@dataclass(frozen=True)
class Block:
    data: bytes  # UTF-8
    first_line: int
    count: int  # of lines
    share: float = 0.0  # of the file, up to this block's end

    @cached_property
    def lines(self) -> list[bytes]:
        return self.data.splitlines()

    @property
    def is_open(self) -> bool:
        """Whether the last line has no line end, which only a file's last line can lack."""
        return not self.data.endswith((b"\n", b"\r"))

    def __add__(self, later: "Block") -> "Block":
        return Block(self.data + later.data, self.first_line, self.count + later.count, later.share)

    def whole_lines(self, size: int = 50_000) -> "Block":
        """The first lines, for a quick look."""
        data = self.data[: _last_line_end(self.data, size)] or self.lines[0] + b"\n"
        return Block(data, self.first_line, len(data.splitlines()))

    def text(self, line: int) -> str:
        return self.lines[line - self.first_line].decode()

    def after(self, line: int) -> "Block":
        skipped = line - self.first_line + 1
        if skipped <= 0:
            return self
        ends = [found.end() for found in islice(re.finditer(rb"\r\n?|\n|\Z", self.data), skipped)]
        return Block(self.data[ends[-1] :], line + 1, max(self.count - skipped, 0), self.share)


NO_LINES = Block(b"", 1, 0)


class Cutter:
    """Takes bytes as they come, and gives back the whole lines so far. With `quoted`, a cell may span lines."""

    def __init__(self, name: str, quoted: bool) -> None:
        self.name, self.quoted = name, quoted
        self._rest, self._line = b"", 1
        self.forgiving = False  # give a stand-in for a line past the limit, and go on
        self._started = self._after_return = self._skipping = False
        self._wide: codecs.IncrementalDecoder | None = None

    def feed(self, piece: bytes, share: float = 0.0) -> Block | None:
        if not self._started:
            piece, self._rest = self._rest + piece, b""
            if len(piece) < 4:
                self._rest = piece
                return None
            self._started = True
            encoding = json.detect_encoding(piece)
            if not encoding.startswith("utf-8"):
                self._wide = codecs.getincrementaldecoder(encoding)()
            piece = piece.removeprefix(codecs.BOM_UTF8)
        piece = self._narrow(piece)
        if piece and self._after_return:  # the second half of a Windows line end
            piece, self._after_return = piece.removeprefix(b"\n"), False
        if self._skipping:
            piece = re.sub(rb"\A[^\r\n]+", b"", piece)
            self._skipping = not piece
        end = _last_line_end(piece, len(piece))
        if not end:
            self._rest = self._within_limit(self._rest + piece)
            self._skipping = self._rest.endswith(_STAND_IN)
            return None
        data = b"".join([self._rest, memoryview(piece)[:end]]) if self._rest else piece[:end]
        self._rest = piece[end:]
        self._after_return = piece.endswith(b"\r")
        end = _outside_quotes(data) if self.quoted else len(data)
        if end < len(data):
            data, self._rest = data[:end], data[end:] + self._rest
        return self._block(data, share) if data else None

    def close(self) -> Block | None:
        data, self._rest = self._rest + self._narrow(b"", final=True), b""
        # Old programs end a file with Ctrl-Z.
        return self._block(data.removesuffix(b"\x1a"), 1.0) if data.strip(b"\x1a \t") else None

    def _narrow(self, piece: bytes, final: bool = False) -> bytes:
        try:
            return self._wide.decode(piece, final).encode() if self._wide else piece
        except UnicodeError:
            raise UserError(f"{self.name} is cut short or damaged: it stops being UTF-16 text.") from None

    def _block(self, data: bytes, share: float) -> Block:
        data = self._within_limit(data)
        if not data.isascii():
            readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False)
            if not readings:
                raise UserError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
            data = str(min(readings, key=lambda reading: reading.encoding != _ENCODINGS[0])).encode()
        codes = np.frombuffer(data, np.uint8)
        count = _count(data, b"\n") + (not data.endswith(b"\n"))
        if b"\r" in data:
            count += int(np.count_nonzero(codes[np.flatnonzero(codes[:-1] == 13) + 1] != 10))
        self._line += count
        return Block(data, self._line - count, count, share)

    def _within_limit(self, data: bytes) -> bytes:
        start = 0
        while len(data) - start > limits.LINE_BYTES:
            end = _last_line_end(data, start + limits.LINE_BYTES + 1, start)
            if not end and self.forgiving:
                data = data[:start] + re.sub(rb"\A[^\r\n]+", _STAND_IN, data[start:])
            elif not end:
                line = self._line + len(data[:start].splitlines())
                raise UserError(f"Line {line:,} of {self.name} is longer than the limit, {limits.LINE_BYTES:,} bytes.")
            start = end or start
        return data


def read_blocks(source: Source, quoted: bool, size: int | None = None) -> Iterator[Block]:
    """A last line with no line end stays with the lines before it, which show whether it is whole."""
    cutter, held = Cutter(source.name, quoted), None
    for piece, share in source.pieces(size or BLOCK_BYTES):
        if block := cutter.feed(piece, share):
            if held:
                yield held
            held = block
    if last := cutter.close():
        held = held + last if held else last
    if held:
        yield held


def _count(data: bytes, character: bytes) -> int:
    # Unlike bytes.count, NumPy lets the other threads run. Slices keep its work in the cache.
    codes, step = np.frombuffer(data, np.uint8), 1 << 20
    return sum(int(np.count_nonzero(codes[at : at + step] == character[0])) for at in range(0, len(data), step))


def _last_line_end(data: bytes, before: int, start: int = 0) -> int:
    """The position just past the last line end, or 0."""
    newline = data.rfind(b"\n", start, before)
    return max(newline, data.rfind(b"\r", max(newline, start), before)) + 1


def _outside_quotes(data: bytes) -> int:
    """Where the last row ends that has no quote still open."""
    if b'"' not in data or _count(data, b'"') % 2 == 0:
        return len(data)
    quote = data.rfind(b'"')
    for _ in range(_QUOTED_LINES):
        start = _last_line_end(data, quote)
        if len(data) - start > limits.LINE_BYTES or data.count(b"\n", start) > _QUOTED_LINES:
            break
        if data.count(b'"', start) % 2:
            # A quote inside a cell, as in `22" screen`, opens nothing.
            opens = any(data[at - 1 : at] in b",;|\t \r\n" for at in _quotes(data, start))
            return start if opens else len(data)
        quote = data.rfind(b'"', 0, start)
    return len(data)


def _quotes(data: bytes, start: int) -> list[int]:
    return (np.flatnonzero(np.frombuffer(data, np.uint8)[start:] == ord('"')) + start).tolist()
