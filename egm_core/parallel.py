"""Run one function over independent pieces of work: on this computer's threads, or on Dask."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

from egm_core.errors import UserError

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

# Each thread holds one piece in memory, so more cores must not mean unbounded memory.
THREADS = min(os.cpu_count() or 1, 4)
_scheduler: ContextVar[str | None] = ContextVar("scheduler", default=None)


@contextmanager
def on(scheduler: str | None) -> Iterator[None]:
    """Inside the block, `each_shard` works on this Dask scheduler, if one is given."""
    token = _scheduler.set(scheduler or _scheduler.get())
    try:
        yield
    finally:
        _scheduler.reset(token)


def each_shard(
    function: Callable[[Piece], Outcome], shards: Iterable[Piece], scheduler: str | None = None
) -> Iterator[Outcome]:
    """`each`, for work that is fit for Dask. Unless a scheduler is given, it goes to the one that is `on`."""
    return each(function, shards, scheduler or _scheduler.get())


def each(
    function: Callable[[Piece], Outcome], pieces: Iterable[Piece], scheduler: str | None = None, ahead: int = THREADS
) -> Iterator[Outcome]:
    """Yield `function(piece)` in order, working no more than `ahead` pieces ahead of the caller.

    With a `scheduler` address, `function` must be importable on the workers and safe to run twice,
    since Dask repeats the work of a worker that dies.
    """
    if scheduler is None and isinstance(pieces, Sequence) and len(pieces) == 1:
        yield Context().run(function, pieces[0])  # as a new thread would, which takes longer to start than small work
    elif scheduler is None:
        with ThreadPoolExecutor(THREADS) as pool:
            yield from _in_order(lambda piece: pool.submit(function, piece), pieces, ahead)
    else:
        with closing(_connect(scheduler)) as client:
            ahead = 2 * max(sum(client.nthreads().values()), 1)
            yield from _in_order(lambda piece: client.submit(function, piece, pure=False), pieces, ahead)


def together(*works: Callable[[], Any]) -> list[Any]:
    """What each of these gives. They run on threads, each in the caller's context."""
    calls = [partial(copy_context().run, work) for work in works]
    return list(each(operator.call, calls))


def _in_order(submit: Callable[[Piece], Future[Outcome]], pieces: Iterable[Piece], ahead: int) -> Iterator[Outcome]:
    waiting: deque[Future[Outcome]] = deque()
    for piece in pieces:
        waiting.append(submit(piece))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=30)
    except TimeoutError:
        client.close()
        raise UserError(f"The Dask scheduler at {scheduler} has no workers. Start one first.") from None
    return client
