"""Text of any size as numbered blocks of whole lines, which threads can parse apart."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from charset_normalizer import from_bytes

from egm_core.errors import Question, UserError
from egm_core.logs.files import limits
from egm_core.logs.files.sources import Source

BLOCK_BYTES, HEAD_BYTES = 1 << 24, 1 << 18
ENCODINGS = {"utf-8": "UTF-8: set aside the rows that a stray byte spoils", "cp1252": "Windows-1252"}
_TOO_LONG = b"(a line longer than the limit)" + b",;|\t" * 100
_OPEN_CELL = re.compile(rb'(?<![^,;|\t\n]) *"(?:[^"]|"")*+\Z')
_QUOTED_BYTES = 50_000  # a quote that stays open for longer is a stray one


class MixedText(Question):
    """A file with both UTF-8 and bytes that are not."""


@dataclass(frozen=True)
class Block:
    data: bytes  # UTF-8, with \n for every line end
    first_line: int
    count: int  # of lines
    share: float = 0.0  # of the file, up to this block's end

    @cached_property
    def lines(self) -> list[bytes]:
        return self.data.splitlines()

    @property
    def is_open(self) -> bool:
        """Whether the last line has no line end, which only a file's last line can lack."""
        return not self.data.endswith(b"\n")

    def __add__(self, later: "Block") -> "Block":
        return Block(self.data + later.data, self.first_line, self.count + later.count, later.share)

    def text(self, line: int) -> str:
        return self.lines[line - self.first_line].decode()

    def after(self, line: int) -> "Block":
        skipped = line - self.first_line + 1
        if skipped <= 0:
            return self
        rest = b"".join(self.data.split(b"\n", skipped)[skipped:])
        return Block(rest, line + 1, max(self.count - skipped, 0), self.share)


NO_LINES = Block(b"", 1, 0)


class Cutter:
    """Takes bytes as they come, and gives back the whole lines so far. With `quoted`, a cell may span lines."""

    def __init__(self, name: str, quoted: bool, encoding: str | None = None, forgiving: bool = False) -> None:
        self.name, self.quoted, self.encoding = name, quoted, encoding
        self.forgiving = forgiving  # let a bad line be rejected as a row, and go on
        self._rest, self._line, self._started = b"", 1, False
        self._decoder: codecs.IncrementalDecoder | None = None  # of an encoding that is named, or that is not 8-bit

    def feed(self, piece: bytes, share: float = 0.0) -> Block | None:
        if not self._started:
            piece, self._rest = self._rest + piece, b""
            if len(piece) < 4:
                self._rest = piece
                return None
            marked = json.detect_encoding(piece)
            if encoding := marked if marked != "utf-8" else self.encoding:
                self._decoder = codecs.getincrementaldecoder(encoding)("replace")
            self._started = True
        data = self._rest + (self._decoder.decode(piece).encode() if self._decoder else piece)
        if b"\r" in data:  # one at the very end may be the first half of a Windows line end
            data = data.replace(b"\r\n", b"\n")
            data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        data = self._within_limit(data)
        end = data.rfind(b"\n") + 1
        if self.quoted and b'"' in data[-_QUOTED_BYTES:]:
            while _count(data[:end], b'"') % 2 and (opened := _OPEN_CELL.search(data, len(data) - _QUOTED_BYTES, end)):
                end = data.rfind(b"\n", 0, opened.start()) + 1
        self._rest = data[end:]
        return self._block(data[:end], share) if end else None

    def close(self) -> Block | None:
        if self._decoder and self._decoder.getstate()[0]:
            raise UserError(f"{self.name} is cut short: it stops in the middle of a character.", "Copy it again.")
        data, self._rest = self._rest.replace(b"\r", b"\n"), b""
        # Old programs end a file with Ctrl-Z.
        return self._block(data.removesuffix(b"\x1a"), 1.0) if data.strip(b"\x1a \t") else None

    def _block(self, data: bytes, share: float) -> Block:
        if not self._decoder and not data.isascii():
            data = self._decoded(data).encode()
        count = _count(data, b"\n") + (not data.endswith(b"\n"))
        self._line += count
        return Block(data, self._line - count, count, share)

    def _decoded(self, data: bytes) -> str:
        """The first block that is not ASCII decides for the whole file. A byte that does not fit becomes U+FFFD."""
        if self.encoding is None:
            found = from_bytes(data, cp_isolation=["utf_8"], threshold=np.inf, preemptive_behaviour=False)
            self.encoding = "utf-8" if found else "cp1252"
        if self.encoding == "cp1252" and not data.decode(errors="ignore").isascii():
            if self.forgiving:
                return data.decode(errors="replace")
            lines = [(n, line.decode(errors="replace")) for n, line in enumerate(data.splitlines(), self._line)]
            odd = [one for one in lines if "\ufffd" in one[1]] or [one for one in lines if not one[1].isascii()]
            cause = f"{self.name} is UTF-8 only in part: see line {odd[0][0]:,}, “{odd[0][1][:120]}”."
            raise MixedText(f"{cause} Saving it again as UTF-8 may mend it.", "encoding", ENCODINGS)
        return data.decode(self.encoding, "replace")

    def _within_limit(self, data: bytes) -> bytes:
        start = 0
        while len(data) - start > limits.LINE_BYTES:
            end = data.rfind(b"\n", start, start + limits.LINE_BYTES + 1) + 1
            if not end and not self.forgiving:
                line = self._line + data.count(b"\n", 0, start)
                raise UserError(f"Line {line:,} of {self.name} is longer than the limit, {limits.LINE_BYTES:,} bytes.")
            data, start = (data, end) if end else (data[:start] + re.sub(rb"\A.+", _TOO_LONG, data[start:]), start)
        return data


def read_blocks(source: Source, quoted: bool, head: bool = False) -> Iterator[Block]:
    """A last line with no line end stays with the lines before it, which show whether it is whole.

    With `head` the blocks are small, for a first look that leaves bad lines to the real reading.
    """
    cutter, held = Cutter(source.name, quoted, source.encoding, forgiving=head), None
    for piece, share in source.pieces(HEAD_BYTES if head else BLOCK_BYTES):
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
