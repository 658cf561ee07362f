"""Keep the numeric libraries to one thread while fitting, and give the cores whole fits instead."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import sklearn.cluster  # noqa: F401 (the controller finds only the libraries that are already loaded)
from threadpoolctl import ThreadpoolController

from egm_core import parallel
from egm_core.parallel import Outcome, Piece

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """A fit is thousands of small matrix products. On a busy computer, threads mostly wait for each other."""
    return _controller().limit(limits=1)


def side_by_side(function: Callable[[Piece], Outcome], pieces: Iterable[Piece]) -> Iterator[Outcome]:
    """`parallel.each`, with the libraries on one thread for each piece."""

    def alone(piece: Piece) -> Outcome:
        with one_thread():  # OpenMP's limit holds only for the thread that sets it
            return function(piece)

    with one_thread():  # BLAS has one limit for all, which a piece that ends would otherwise lift
        yield from parallel.each(alone, pieces)
