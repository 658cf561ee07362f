import pytest

from egm_core.logs.files import blocks


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of a few lines, so that a small file meets every boundary that a large one does."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)
    monkeypatch.setattr(blocks, "HEAD_BYTES", 150)
