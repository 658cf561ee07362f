"""Cluster the rows of any table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS
from egm_core.clustering.assessment import assess
from egm_core.clustering.columns import choose_columns
from egm_core.clustering.run import find_clusters
from egm_core.clustering.scaling import Scaler
from egm_core.clustering.stability import RESAMPLES
from egm_core.errors import UserError
from egm_core.logs.tables import read_table
from egm_core.parameters import SEED
from egm_core.progress import Progress, silent, within
from egm_core.spreadsheets import write_table


def cluster_table(
    table: str | Path,
    out: str | Path | None = None,
    *,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> dict[str, Any]:
    """Write the table to `out` with a `cluster` column added, and return the run's summary. No workspace is used."""
    algorithm, seed = ALGORITHM.check(algorithm), SEED.check(seed)
    method, resamples = ALGORITHMS[algorithm], RESAMPLES.check(resamples)
    settings = method.settle(settings)
    progress(0, "Reading the table")
    values = read_table(table)
    if values.empty:
        raise UserError(f"{Path(table).name} has no rows.")
    used, left_out = choose_columns(values, columns, exclude)
    frame, notes = _filled(values[used])
    fitted = Scaler.fit(frame, scaler, winsorize)
    points = fitted.transform(frame)
    found = find_clusters(points, method, settings, seed, None, resamples, "row", progress=within(progress, 0.05, 0.9))
    progress(0.9, "Scoring the clusters")
    summary, _ = assess(frame, points, found.labels, found.stability, fitted.unit_rows, seed, noun="row")
    if out is not None:
        original = read_table(table, text_columns=list(values.columns))
        write_table(original.assign(cluster=found.labels), out)
    return summary | {
        "rows": len(frame),
        "algorithm": algorithm,
        "scaler": fitted.name,
        "features": used,
        "left_out": left_out,
        "chosen": found.chosen,
        "fitted": found.fitted,
        "notes": [*notes, *found.notes, *summary["notes"]],
    }


def _filled(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    frame = frame.astype(float).replace([np.inf, -np.inf], np.nan)
    gaps = frame.isna()
    if not gaps.any(axis=None):
        return frame, []
    note = (
        f"{wording.count(int(gaps.any(axis=1).sum()), 'row')} had empty cells, which count as their column's median: "
        f"{', '.join(map(str, frame.columns[gaps.any()]))}."
    )
    return frame.fillna(frame.median()), [note]
