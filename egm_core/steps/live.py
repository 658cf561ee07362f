"""Follow a growing log, and announce each session's persona as soon as it is steady."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from egm_core.early import tailing
from egm_core.early.live import LiveScorer
from egm_core.logs.schema import Batch
from egm_core.origins import SIMULATED_PREFIX
from egm_core.results.classifiers import Classifiers, load_scorer
from egm_core.steps.classify import personae_of
from egm_core.steps.ingest import open_stream
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

STANDARD_INPUT = "-"
COUNTS = ("rows_read", "rows_skipped", "orphans", "sessions", "decided", "changed")


class Follower:
    """Live scoring with a stored model. The workspace is only read.

    `skipped` is told the line and the reason of each bad or late row. With `endings`, the end of each
    session is announced too. The other arguments are those of `steps.classify.classify`.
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
    ) -> None:
        result = workspace.get(kinds.CLASSIFIERS, classifiers)
        names = [persona["name"] for persona in personae_of(workspace, result)[0]]
        self.live = LiveScorer(load_scorer(result, model, confidence, steady), names, skipped)
        self.live.warm_up()
        self.workspace, self.mapping, self.endings = workspace, mapping, endings
        self.simulated = result.simulated

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.live.counts[name] for name in COUNTS}

    def follow(self, file: str | Path, stop: Callable[[], bool] = lambda: False) -> Iterator[dict[str, Any]]:
        """Announcements from standard input (`-`) until it closes, or from a file until `stop` says so."""
        if file == STANDARD_INPUT:
            yield from self.read(tailing.pipe(sys.stdin.buffer), "standard input")  # type: ignore[arg-type]
        elif (path := Path(file)).is_fifo():
            with path.open("rb") as source:
                yield from self.read(tailing.pipe(source), path.name)
        else:
            yield from self.read(tailing.tail(path, stop), path.name)

    def read(self, chunks: Iterable[bytes], name: str = "the stream") -> Iterator[dict[str, Any]]:
        """Announcements from a log's bytes, cut anywhere. An empty chunk begins a new file of the same log."""
        stream = open_stream(self.workspace, name, self.mapping)
        for chunk in chunks:
            if chunk == tailing.REPLACED:
                yield from self._score(stream.close())
                stream = open_stream(self.workspace, name, self.mapping)
            else:
                yield from self._score(stream.feed(chunk))
        yield from self._score(stream.close())
        yield from self._marked(self.live.close())

    def _score(self, batch: Batch | None) -> Iterator[dict[str, Any]]:
        return self._marked([] if batch is None else self.live.add(batch))

    def _marked(self, announcements: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for line in announcements:
            if self.endings or line["event"] in ("decided", "changed"):
                yield line | {"simulated": self.simulated or (line["machine_id"] or "").startswith(SIMULATED_PREFIX)}
