"""Follow a growing log, and announce each session's persona as soon as it is steady."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from egm_core.currency import shown_as
from egm_core.early.following import Floor
from egm_core.early.live import LiveFloor, LiveScorer
from egm_core.early.resuming import Output, open_output
from egm_core.early.tailing import CHUNK_BYTES, Place, Tail
from egm_core.logs.schema import Batch
from egm_core.origins import SIMULATED_PREFIX
from egm_core.outreach.live import Watch
from egm_core.results.classifiers import Classifiers, load_scorer
from egm_core.results.currency import currency_of
from egm_core.results.official import official_sessions
from egm_core.sessions.rule import SessionRule
from egm_core.steps.alerts import saved_rules
from egm_core.steps.classify import personae_of
from egm_core.steps.ingest import open_stream
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

STANDARD_INPUT = "-"
COUNTS = ("rows_read", "rows_skipped", "orphans", "sessions", "decided", "changed", "gaps")


class Follower:
    """Live scoring with a stored model, and with the saved rules on sessions. The workspace is only read.

    `skipped` is told the line and the reason of each bad or late row, and `notice` of resuming and of rows that may
    be lost. With `endings`, the end of each session is announced too. The other arguments are those of
    `steps.classify.classify`.
    """

    def __init__(
        self,
        workspace: Workspace,
        *,
        classifiers: Classifiers | int | None = None,
        model: str | None = None,
        confidence: float | None = None,
        steady: int | None = None,
        mapping: dict[str, Any] | None = None,
        endings: bool = False,
        skipped: Callable[[int, str], None] = lambda line, reason: None,
        notice: Callable[[str], None] = lambda text: None,
    ) -> None:
        rules = {name: rule for name, rule in saved_rules(workspace).items() if rule.over == "session"}
        if rules and not (classifiers or model or workspace.latest(kinds.CLASSIFIERS)):
            sessions = official_sessions(workspace) or workspace.get(kinds.SESSIONS)
            floor = Floor(SessionRule(**sessions.params), "credit" in sessions.summary["traits"], [])
            self.live, self.simulated, self.model = LiveFloor(floor, skipped), False, ""
            notice("No classifier is trained, so there will be alerts and no personae.")
        else:
            result = workspace.get(kinds.CLASSIFIERS, classifiers)
            names = [persona["name"] for persona in personae_of(workspace, result)[0]]
            self.live = scorer = LiveScorer(load_scorer(result, model, confidence, steady), names, skipped)
            scorer.warm_up()
            self.simulated, self.model = result.simulated, f"{result.files.path.name}/{scorer.scorer.model}"
        self.live.floor.watch, self.sign = (
            Watch(rules, workspace.time_zone) if rules else None,
            currency_of(workspace).sign,
        )
        self.workspace, self.mapping, self.endings, self.notice = workspace, mapping, endings, notice

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.live.counts[name] for name in COUNTS}

    def follow(
        self, file: str | Path, stop: Callable[[], bool] = lambda: False, out: str | Path | None = None
    ) -> Iterator[dict[str, Any]]:
        """Announcements from standard input (`-`) until it closes, or from a file until `stop` says so.

        With `out`, each is added to that file unless it is there, and a log file is resumed where it was left.
        """
        path, piped = Path(file), file == STANDARD_INPUT or Path(file).is_fifo()
        with ExitStack() as stack:
            source = [path.name, self.live.floor.cash]
            output = stack.enter_context(open_output(Path(out), None if piped else source)) if out else None
            if piped:
                pipe = sys.stdin.buffer if file == STANDARD_INPUT else stack.enter_context(path.open("rb"))
                chunks = iter(partial(pipe.read1, CHUNK_BYTES), b"")  # type: ignore[union-attr]
                lines = self.read(chunks, "standard input" if file == STANDARD_INPUT else path.name)
            else:
                lines = self._tail(path, stop, output)
            yield from (line for line in lines if output is None or output.add(line))

    def read(self, chunks: Iterable[bytes], name: str = "the stream") -> Iterator[dict[str, Any]]:
        """Announcements from a log's bytes, cut anywhere."""
        stream = open_stream(self.workspace, name, self.mapping)
        for chunk in chunks:
            yield from self._score(stream.feed(chunk))
        yield from self._score(stream.close())
        yield from self._marked(self.live.close())

    def _tail(self, path: Path, stop: Callable[[], bool], output: Output | None) -> Iterator[dict[str, Any]]:
        places = []
        if output and output.state:
            places = [Place(**place) for place in output.state["places"]]
            self.live.restore(output.state["scoring"], output.state["model"] == self.model)
            anew = f"To start anew, delete {output.path} and {output.state_path.name}."
            self.notice(f"Resuming after line {places[-1].lines:,}. {anew}")
        tail = Tail(path, partial(open_stream, self.workspace, path.name, self.mapping), self._lost, places)
        saved = None

        def save(output: Output, idle: bool) -> None:
            nonlocal saved
            offsets = [(place.inode, place.offset, place.closed_at) for place in tail.places]
            if offsets != saved and not self.live.floor.moments:
                if idle:  # all that was written before is scored again
                    output.ahead.clear()
                output.save({"places": [*map(vars, tail.places)], "model": self.model, "scoring": self.live.to_json()})
                saved = offsets

        with closing(tail.batches(stop)) as batches:
            for batch in batches:
                yield from self._score(batch)
                if output and time.monotonic() >= output.due:
                    save(output, tail.idle)
        if output:  # the sessions go on at the next start
            return save(output, True)
        for batch in tail.close(tail.parts):
            yield from self._score(batch)
        yield from self._marked(self.live.close())

    def _lost(self, text: str) -> None:
        self.live.counts["gaps"] += 1
        self.notice(text)

    def _score(self, batch: Batch | None) -> Iterator[dict[str, Any]]:
        with shown_as(self.sign):
            return self._marked([] if batch is None else self.live.add(batch))

    def _marked(self, announcements: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for line in announcements:
            if self.endings or line["event"] in ("decided", "changed", "alert"):
                yield line | {"simulated": self.simulated or (line["machine_id"] or "").startswith(SIMULATED_PREFIX)}
