"""Streamlit collects garbage after every run, and sends nothing meanwhile.

Nearly all that it would search belongs to imported libraries and is never garbage, yet takes longer than most pages.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_modules_spared = 0


@contextmanager
def sparing_modules() -> Iterator[None]:
    """Around a run. What was alive when the last module had been imported is left out of collections."""
    global _modules_spared
    if _modules_spared != len(sys.modules):
        _modules_spared = len(sys.modules)
        gc.freeze()
    try:
        yield
    finally:
        if _modules_spared != len(sys.modules):
            gc.unfreeze()  # one whole collection, so that no more than one moment's objects are ever held
