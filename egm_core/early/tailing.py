"""The bytes of a growing file, or of a pipe, as they come."""

import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

CHUNK_BYTES = 1 << 19
POLL_SECONDS = 0.05
REPLACED = b""  # among the chunks: the file begins again, with its header


def pipe(source: io.BufferedIOBase) -> Iterator[bytes]:
    """Whatever has arrived, without waiting for more, until the writer closes its end."""
    while chunk := source.read1(CHUNK_BYTES):
        yield chunk


def tail(path: Path, stop: Callable[[], bool]) -> Iterator[bytes]:
    """The file from its start, across rotations, until all is read and `stop` says so."""
    while True:
        with path.open("rb", buffering=0) as file:
            while True:
                # Asked before the read, so that what was written just before either is not lost.
                stopping, replaced = stop(), _replaced(path, file)
                if chunk := file.read(CHUNK_BYTES):
                    yield chunk
                elif replaced:
                    break
                elif stopping:
                    return
                else:
                    time.sleep(POLL_SECONDS)
        yield REPLACED


def _replaced(path: Path, file: io.FileIO) -> bool:
    with suppress(FileNotFoundError):  # between a rotation's two renames
        named = path.stat()
        return not os.path.samestat(named, os.fstat(file.fileno())) or named.st_size < file.tell()
    return False
