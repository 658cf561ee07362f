import gc
import weakref

import pytest

from egm_core.ui import garbage


class Loop:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def _thawed(monkeypatch):
    monkeypatch.setattr(garbage, "_modules", 0)
    yield
    gc.unfreeze()


def test_a_runs_garbage_goes_at_once_and_what_was_spared_goes_later(monkeypatch):
    old = Loop()
    garbage.spare_survivors()
    old, new = weakref.ref(old), weakref.ref(Loop())
    gc.collect()
    assert old() is not None and new() is None
    monkeypatch.setattr(garbage, "SPARED_SECONDS", -1)
    garbage.spare_survivors()
    assert old() is None
