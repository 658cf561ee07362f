"""A workspace: immutable results that name their inputs, and a journal of what people changed."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

from egm_core.checksums import Files
from egm_core.errors import ConflictError, UserError
from egm_core.store import catalogue, staging
from egm_core.store.records import AnyResult, Entry, Kind, Params, Result, Summary, to_json

if TYPE_CHECKING:
    import pandas as pd

LOCAL_USER = "Local researcher"


def default_path() -> Path:
    return Path(os.environ.get("EGM_WORKSPACE") or Path.home() / "egm-workspace")


@dataclass(frozen=True, init=False)
class Workspace:
    """One folder. Opening it creates nothing; the first write does.

    `user` is the name that results and journal entries record.
    """

    path: Path
    user: str

    def __init__(self, path: str | Path | None = None, user: str = LOCAL_USER) -> None:
        object.__setattr__(self, "path", Path(path or default_path()).expanduser().resolve())
        object.__setattr__(self, "user", user)
        if self.path.is_file():
            raise UserError(f"{self.path} is a file.", "Name a folder as the workspace.")
        catalogue.read(self.path)

    @overload
    def results(self, kind: Kind[Params, Summary]) -> list[Result[Params, Summary]]: ...
    @overload
    def results(self, kind: str | None = None) -> list[AnyResult]: ...
    def results(self, kind: str | None = None) -> list[AnyResult]:
        """Results of one kind, or all, oldest first."""
        return [r for r in catalogue.read(self.path).results.values() if kind in (None, r.kind)]

    def latest(self, kind: Kind[Params, Summary]) -> Result[Params, Summary] | None:
        return next(reversed(self.results(kind)), None)

    def get(self, kind: Kind[Params, Summary], which: AnyResult | int | None = None) -> Result[Params, Summary]:
        """That result or the one of that number; for None, the latest."""
        if which is None:
            if (latest := self.latest(kind)) is None:
                raise kind.missing()
            return latest
        number = which.id if isinstance(which, Result) else which
        found = catalogue.read(self.path).results.get(number)
        if found is None or found.kind != kind or (isinstance(which, Result) and found != which):
            raise UserError(f"This workspace has no {kind} result {number}.")
        return found

    def sql(
        self,
        query: str,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        *,
        seconds: float | None = None,
        memory_gb: float | None = None,
    ) -> "pd.DataFrame":
        """Answer a read-only query of `sessions`, `transactions`, `personae`, `players`, `imports` and `runs`.

        `parameters` fill its `?` or `$name`. It is stopped past `seconds` or `memory_gb`, which have defaults.
        The frame's `attrs["simulated"]` says whether those tables rest on simulated play.
        """
        from egm_core.sql.running import frame

        return frame(self, query, parameters, seconds=seconds, memory_gb=memory_gb)

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder on the workspace's disk."""
        return staging.staged(self.path / staging.STAGING)

    def exclusive(self, name: str) -> AbstractContextManager[None]:
        """Wait until nobody else does the work of this name, and keep them waiting meanwhile."""
        self.path.mkdir(parents=True, exist_ok=True)
        return catalogue.locked(self.path, name, seconds=6 * 3600)

    @contextmanager
    def draft(
        self, kind: Kind[Params, Summary], inputs: Iterable[AnyResult], params: Params, brings: Iterable[str] = ()
    ) -> Iterator[Result[Params, Summary]]:
        """Begin a result. Write its files, set its summary and `commit` it inside the block.

        `brings` holds the origins of what it reads from outside the workspace: see `egm_core.origins`.
        """
        with self.scratch() as folder:
            files, summary = Files(folder, None), cast(Summary, {})
            yield Result(0, kind, _now(), self.user, tuple(inputs), params, summary, files, frozenset(brings))

    def commit(self, draft: Result[Params, Summary]) -> Result[Params, Summary]:
        return self.commit_all([draft])[0]

    def commit_all(self, drafts: Sequence[AnyResult]) -> list[AnyResult]:
        """Commit several results as one change. A draft may rest on those before it."""
        checksums = [staging.seal(draft.folder) for draft in drafts]
        numbers: dict[AnyResult, int] = {}
        with catalogue.writing(self.path) as change:
            present = {row[0] for row in change.connection.execute("SELECT id FROM results").fetchall()}
            for draft, sums in zip(drafts, checksums, strict=True):
                if any(parent.id and parent.id not in present for parent in draft.parents):
                    raise ConflictError("A result that this work rests on was deleted meanwhile.", "Run it again.")
                row = {
                    "kind": str(draft.kind),
                    "created": _now().isoformat(),
                    "author": self.user,
                    "inputs": [parent.id or numbers[parent] for parent in draft.parents],
                    "params": to_json(draft.params),
                    "summary": to_json(draft.summary),
                    "folder": change.take_in(draft.kind, draft.folder),
                    "checksums": to_json(sums),
                    "brings": sorted(draft.brings),
                }
                numbers[draft] = change.connection.execute(
                    f"INSERT INTO results ({', '.join(row)}) VALUES (${', $'.join(row)}) RETURNING id", row
                ).fetchall()[0][0]
        results = catalogue.read(self.path).results
        return [results[number] for number in numbers.values()]

    def journal(self, topic: str) -> list[Entry]:
        """A topic's entries, oldest first."""
        return [entry for entry in catalogue.read(self.path).journal if entry.topic == topic]

    def record(self, topic: str, action: str, payload: dict[str, Any], after: int | None = None) -> Entry:
        """Add to the journal.

        `after` is the id of the topic's last entry as the caller saw it (0 for none). If another has
        come since, nothing is written and `ConflictError` is raised.
        """
        with catalogue.writing(self.path) as change:
            last = change.connection.execute(
                "SELECT id, author FROM journal WHERE topic = ? ORDER BY id DESC LIMIT 1", [topic]
            ).fetchall()
            if after is not None and last and last[0][0] != after:
                raise ConflictError(f"{last[0][1]} changed this meanwhile.", "Look at that change, then try again.")
            number = change.connection.execute(
                "INSERT INTO journal (topic, action, created, author, payload) VALUES (?, ?, ?, ?, ?) RETURNING id",
                [topic, action, _now().isoformat(), self.user, to_json(payload)],
            ).fetchall()[0][0]
        return next(entry for entry in self.journal(topic) if entry.id == number)

    def saved(self, topic: str) -> dict[str, Any]:
        """What stands under each name in a topic that `save` writes, the last saved last."""
        found: dict[str, Any] = {}
        for entry in self.journal(topic):
            found.pop(entry.payload["name"], None)
            found[entry.payload["name"]] = entry.payload["value"]
        return {name: value for name, value in found.items() if value is not None}

    def save(
        self, topic: str, name: str, value: object, after: int | None = None, seen: Mapping[str, Any] | None = None
    ) -> Entry:
        """Keep a value under a name. None removes it.

        `seen` is what `saved` gave the caller. If the name has got another value since, `ConflictError` is raised.
        """
        with self.exclusive("saving") if seen is not None else nullcontext():
            now = None if seen is None else self.saved(topic).get(name)
            if seen is not None and now not in (None, seen.get(name)) and to_json(now) != to_json(value):
                raise ConflictError(f"Not saved: another “{name}” was saved meanwhile.")
            return self.record(topic, "remove" if value is None else "save", {"name": name, "value": value}, after)

    @property
    def time_zone(self) -> str:
        """The zone of times written without an offset, and of every day and hour shown."""
        entries = self.journal("time_zone")
        return entries[-1].payload["name"] if entries else "UTC"


def _now() -> datetime:
    return datetime.now(UTC)
