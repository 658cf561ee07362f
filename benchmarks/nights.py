"""Forty nights that overlap by 30 rows, with personae published in the first week, against one load of the same log."""

import time
from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree
from typing import Any

import pandas as pd

from egm_core import wording
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.store.workspace import Workspace

NIGHTS, OVERLAP, MACHINES = 40, 30, 300


def _load(workspace: Workspace, file: Path) -> float:
    began = time.perf_counter()
    ingest(workspace, [file])
    sessionize(workspace)
    return time.perf_counter() - began


def _size(workspace: Workspace) -> int:
    files = (file for file in workspace.path.rglob("*") if not file.parent.name.startswith("clustering"))
    return sum(file.stat().st_size for file in files if file.is_file())


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    rmtree(folder / "workspaces", ignore_errors=True)
    grown, whole = Workspace(folder / "workspaces/grown"), Workspace(folder / "workspaces/whole")
    file = simulate(folder / "log.parquet", machines=max(round(MACHINES * scale), 2), days=NIGHTS).logs[0]
    log, seconds = pd.read_parquet(file), []
    for night in range(NIGHTS):
        start, stop = (len(log) * edge // NIGHTS for edge in (night, night + 1))
        log[max(start - OVERLAP, 0) : stop].to_parquet(folder / f"{night}.parquet")
        seconds.append(_load(grown, folder / f"{night}.parquet"))
        if night == 6:
            publish(grown, run=cluster(grown, algorithm="kmeans", k=6, resamples=0))
    at_once = _load(whole, file)
    yield {
        "work": f"The 40th night of {len(log):,} rows in all, with its assignment",
        "ours": seconds[-1],
        "peer": "One load, with none",
        "peer_seconds": at_once,
        "note": f"The 10th night took {seconds[9]:.2g} s",
    }
    sizes = f"{wording.size(_size(grown))} against {wording.size(_size(whole))} for one load"
    yield {"work": "Disk, without the clustering", "note": f"{sizes}: {_size(grown) / _size(whole):.2f} times"}
