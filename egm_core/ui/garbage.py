"""Streamlit collects garbage after every run, of a fragment too, and sends nothing meanwhile.

Nearly all that it would search belongs to imported libraries and is never garbage, yet takes longer than most pages.
"""

import gc
import sys
import time

SPARED_SECONDS = 60
_modules, _searched = 0, 0.0


def spare_survivors() -> None:
    """Leave what survives imports out of the next collections, and search everything only now and then."""
    global _modules, _searched
    if due := time.monotonic() - _searched > SPARED_SECONDS:
        _searched = time.monotonic()
        gc.unfreeze()
    if due or _modules != len(sys.modules):
        _modules = len(sys.modules)
        gc.collect()
        gc.freeze()


def collect_seldom() -> None:
    """Within a run, Python's default searches the libraries over and over as they load."""
    gc.set_threshold(50_000)
