"""Cluster the rows of any table, or sweep a setting on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.assessment import assess
from egm_core.clustering.density import curve_for
from egm_core.clustering.run import find_clusters
from egm_core.clustering.summary import TableRead, TableSummary
from egm_core.clustering.sweep import sweep_range
from egm_core.errors import UserError
from egm_core.origins import SIMULATED
from egm_core.progress import Progress, silent, within
from egm_core.spreadsheets import write_table
from egm_core.steps.clustering import checked_method
from egm_core.tables.choosing import choose_columns
from egm_core.tables.reading import UserTable, read_table
from egm_core.tables.scaling import Scaler

MOST_K = 20


@dataclass(frozen=True, eq=False)
class _ScaledRows:
    table: UserTable
    read: TableRead
    values: pd.DataFrame  # the columns that are used, with their gaps
    filled: pd.DataFrame
    scaler: Scaler
    points: np.ndarray


def cluster_table(
    table: str | Path,
    out: str | Path | None = None,
    *,
    columns: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> TableSummary:
    """Write the table to `out` with a `cluster` column added, and return the run's summary. No workspace is used."""
    method = checked_method(algorithm, settings, resamples, seed)
    if out is not None and Path(out).exists() and Path(table).exists() and Path(out).samefile(table):
        raise UserError("The output would replace the table itself.", "Give it another name.")
    progress(0, "Reading the table")
    scaled = _scaled_rows(read_table(table, answers=answers), columns, exclude, scaler, winsorize)
    found = find_clusters(
        scaled.points, ALGORITHMS[method["algorithm"]], method["settings"], method["seed"], None, method["resamples"],
        "row", most_k=MOST_K, progress=within(progress, 0.05, 0.9),
    )  # fmt: skip
    progress(0.9, "Scoring the clusters")
    summary, _ = assess(scaled.filled, scaled.points, found, scaled.scaler, method, noun="row")
    written = [] if out is None else _write(_as_written(scaled.table, Path(out)), found.labels, out)
    return {
        **summary,
        **scaled.read,
        "centres": [
            {"cluster": int(number), "mean": rows.mean().to_dict(), "median": rows.median().to_dict()}
            for number, rows in scaled.values.groupby(found.labels)
        ],
        "notes": [*scaled.read["notes"], *written, *summary["notes"]],
    }


def sweep_table(
    table: str | Path,
    *,
    low: float | None = None,
    high: float | None = None,
    columns: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> tuple[pd.DataFrame, TableRead]:
    """The scores of `sweep_setting` for the rows of a table, and how the table was read."""
    method = checked_method(algorithm, settings, None, seed)
    progress(0, "Reading the table")
    scaled = _scaled_rows(read_table(table, answers=answers), columns, exclude, scaler, winsorize)
    radius = curve_for(scaled.points, method, None)[1]["radius"]
    scores = sweep_range(scaled.points, method, (low, high), radius, None, "row", within(progress, 0.05, 1))
    return scores, scaled.read


def _scaled_rows(
    table: UserTable, columns: Sequence[str], exclude: Sequence[str], scaler: str | None, winsorize: float | None
) -> _ScaledRows:
    choice = choose_columns(table.frame, columns, exclude)
    choice.check(table.notes)
    values, notes = table.frame[choice.numeric].astype(float), list(table.notes)
    if (gaps := values.isna()).any(axis=None):
        notes.append(
            f"{wording.count(int(gaps.any(axis=1).sum()), 'row')} had empty cells, which count as their column's "
            f"median: {', '.join(values.columns[gaps.any()])}."
        )
    filled = values.fillna(values.median())
    fitted = Scaler.fit(filled, scaler, winsorize)
    read: TableRead = {
        "rows": len(values),
        "features": choice.numeric,
        "left_out": choice.left_out,
        "simulated": SIMULATED in table.origins,
        "notes": notes,
    }
    return _ScaledRows(table, read, values, filled, fitted, fitted.transform(filled))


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
