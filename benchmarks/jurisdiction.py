"""The thesis's six weeks of 5,435 machines: the whole load, one more day, and every page on the result.

It needs about 15 GB of disk, and Chromium for the pages.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import pages
from benchmarks.measure import best_of, timed
from benchmarks.pipeline import DAYS, load, simulated, timed_load

MACHINES = 5_435


def _preview(place: Path) -> float:
    from egm_core.steps.tuning import preview
    from egm_core.store.workspace import Workspace

    return best_of(3, lambda: preview(Workspace(place), idle_seconds=240))


def _same_sessions(first: Path, second: Path) -> None:
    import pandas as pd

    from egm_core.steps.sessions import current_sessions, load_sessions
    from egm_core.store.workspace import Workspace

    tables = (load_sessions(current_sessions(Workspace(place)), weak=True) for place in (first, second))
    # Ids are given in the order in which sessions arrive.
    pd.testing.assert_frame_equal(*(table.drop(columns="session_id") for table in tables), rtol=1e-6)


def _fill(place: Path) -> None:
    from egm_core.steps import clustering, personae_edits, personae_publishing, prototypes, risk_markers, train
    from egm_core.store.workspace import Workspace

    steps = clustering.cluster, personae_edits.accept_suggestions, personae_publishing.publish
    for step in (*steps, prototypes.find_prototypes, train.train, risk_markers.compute_markers):
        step(Workspace(place))


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    machines = max(round(MACHINES * scale), 10)
    files = simulated(folder / "floor", machines, DAYS + 1, daily=True)[: DAYS + 1]
    six_weeks, next_day = files[:-1], files[-1]
    grown, whole = folder / "grown", folder / "whole"

    tenth = timed_load(whole, simulated(folder / "tenth", machines // 10), runs=3)
    full = timed_load(grown, six_weeks)
    yield {
        "work": f"{full.value['rows']:,} CSV rows in {len(six_weeks)} files to {full.value['sessions']:,} sessions",
        "ours": full.seconds,
        "peak_gb": full.peak_gb,
        "peer": f"Ourselves on {tenth.value['rows']:,} rows",
        "peer_seconds": tenth.seconds,
        "note": f"{full.seconds / tenth.seconds:.1f} times the time; "
        f"{sum(file.stat().st_size for file in grown.rglob('*.parquet')) / 1e9:.1f} GB stored",
    }
    added, again = load(grown, [next_day]), timed_load(whole, files)
    timed(_same_sessions, grown, whole)
    shutil.rmtree(whole)
    yield {
        "work": "One more day, with new sessions",
        "ours": added.seconds,
        "peak_gb": added.peak_gb,
        "peer": "Loading everything again",
        "peer_seconds": again.seconds,
        "note": "the same sessions",
    }
    previewed = timed(_preview, grown)
    yield {"work": "Previewing a threshold", "ours": previewed.value, "peak_gb": previewed.peak_gb}
    filled = timed(_fill, grown)
    yield {
        "work": "Clusters, personae, prototypes, classifiers and markers",
        "ours": filled.seconds,
        "peak_gb": filled.peak_gb,
    }
    yield from pages.measure(grown)
