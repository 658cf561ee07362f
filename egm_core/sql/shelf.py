"""Columns that are kept on disk, and in memory only while they are read."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable
from itertools import chain

import pyarrow as pa


class Shelf:
    """The columns are in one temporary file that has no name, and goes with the shelf or the process.

    A file for each would count against the open files that a process may have: 256 on macOS.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[str, slice] = {}
        weakref.finalize(self, self._file.close)

    def names(self) -> list[str]:
        return list(self._places)

    def put(self, pieces: Iterable[pa.Table]) -> None:
        """Keep the columns of one piece or more."""
        first = next(pieces := iter(pieces))
        self._file.write(bytes(-self._file.seek(0, os.SEEK_END) % 64))  # Arrow's arrays must be aligned
        start = self._file.tell()
        with pa.ipc.new_stream(self._file, first.schema) as writer:
            for piece in chain([first], pieces):
                writer.write_table(piece)
        self._file.flush()
        self._places |= dict.fromkeys(first.column_names, slice(start, self._file.tell()))

    def table(self, names: Iterable[str]) -> pa.Table:
        """The system reads the pages that are touched, and takes them back once the table is dropped."""
        data = pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        return pa.table({name: pa.ipc.open_stream(data[self._places[name]]).read_all()[name] for name in names})
