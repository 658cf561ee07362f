"""Streamlit collects garbage after every run, of a fragment too, and sends nothing meanwhile.

Nearly all that it would search belongs to imported libraries and is never garbage, yet takes longer than most pages.
"""

import gc
import sys
import time

SPARED_SECONDS = 60
_modules, _searched = 0, 0.0


def spare_survivors() -> None:
    """After imports, and now and then, search everything once and leave what survives out of the next collections."""
    global _modules, _searched
    if _modules != len(sys.modules) or time.monotonic() - _searched > SPARED_SECONDS:
        _modules, _searched = len(sys.modules), time.monotonic()
        gc.unfreeze()
        gc.collect()
        gc.freeze()
