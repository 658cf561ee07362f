"""The file `store.duckdb`. It is never changed in place: it is read into memory, and written out anew.

So it stays compact, a kill cannot leave half of it, and every read passes DuckDB's checksums on all of its data.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from egm_core.checksums import DamageError, flush
from egm_core.errors import UserError
from egm_core.store.query import borrowed, connect, quoted

DATABASE = "store.duckdb"
RESTORE = (
    f"Nothing was changed. Copy {DATABASE} back from your latest backup, or use that backup as the workspace. "
    "With no backup, move this folder aside and load the logs into a new workspace."
)


@contextmanager
def loaded(file: Path | None) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in memory that holds what the file does, or nothing."""
    with borrowed(one_thread=True) as connection:
        if file is not None:
            with _reading(file):
                connection.execute(f"ATTACH {quoted(file)} AS stored (TYPE duckdb, READ_ONLY)")
                connection.execute("COPY FROM DATABASE stored TO lent; DETACH stored")
        yield connection


def save(connection: duckdb.DuckDBPyConnection, file: Path) -> None:
    """Write the database in memory as a new file. It counts only once it is whole and flushed, so it needs no log."""
    try:
        connection.execute(
            f"""
            SET force_compression = 'zstd';
            ATTACH {quoted(file)} AS fresh (TYPE duckdb, BLOCK_SIZE 16384, RECOVERY_MODE no_wal_writes);
            COPY FROM DATABASE lent TO fresh; CHECKPOINT fresh; DETACH fresh
            """
        )
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise UserError(
            f"Cannot write in {file.parent}: {_reason(error)}.",
            "The workspace is as it was. Check the disk's free space.",
        ) from None
    flush(file)


def fold_in_log(file: Path) -> None:
    """Finish a change made in place by another program, whose write-ahead log would not fit a new file."""
    if file.with_name(f"{file.name}.wal").exists():
        with connect(threads=1) as connection, _reading(file):
            connection.execute(f"ATTACH {quoted(file)} AS stored (TYPE duckdb); CHECKPOINT stored")


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, UnicodeDecodeError) as error:  # DuckDB may quote the damaged bytes in its message
        if "set lock" in str(error) or "already open" in str(error):
            raise UserError(f"Another program has {file} open.", "Close it there, then try again.") from None
        file.open("rb").close()  # a lack of permission is no damage
        raise DamageError(file, "is damaged: it cannot be read as the workspace's catalogue", RESTORE) from None


def _reason(error: duckdb.Error) -> str:
    return str(error).splitlines()[0].rpartition(": ")[2].rstrip('."')
