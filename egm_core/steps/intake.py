"""A night's files: as many imported as can be, and the cause for each of the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from egm_core.errors import UserError, explain
from egm_core.logs.files.sources import Source, list_files
from egm_core.logs.receipt import receipt_line
from egm_core.periods.days import Gap
from egm_core.progress import Progress, within
from egm_core.steps.arrivals import Arrival, Memory, still_written
from egm_core.steps.destinations import stamp
from egm_core.steps.ingest import ingest
from egm_core.wording import count


@dataclass
class Night:
    """What an update did. It is `ok` unless there are `problems` or `missing` days."""

    imports: list[dict[str, Any]] = field(default_factory=list)  # as `ingest` gives them
    unchanged: int = 0  # files that had been dealt with, under any name
    passed_over: list[str] = field(default_factory=list)  # files that are no logs
    notes: list[str] = field(default_factory=list)
    problems: list[tuple[str, UserError]] = field(default_factory=list)  # each with its file or stage
    missing: list[Gap] = field(default_factory=list)
    sessions: int = 0  # official ones
    assigned: str | None = None  # how they stand with the published personae, in a sentence
    drift: bool = False
    markers: int | None = None  # the numbers of results that were made
    scores: int | None = None
    alerts: str | None = None  # those of the last seven days, in a sentence
    simulated: bool = False

    @property
    def ok(self) -> bool:
        return not self.problems and not self.missing

    def lines(self) -> list[str]:
        """What was done, for a person."""
        said = {
            f"Passed over, since they are not logs: {', '.join(self.passed_over)}.": self.passed_over,
            f"{count(len(self.imports), 'new file')}, {self.unchanged:,} known already. "
            f"{count(self.sessions, 'session')}{' (simulated)' * self.simulated}.": True,
            self.assigned or "": self.assigned,
            "Play has drifted from the published personae: see the Personae page.": self.drift,
            "Players' risk markers are brought up to date.": self.markers,
            "Risk scores are brought up to date.": self.scores,
            self.alerts or "": self.alerts,
        }
        return [*map(receipt_line, self.imports), *self.notes, *filter(said.get, said)]

    @contextmanager
    def carrying_on(self, subject: str) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.problems.append((subject, explain(error) or UserError(str(error))))


@dataclass
class Intake:
    night: Night
    memory: Memory
    mapping: dict[str, Any] | None
    answers: dict[str, str]
    scheduler: str | None
    progress: Progress
    total: int = 0
    done: int = 0

    def take(self, paths: Sequence[str | Path]) -> None:
        new = _new_files(self.night, self.memory, paths)
        self.total = len(new)
        refused = [pair for one in new if one.completes for pair in self._try([one], {"overlap": "replace"})]
        again = self._try([one for one in new if not one.completes], {})
        # How the other files were read is saved by now, and may settle what these left open.
        if again and self.done:
            again = [pair for one, _ in again for pair in self._try([one], {})]
        self.night.problems += [(one.source.name, error) for one, error in refused + again]

    def _try(self, group: list[Arrival], answers: dict[str, str]) -> list[tuple[Arrival, UserError]]:
        """Import these together or, failing that, as many as can be. Returns the others with their causes."""
        if not group:
            return []
        try:
            counts = ingest(
                self.memory.workspace, [one.source for one in group], mapping=self.mapping,
                answers=self.answers | answers, scheduler=self.scheduler,
                progress=within(self.progress, self.done / self.total, (self.done + len(group)) / self.total),
            )  # fmt: skip
        except (UserError, OSError) as failure:
            error = explain(failure) or UserError(str(failure))
            if len(group) == 1:
                return [(group[0], error)]
            blamed = [one for one in group if error.cause.startswith(one.source.name)][:1]
            rest = [one for one in group if one not in blamed]
            parts = rest[: len(rest) // 2], rest[len(rest) // 2 :], blamed
            return [pair for part in parts for pair in self._try(part, answers)]
        for one in group:
            own = [row for row in counts["imports"] if row["name"].startswith(one.source.name)]
            one.seen["imports"] = [row["id"] for row in own if "id" in row]
            one.seen["mid_row"] |= not one.source.path.exists() or stamp(one.source.path) != one.seen["stamp"]
        self.memory.remember(group)
        self.night.imports += counts["imports"]
        self.night.notes += [note for note in counts["notes"] if "mapping saved for its header" not in note]
        self.done += len(group)
        return []


def _new_files(night: Night, memory: Memory, paths: Sequence[str | Path]) -> list[Arrival]:
    listed: dict[Path, Source] = {}
    for path in paths:
        with night.carrying_on(str(path)):
            listed |= {one.path: one for one in list_files(path, memory.workspace.path)}
    changed = [source for source in listed.values() if not memory.unchanged(source)]
    busy, new, known = still_written(changed), list[Arrival](), list[Arrival]()
    for source in changed:
        with night.carrying_on(source.name):
            if source in busy:
                raise UserError(f"{source.name} is still being written.", "Update again when it is whole.")
            if memory.is_no_log(source):
                night.passed_over.append(source.name)
                continue
            arrival, is_known = memory.meet(source)
            (known if is_known else new).append(arrival)
    memory.remember(known)
    night.unchanged = len(listed) - len(changed) + len(known)
    removed = [one.source.name for one in known if memory.is_removed(one.seen)]
    night.notes += [f"{name} was removed from the imports, and stays out." for name in removed]
    return new
