"""The list of a workspace's results and its journal, which many processes read and change under a brief lock.

A result's folder is removed only on evidence, never because the catalogue does not list it, since an older
catalogue may have been restored. There are two kinds of evidence:

- `commit-TOKEN.new` is a commit's catalogue. It is written before the folders with that token move in, and the
  commit is its renaming. While it is there, those folders are no results.
- `FOLDER.deleted` is an empty file, which a full disk has room for. It deletes that result and all that rest on it.
"""

import copyreg
import json
import operator
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from egm_core import windows
from egm_core.checksums import DamageError, Files, flush
from egm_core.errors import UserError
from egm_core.store import database, migrations
from egm_core.store.database import DATABASE, RESTORE
from egm_core.store.kinds import KINDS
from egm_core.store.records import AnyResult, Entry, Result

RESULTS = "results"
WAIT_SECONDS = 120
_FOLDER = re.compile(r"[a-z_]+-[\w-]+")


@dataclass(frozen=True)
class Contents:
    results: dict[int, AnyResult]
    journal: list[Entry]


@dataclass
class Change:
    """A commit in the making: the catalogue in memory, and the folders that will move in."""

    connection: duckdb.DuckDBPyConnection
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    arrivals: dict[str, Path] = field(default_factory=dict)

    def take_in(self, kind: str, folder: Path) -> str:
        """The name that this folder will have among the results."""
        name = f"{kind}-{self.token}{len(self.arrivals)}"
        self.arrivals[name] = folder
        return name


_remembered: dict[Path, tuple[object, Contents]] = {}
_parsed: dict[Path, dict[int, tuple[object, AnyResult]]] = {}  # each with its row, so that a commit parses only its own


@contextmanager
def locked(path: Path, name: str = "store", seconds: float = WAIT_SECONDS) -> Iterator[None]:
    try:
        with FileLock(path / f"{name}.lock", timeout=seconds, poll_interval=0.01):
            yield
    except Timeout:
        raise UserError(f"Another program has held {path} for {seconds:g} s.", "Try again later.") from None


def read(path: Path) -> Contents:
    """Everything in the catalogue. The file is opened only if it has changed since the last call."""
    if path in _remembered and _remembered[path][0] == _revision(path):
        return _remembered[path][1]
    if not _exists(path):
        return Contents({}, [])
    with locked(path):
        return read_locked(path)


def read_locked(path: Path) -> Contents:
    """As `read`, afresh, for a caller that holds the lock."""
    with database.loaded(path / DATABASE) as connection:
        if not _pending(path, connection):
            return _remember(path, connection)
    with _changing(path):
        pass
    return read_locked(path)


@contextmanager
def writing(path: Path) -> Iterator[Change]:
    """One commit, under the lock. If the block fails, nothing changes."""
    read(path)  # refuses a newer format, or damage, before anything is written
    path.mkdir(parents=True, exist_ok=True)
    with locked(path):
        if not _exists(path):
            with _changing(path):  # so that no result's folder is ever there without a catalogue
                pass
        with _changing(path) as change:
            yield change


def mark_deleted(path: Path, result: AnyResult) -> None:
    """Delete a result and all that rest on it, under the caller's lock. The next commit tidies up."""
    _mark(path, result.files.path.name).touch()


def save_copy(path: Path, file: Path) -> Contents:
    """Write the catalogue as it is now to another file, and return what that file is found to hold."""
    with locked(path), database.loaded(path / DATABASE) as connection:
        _drop_deleted(path, connection)
        database.save(connection, file)
    with database.loaded(file) as connection:
        return _contents(path, connection)


def unlisted(path: Path) -> list[Path]:
    """Folders of results that the catalogue does not know, as after an older one was restored."""
    with locked(path):
        known = {result.files.path for result in read_locked(path).results.values()}
        known.update(*_unfinished(path).values(), (path / RESULTS / name for name in _marked(path)))
        return [folder for folder in _folders(path) if folder not in known]


def _remember(path: Path, connection: duckdb.DuckDBPyConnection) -> Contents:
    """Keep what the file holds, which the connection holds too, until the file changes."""
    _drop_deleted(path, connection)
    _remembered[path] = _revision(path), _contents(path, connection)
    return _remembered[path][1]


def _exists(path: Path) -> bool:
    if (path / DATABASE).exists():
        return True
    stored = _folders(path)  # asked first, since a first commit makes the catalogue before any folder
    if (path / DATABASE).exists():
        return True
    if stored:
        raise DamageError(path / DATABASE, "is missing, and it lists the results in this workspace", RESTORE)
    return False


def _folders(path: Path) -> list[Path]:
    return sorted(folder for folder in path.glob(f"{RESULTS}/*") if _FOLDER.fullmatch(folder.name))


def _pending(path: Path, connection: duckdb.DuckDBPyConnection) -> range:
    tables = {row[0] for row in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()}
    # A database tool that is pointed at a missing file makes an empty one.
    if "format" not in tables and (tables or _folders(path)):
        raise DamageError(path / DATABASE, "is not this workspace's catalogue: it lists no results", RESTORE)
    return migrations.pending(connection)


@contextmanager
def _changing(path: Path) -> Iterator[Change]:
    file = path / DATABASE
    database.fold_in_log(file)
    with database.loaded(file if file.exists() else None) as connection:
        _clear_unfinished(path)
        rewritten = migrations.migrate(connection, path / RESULTS)
        deleted = [path / RESULTS / name for name in _drop_deleted(path, connection)]
        for folder in deleted:
            shutil.rmtree(folder, ignore_errors=True)
        change = Change(connection)
        yield change
        try:
            _commit(path, change)
        finally:
            _clear_unfinished(path)
        _remember(path, connection)
    for name in rewritten:
        shutil.rmtree(path / RESULTS / name, ignore_errors=True)
    for folder in deleted:
        if folder.exists():  # Windows keeps a file that someone is reading
            _mark(path, folder.name).touch()
        else:
            _mark(path, folder.name).unlink(missing_ok=True)


def _commit(path: Path, change: Change) -> None:
    file, fresh = path / DATABASE, path / f"commit-{change.token}.new"
    database.save(change.connection, fresh)
    if file.exists():
        shutil.copymode(file, fresh)
        # Readers tell a new catalogue by its time, which some disks keep only to two seconds.
        if fresh.stat().st_mtime_ns <= (before := file.stat().st_mtime_ns):
            os.utime(fresh, ns=(before, before + 2_000_000_000))
    (path / RESULTS).mkdir(exist_ok=True)
    for name, folder in change.arrivals.items():
        windows.move(folder, path / RESULTS / name)
    flush(path / RESULTS)
    windows.move(fresh, file)
    flush(path)
    (path / "revision").unlink(missing_ok=True)  # by which format 1 told that the catalogue had changed


def _unfinished(path: Path) -> dict[Path, list[Path]]:
    """The catalogue of each commit that never finished, with the folders that it had moved in."""
    return {
        fresh: list(path.glob(f"{RESULTS}/*-{fresh.stem.removeprefix('commit-')}*"))
        for fresh in path.glob(f"commit-{'[0-9a-f]' * 12}.new")
    }


def _clear_unfinished(path: Path) -> None:
    for fresh, folders in _unfinished(path).items():
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        fresh.with_name(f"{fresh.name}.wal").unlink(missing_ok=True)
        windows.remove(fresh)


def _mark(path: Path, folder: str) -> Path:
    return path / f"{folder}.deleted"


def _marked(path: Path) -> set[str]:
    return {mark.stem for mark in path.glob("*.deleted") if _FOLDER.fullmatch(mark.stem)}


def _drop_deleted(path: Path, connection: duckdb.DuckDBPyConnection) -> set[str]:
    """Take deleted results out of the catalogue in memory. Returns the names of their folders."""
    folders, numbers = _marked(path), set[int]()
    if folders:
        for number, inputs, name in connection.execute("SELECT id, inputs, folder FROM results ORDER BY id").fetchall():
            if name in folders or numbers.intersection(inputs):
                numbers.add(number)
                folders.add(name)
        connection.execute("DELETE FROM results WHERE id IN (SELECT unnest(?))", [list(numbers)])
    return folders


def _revision(path: Path) -> object:
    try:
        state = (path / DATABASE).stat()
    except FileNotFoundError:
        return None
    return state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns, _marked(path)


def _contents(path: Path, connection: duckdb.DuckDBPyConnection) -> Contents:
    when = datetime.fromisoformat
    results: dict[int, AnyResult] = {}
    known, parsed = _parsed.get(path, {}), dict[int, tuple[object, AnyResult]]()
    for row in connection.execute(
        "SELECT id, kind, created, author, inputs, params, summary, folder, checksums, brings FROM results ORDER BY id"
    ).fetchall():
        number, kind, created, author, inputs, params, summary, folder, checksums, brings = row
        parents, (then, result) = tuple(results[parent] for parent in inputs), known.get(number, (None, None))
        if result is None or then != row or any(map(operator.is_not, parents, result.parents)):
            result = Result(
                number, KINDS[kind], when(created), author, parents, json.loads(params), json.loads(summary),
                Files(path / RESULTS / folder, json.loads(checksums)), frozenset(brings),
            )  # fmt: skip
        results[number], parsed[number] = result, (row, result)
    _parsed[path] = parsed
    journal = [
        Entry(number, topic, action, when(created), author, json.loads(payload))
        for number, topic, action, created, author, payload in connection.execute(
            "SELECT id, topic, action, created, author, payload FROM journal ORDER BY id"
        ).fetchall()
    ]
    return Contents(results, journal)


def _unpickle(path: Path, number: int) -> AnyResult:
    return read(path).results[number]


def _pickle(result: AnyResult) -> Any:
    # By its number, since pickle would follow a year's chain of parents to the end of the stack.
    return (_unpickle, (result.files.path.parents[1], result.id)) if result.id else result.__reduce_ex__(2)


copyreg.pickle(Result, _pickle)
