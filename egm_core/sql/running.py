"""Run a user's query in a process of its own, which can always be stopped. DuckDB cannot interrupt every function."""

import pickle
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import psutil
import pyarrow as pa

from egm_core import spare, wording
from egm_core.errors import UserError
from egm_core.origins import SIMULATED
from egm_core.sql.guard import LONGEST_QUERY, words_of
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Parameters = Sequence[Any] | Mapping[str, Any]

SECONDS, SECONDS_A_TRANSACTION, SECONDS_A_SESSION = 60, 3e-6, 1e-5
MEMORY = 4_000_000_000
TICK_SECONDS = 0.05
WORKERS = spare.Spare("egm_core.sql.worker", seconds=120)


@dataclass(frozen=True)
class Size:
    """The most that an answer may hold, and what to do about a larger one."""

    rows: int
    bytes: int
    remedy: str = "Add a LIMIT, sum it up with GROUP BY, or write it to a file."
    option: str = "--out FILE"


IN_MEMORY = Size(10_000_000, 1_000_000_000)


@dataclass(frozen=True)
class Opening:
    schema: pa.Schema
    origins: frozenset[str]  # of the tables that the query names
    notes: list[str]  # what its reader should know

    @property
    def simulated(self) -> bool:
        return SIMULATED in self.origins


@dataclass(frozen=True)
class Answer(Opening):
    pieces: Iterator[pa.Table]

    def table(self, first: int | None = None) -> pa.Table:
        """All of it or, without waiting for the rest, its first rows."""
        pieces, rows = [self.schema.empty_table()], 0
        for piece in self.pieces:
            pieces.append(piece)
            if first is not None and (rows := rows + len(piece)) >= first:
                break
        return pa.concat_tables(pieces)[:first]


@contextmanager
def run(
    workspace: Workspace,
    query: str,
    parameters: Parameters = (),
    *,
    sessions: int | None = None,
    size: Size = IN_MEMORY,
    seconds: float | None = None,
    memory_gb: float | None = None,
) -> Iterator[Answer]:
    """The answer, to be read inside the block. It ends in a `UserError` past `seconds`, or `memory_gb`.

    `sessions` is the number of a trial set to take the place of the official one.
    """
    if len(query) > LONGEST_QUERY:
        raise UserError(f"A query may have {LONGEST_QUERY:,} characters at most.")
    query = query.encode(errors="replace").decode().removeprefix("\ufeff")
    if seconds is None:
        words, saved = words_of(query), workspace.latest(kinds.SESSIONS)
        seconds = SECONDS + words.count("transactions") * SECONDS_A_TRANSACTION * count_transactions(workspace)
        seconds += int(words.count("sessions") * SECONDS_A_SESSION * (saved.summary["sessions"] if saved else 0))
    memory = (
        int(memory_gb * 1e9) if memory_gb else max(min(MEMORY, psutil.virtual_memory().available // 2), MEMORY // 4)
    )
    request = {
        "path": str(workspace.path),
        "query": query,
        "parameters": parameters,
        "memory": memory,
        "sessions": sessions,
    }
    # An earlier query must not have used up much of what this one is allowed.
    asked, process = pickle.dumps(request), WORKERS.take(under=memory // 2)
    watch = _Watch(process, seconds, memory)
    try:
        messages = _messages(process, asked, watch)
        opening = next(messages)
        yield Answer(opening.schema, opening.origins, opening.notes, _within(size, messages))
    finally:
        watch.stop()
        (WORKERS.keep if watch.answered and not watch.killed else spare.end)(process)


def frame(workspace: Workspace, query: str, parameters: Parameters = (), **limits: Any) -> "pd.DataFrame":
    """See `Workspace.sql`."""
    from egm_core.sql.output import to_frame

    with run(workspace, query, parameters, **limits) as answer:
        found = to_frame(answer.table())
    found.attrs["simulated"] = answer.simulated
    for note in answer.notes:
        warnings.warn(note, stacklevel=3)
    return found


def count_transactions(workspace: Workspace) -> int:
    ledger = workspace.latest(kinds.LEDGER)
    return ledger.summary["transactions"] if ledger else 0


def out_of_memory(memory: int) -> UserError:
    return UserError(
        f"The query was stopped because it needed more than {wording.size(memory)} of memory.",
        "Filter or group the rows before you sort or join them.",
        option="--memory-gb to allow more",
    )


class _Watch:
    """Ends the worker when it runs away. The time that the answer's reader takes is not counted."""

    def __init__(self, process: psutil.Popen, seconds: float, memory: int) -> None:
        self.waiting, self.ending = True, UserError("The query ended without an answer.", "Try a simpler one.")
        self.answered = self.killed = False
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(process, seconds, memory), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._over.set()
        self._thread.join()

    def _watch(self, process: psutil.Popen, seconds: float, memory: int) -> None:
        spent, last = 0.0, time.monotonic()
        with suppress(psutil.Error):  # it has ended
            while not self._over.wait(TICK_SECONDS):
                now = time.monotonic()
                spent, last = spent + self.waiting * (now - last), now
                if spare.memory_of(process) > memory:
                    self.ending = out_of_memory(memory)
                elif spent > seconds:
                    self.ending = UserError(
                        f"The query was stopped because it ran for more than {wording.duration(seconds)}.",
                        "Look for a join that lacks its condition.",
                        option="--seconds to allow longer",
                    )
                else:
                    continue
                self.killed = True
                process.kill()
                return


def _messages(process: psutil.Popen, request: bytes, watch: _Watch) -> Iterator[Any]:
    try:
        process.stdin.write(request)
        process.stdin.flush()
        while (message := pickle.load(process.stdout)) is not None:
            if isinstance(message, Exception):
                watch.answered = isinstance(message, UserError)
                raise message
            watch.waiting = False
            yield message
            watch.waiting = True
        watch.answered = True
    except (EOFError, pickle.UnpicklingError, OSError):  # a broken pipe, which Windows calls an invalid argument
        raise watch.ending from None


def _within(size: Size, pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
    rows = held = 0
    for piece in pieces:
        rows, held = rows + len(piece), held + piece.nbytes
        if rows > size.rows or held > size.bytes:
            most = wording.count(size.rows, "row") if rows > size.rows else wording.size(size.bytes)
            cause = f"The query was stopped because its answer has more than {most}."
            raise UserError(cause, size.remedy, option=size.option)
        yield piece
