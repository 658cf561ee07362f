"""Peak memory of training the network on a jurisdiction's sessions, about 900,000 of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.early import clustered_floor, train_with
from benchmarks.measure import timed

MACHINES, DAYS = 5_435, 42
EPOCHS = 0.1  # every pool of sessions is the same size, so more training needs no more memory


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    timed(clustered_floor, folder, MACHINES * scale, DAYS)  # in a process of its own, which gives its memory back
    workspace = clustered_floor(folder, MACHINES * scale, DAYS)
    measured = timed(train_with, workspace, {"models": ["mclstm-plus"], "epochs": EPOCHS})
    yield {
        "work": f"Train and test MCLSTM+ with {measured.value.summary['split']['training']:,} training sessions",
        "ours": measured.seconds,
        "peak_gb": measured.peak_gb,
        "note": f"Inputs are made for all of them; training stops after {EPOCHS} of an epoch.",
    }
