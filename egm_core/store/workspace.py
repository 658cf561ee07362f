"""A workspace: immutable results that name their inputs, and a journal of what people changed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from egm_core.errors import ConflictError, UserError
from egm_core.store import catalogue, staging
from egm_core.store.records import Draft, Entry, Result, to_json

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
            raise UserError(f"{self.path} is a file. A workspace is a folder.")
        catalogue.read(self.path)

    def results(self, kind: str | None = None) -> list[Result]:
        """Results of one kind, or all, oldest first."""
        return [r for r in catalogue.read(self.path).results.values() if kind in (None, r.kind)]

    def latest(self, kind: str) -> Result | None:
        return next(reversed(self.results(kind)), None)

    def get(self, kind: str, number: int | None, missing: str) -> Result:
        """The result of that number, or the latest for None. `missing` says what to do if there is none."""
        found = self.latest(kind) if number is None else catalogue.read(self.path).results.get(number)
        if found is not None and found.kind == kind:
            return found
        raise UserError(missing if number is None else f"This workspace has no {kind} result {number}.")

    def ancestors(self, result: Result) -> list[Result]:
        """All that a result rests on, nearest first."""
        known = catalogue.read(self.path).results
        numbers = list(result.inputs)
        for number in numbers:
            numbers.extend(earlier for earlier in known[number].inputs if earlier not in numbers)
        return [known[number] for number in numbers]

    def input_of(self, result: Result, kind: str) -> Result:
        """The nearest result of that kind among those that `result` rests on."""
        return next(earlier for earlier in self.ancestors(result) if earlier.kind == kind)

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder on the workspace's disk."""
        return staging.staged(self.path)

    def exclusive(self, name: str) -> AbstractContextManager[None]:
        """Wait until nobody else does the work of this name, and keep them waiting meanwhile."""
        self.path.mkdir(parents=True, exist_ok=True)
        return catalogue.locked(self.path, name, seconds=6 * 3600)

    @contextmanager
    def draft(
        self, kind: str, inputs: Iterable[Result | Draft] = (), params: dict[str, Any] | None = None
    ) -> Iterator[Draft]:
        """Begin a result. Write its files, fill its summary and `commit` it inside the block."""
        with self.scratch() as folder:
            yield Draft(kind, folder, list(inputs), params or {})

    def commit(self, draft: Draft) -> Result:
        return self.commit_all([draft])[0]

    def commit_all(self, drafts: Sequence[Draft]) -> list[Result]:
        """Commit several results as one change. A draft may rest on those before it."""
        for draft in drafts:
            staging.flush(draft.folder)
        numbers: dict[Path, int] = {}
        with catalogue.writing(self.path) as connection:
            present = {row[0] for row in connection.execute("SELECT id FROM results").fetchall()}
            (self.path / catalogue.RESULTS).mkdir(exist_ok=True)
            for draft in drafts:
                if any(isinstance(source, Result) and source.id not in present for source in draft.inputs):
                    raise ConflictError("A result that this work rests on was deleted meanwhile. Run it again.")
                inputs = [s.id if isinstance(s, Result) else numbers[s.folder] for s in draft.inputs]
                name = f"{draft.kind}-{draft.folder.name[:12]}"
                numbers[draft.folder] = connection.execute(
                    "INSERT INTO results (kind, created, author, inputs, params, summary, folder)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                    [
                        draft.kind,
                        _now(),
                        self.user,
                        inputs,
                        to_json(draft.params),
                        to_json(draft.summary),
                        name,
                    ],
                ).fetchall()[0][0]
                draft.folder.rename(self.path / catalogue.RESULTS / name)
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
        with catalogue.writing(self.path) as connection:
            last = connection.execute(
                "SELECT id, author FROM journal WHERE topic = ? ORDER BY id DESC LIMIT 1", [topic]
            ).fetchall()
            if after is not None and last and last[0][0] != after:
                raise ConflictError(f"{last[0][1]} changed this meanwhile. Look at that change, then try again.")
            number = connection.execute(
                "INSERT INTO journal (topic, action, created, author, payload) VALUES (?, ?, ?, ?, ?) RETURNING id",
                [topic, action, _now(), self.user, to_json(payload)],
            ).fetchall()[0][0]
        return next(entry for entry in self.journal(topic) if entry.id == number)

    @property
    def time_zone(self) -> str:
        """The zone of times written without an offset, and of every day and hour shown."""
        entries = self.journal("time_zone")
        return entries[-1].payload["name"] if entries else "UTC"


def _now() -> str:
    return datetime.now(UTC).isoformat()
