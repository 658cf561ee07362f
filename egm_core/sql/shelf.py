"""Columns that are kept on disk, and in memory only while they are read."""

import mmap
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

import pyarrow as pa


class Shelf:
    """Each column is in a temporary file that has no name, and goes with the shelf or the process."""

    def __init__(self) -> None:
        self._files: dict[str, IO[bytes]] = {}
        self._open = ExitStack()
        weakref.finalize(self, self._open.close)

    def names(self) -> list[str]:
        return list(self._files)

    def put(self, pieces: Iterable[pa.Table]) -> None:
        """Keep the columns of one piece or more."""
        files, writers = {}, {}
        with ExitStack() as unfinished:
            with ExitStack() as writing:
                for piece in pieces:
                    for name in piece.column_names:
                        column = piece.select([name])
                        if name not in files:
                            files[name] = unfinished.enter_context(tempfile.TemporaryFile(buffering=0))
                            writers[name] = writing.enter_context(pa.ipc.new_stream(files[name], column.schema))
                        writers[name].write_table(column)
            self._open.push(unfinished.pop_all())
        self._files |= files

    def table(self, names: Iterable[str]) -> pa.Table:
        """The system reads the pages that are touched, and takes them back once the table is dropped."""
        mapped = {name: mmap.mmap(self._files[name].fileno(), 0, access=mmap.ACCESS_READ) for name in names}
        return pa.table({name: pa.ipc.open_stream(pa.py_buffer(data)).read_all()[0] for name, data in mapped.items()})
