"""Cluster the rows of any table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS
from egm_core.clustering.assessment import assess
from egm_core.clustering.run import find_clusters
from egm_core.clustering.stability import RESAMPLES
from egm_core.errors import UserError
from egm_core.parameters import SEED
from egm_core.progress import Progress, silent, within
from egm_core.spreadsheets import write_table
from egm_core.tables.choosing import choose_columns
from egm_core.tables.reading import UserTable, read_table
from egm_core.tables.scaling import Scaler

MOST_K = 20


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
    read = read_table(table)
    values = read.frame
    if out is not None and Path(out).exists() and Path(out).samefile(table):
        raise UserError("The output would replace the table itself. Give it another name.")
    choice = choose_columns(values, columns, exclude)
    choice.check()
    used, left_out = choice.numeric, choice.left_out
    frame, notes = _filled(values[used])
    fitted = Scaler.fit(frame, scaler, winsorize)
    points = fitted.transform(frame)
    found = find_clusters(
        points, method, settings, seed, None, resamples, "row", most_k=MOST_K, progress=within(progress, 0.05, 0.9)
    )
    progress(0.9, "Scoring the clusters")
    summary, _ = assess(frame, points, found.labels, found.stability, fitted.unit_rows, seed, noun="row")
    if out is not None:
        notes += _write(_as_written(read, Path(out)), found.labels, out)
    return summary | {
        "rows": len(frame),
        "algorithm": algorithm,
        "scaler": fitted.name,
        "features": used,
        "left_out": left_out,
        "chosen": found.chosen,
        "fitted": found.fitted,
        "notes": [*read.notes, *notes, *found.notes, *summary["notes"]],
    }


def _as_written(table: UserTable, out: Path) -> pd.DataFrame:
    """The table's own cells. Numbers stay numbers, in a CSV with the very digits that they came with."""
    values = table.frame
    cells = table.written.to_pandas().set_axis(values.index)
    for name in values.columns[~values.dtypes.map(pd.api.types.is_string_dtype)]:
        digits = cells[name].astype("str").str.strip()
        plain = out.suffix.lower() == ".csv" and _same_numbers(digits, values[name])
        cells[name] = digits if plain else values[name]
    return cells


def _same_numbers(digits: pd.Series, values: pd.Series) -> bool:
    """Whether any program would read the text as these numbers, as it would not 1.234,5."""
    read = pd.to_numeric(digits, errors="coerce")
    return pd.api.types.is_numeric_dtype(values) and np.allclose(read, values.astype(float), 1e-12, 0, equal_nan=True)


def _write(table: pd.DataFrame, labels: np.ndarray, out: str | Path) -> list[str]:
    aside = "cluster"
    while aside in table.columns:
        aside += "_before"
    write_table(table.rename(columns={"cluster": aside}).assign(cluster=labels), out)
    return [] if aside == "cluster" else [f"The table had a column called cluster, which is kept as {aside}."]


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
