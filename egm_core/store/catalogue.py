"""Brief, locked access to `store.duckdb`, so that many processes can share one workspace."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from egm_core.checksums import Files
from egm_core.errors import UserError
from egm_core.store import migrations
from egm_core.store.kinds import KINDS
from egm_core.store.records import AnyResult, Entry, Result

DATABASE = "store.duckdb"
RESULTS = "results"
WAIT_SECONDS = 120
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


@dataclass(frozen=True)
class Contents:
    revision: str
    results: dict[int, AnyResult]
    journal: list[Entry]


_remembered: dict[Path, Contents] = {}


@contextmanager
def locked(path: Path, name: str = "store", seconds: float = WAIT_SECONDS) -> Iterator[None]:
    try:
        with FileLock(path / f"{name}.lock", timeout=seconds, poll_interval=0.01):
            yield
    except Timeout:
        raise UserError(f"Another program has held {path} for {seconds:g} s. Try again later.") from None


def read(path: Path) -> Contents:
    """Everything in the catalogue. It is opened only if someone has written since the last call."""
    known = _remembered.get(path)
    if known is not None and known.revision == _revision(path):
        return known
    if not (path / DATABASE).exists():
        return Contents("", {}, [])
    with locked(path):
        with _connect(path / DATABASE, read_only=True) as connection:
            outdated = bool(migrations.pending(connection))
        if outdated:
            with _transaction(path):
                pass
        with _connect(path / DATABASE, read_only=True) as connection:
            _remembered[path] = contents(path, connection)
        return _remembered[path]


@contextmanager
def writing(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """One transaction, under the lock."""
    read(path)  # refuses a newer format before anything is written
    path.mkdir(parents=True, exist_ok=True)
    with locked(path):
        if not (path / DATABASE).exists():
            _create(path)
        with _transaction(path) as connection:
            yield connection


def contents(path: Path, connection: duckdb.DuckDBPyConnection) -> Contents:
    when = datetime.fromisoformat
    results: dict[int, AnyResult] = {}
    for number, kind, created, author, inputs, params, summary, folder, checksums, brings in connection.execute(
        "SELECT id, kind, created, author, inputs, params, summary, folder, checksums, brings FROM results ORDER BY id"
    ).fetchall():
        results[number] = Result(
            number, KINDS[kind], when(created), author, tuple(results[parent] for parent in inputs), json.loads(params),
            json.loads(summary), Files(path / RESULTS / folder, json.loads(checksums)), frozenset(brings),
        )  # fmt: skip
    journal = [
        Entry(number, topic, action, when(created), author, json.loads(payload))
        for number, topic, action, created, author, payload in connection.execute(
            "SELECT id, topic, action, created, author, payload FROM journal ORDER BY id"
        ).fetchall()
    ]
    return Contents(_revision(path), results, journal)


def _revision(path: Path) -> str:
    try:
        return (path / "revision").read_text()
    except FileNotFoundError:  # a copy that nobody has written to yet
        return str((path / DATABASE).stat().st_mtime_ns) if (path / DATABASE).exists() else "none"


@contextmanager
def _transaction(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    # Changed first: a reader who sees the new revision then waits for the lock.
    (path / "revision").write_text(uuid.uuid4().hex)
    with _connect(path / DATABASE, read_only=False) as connection:
        connection.begin()
        migrations.migrate(connection, path / RESULTS)
        yield connection
        connection.commit()


def _create(path: Path) -> None:
    # Made aside and renamed, since a kill would otherwise leave a file with half a header.
    fresh = path / f"{DATABASE}.new"
    fresh.unlink(missing_ok=True)
    with _connect(fresh, read_only=False):
        pass
    fresh.replace(path / DATABASE)


@contextmanager
def _connect(file: Path, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    config = {**OFFLINE, "threads": 1, "default_block_size": 16_384}
    try:
        with duckdb.connect(file, read_only=read_only, config=config) as connection:
            yield connection
    except (duckdb.IOException, duckdb.SerializationException, duckdb.TransactionException) as error:
        raise UserError(f"Cannot use the workspace's catalogue, {file}. {error}") from None
