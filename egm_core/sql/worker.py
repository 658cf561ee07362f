"""The process that answers users' queries: `python -m egm_core.sql.worker`. See `running`, which asks it.

The two talk in pickles. It reads a request, and writes an `Opening`, then pieces of the answer, and lastly None
or, at any point, a `UserError`. Then it waits for another. Each query has a DuckDB of its own.
"""

import gc
import os
import pickle
import re
import signal
import threading
import traceback
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any, BinaryIO

import duckdb
import numpy as np
import pyarrow as pa

from egm_core.errors import UserError, explain
from egm_core.results.sessions import read_sessions
from egm_core.sessions.features import FEATURES
from egm_core.sql import guard
from egm_core.sql.model import Model
from egm_core.sql.rows import Rows
from egm_core.sql.running import Opening, out_of_memory
from egm_core.store.workspace import Workspace

BATCH_ROWS = 20_480
DUCKDB_SHARE = 0.7  # of the memory limit; the rest is for Python and for the shard that is being read


def answer(
    path: str, query: str, parameters: Any, memory: int, sessions: int | None = None
) -> Iterator[Opening | pa.Table]:
    rows, words = Rows(Workspace(path), sessions), set(guard.words_of(query))
    model = Model(rows)
    try:
        with model.connect(memory_limit=f"{int(DUCKDB_SHARE * memory)}B") as connection:
            guard.lock(connection)
            guard.check(connection, query)
            reader = connection.sql(query, params=parameters).to_arrow_reader(BATCH_ROWS)
            yield Opening(_plain(reader.schema.empty_table()).schema, rows.origins(words), rows.notes(words))
            for batch in reader:
                yield _plain(pa.Table.from_batches([batch]))
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if "Out of Memory" in str(error):
            raise out_of_memory(memory) from None
        if isinstance(error, duckdb.PermissionException):
            raise UserError("A query can read the workspace's tables, and no other file.") from None
        if isinstance(error, duckdb.BinderException) and rows.sessions is not None:
            for name in words.intersection(FEATURES).difference(rows.sessions.summary["features"]):
                read_sessions(rows.sessions, [name])  # says how to get a feature that was added since
        tables = f"The tables are: {', '.join(model.columns)}." if "Table with name" in str(error) else ""
        raise UserError(re.sub(r'\nDid you mean "(pg|sqlite|duckdb)_.*', "", str(error)).strip(), tables) from None


def _plain(table: pa.Table) -> pa.Table:
    """With a different name for each column, and the types that pandas and JSON know."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        while name in columns:
            name += "_1"
        if pa.types.is_decimal(values.type):  # as the sum of any whole numbers is
            values = values.cast(pa.string()).cast(pa.float64() if values.type.scale else pa.int64())
        elif pa.types.is_dictionary(values.type):
            values = values.cast(pa.string())
        elif pa.types.is_interval(values.type):
            values = _seconds(values.combine_chunks())
        columns[name] = values
    return pa.table(columns)


def _seconds(spans: pa.Array) -> pa.Array:
    parts = np.frombuffer(spans.buffers()[1] or b"", "i4,i4,i8")[spans.offset :][: len(spans)]
    seconds = 86_400 * (30.0 * parts["f0"] + parts["f1"]) + parts["f2"] / 1e9
    return pa.array(seconds, mask=spans.is_null().to_numpy(zero_copy_only=False))


def _listen(parent: BinaryIO, requests: SimpleQueue[dict[str, Any]]) -> None:
    """Pass requests on, and end with the parent, even in the middle of a query."""
    try:
        while True:
            requests.put(pickle.load(parent))
    finally:
        os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in a shell or notebook reaches us too, even between queries
    parent, requests = os.fdopen(os.dup(0), "rb"), SimpleQueue[dict[str, Any]]()
    # On Windows, a library that looks at standard input as it loads would wait for our read of it to end.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=[parent, requests], daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)  # whatever a library prints must not land amid the answer
        gc.freeze()  # the libraries, which each collection would search again
        while True:
            _reply(requests.get(), pipe)
            gc.collect()
            pa.default_memory_pool().release_unused()


def _reply(request: dict[str, Any], pipe: BinaryIO) -> None:
    ending = None
    try:
        for message in answer(**request):
            pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()
    except Exception as error:
        ending = explain(error) or RuntimeError(traceback.format_exc())
    pickle.dump(ending, pipe)
    pipe.flush()


if __name__ == "__main__":
    main()
