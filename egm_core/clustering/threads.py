"""Keep the numeric libraries to one thread while fitting."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import sklearn.cluster  # noqa: F401 (the controller finds only the libraries that are already loaded)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """A fit is thousands of small matrix products. On a busy computer, threads mostly wait for each other."""
    return _controller().limit(limits=1)
