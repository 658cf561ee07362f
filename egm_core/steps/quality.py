"""How complete and how consistent the current log is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from egm_core.ledger import NAMES_FILE, REJECTS_FILE
from egm_core.logs.schema import EVENTS
from egm_core.results.ledger import current_ledger, files_of, imports_of, lane_field
from egm_core.store.query import query
from egm_core.store.workspace import Workspace

MONEY = ("amount", "win", "credit", "expected_credit")


def coverage(workspace: Workspace) -> pd.DataFrame:
    """`rows` for each `machine_id` and local `day` that has any. The machine is missing in a log with none."""
    return _rows_by_day(workspace, "machine_id").rename(columns={"name": "machine_id"})


def busiest_days(workspace: Workspace, most: int = 10_000) -> pd.DataFrame:
    """The `name` of each machine (or player, where sessions follow players) with its busiest `day`, busiest first."""
    days = _rows_by_day(workspace, "machine_id" if lane_field(current_ledger(workspace)) == "machine_id" else "lane")
    return days.dropna().sort_values("rows", ascending=False, kind="stable").drop_duplicates("name").head(most)


def reject_reasons(workspace: Workspace) -> pd.DataFrame:
    """How many `rows` were set aside for each `reason`, commonest first."""
    files = [str(result.folder / REJECTS_FILE) for result in imports_of(current_ledger(workspace))]
    return query(
        "SELECT reason, count(*) AS rows FROM read_parquet(?) GROUP BY ALL ORDER BY rows DESC, reason LIMIT 20", [files]
    )


def gives_credit(workspace: Workspace) -> bool:
    """Whether any file states the credit, so that there is something to check."""
    log = current_ledger(workspace)
    return "credit" in log.summary["traits"] and any("credit" in r.summary["fields"] for r in imports_of(log))


def credit_mismatches(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """Rows whose credit is not the credit before them plus and minus their amounts. They are kept as given."""
    log = current_ledger(workspace)
    files = np.array([result.params["name"] for result in imports_of(log)])
    names = pq.ParquetFile(log.folder / NAMES_FILE).read().to_pandas().set_index("id")["name"]
    for path in files_of(log, "mismatches"):
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches():
                rows = batch.to_pandas()
                yield pd.DataFrame(
                    {
                        "file": files[rows["source"]],
                        "line": rows["line"],
                        **{field: rows[field].map(names) for field in ("machine_id", "player_id")},
                        "timestamp": pd.to_datetime(rows["timestamp"], unit="us", utc=True).dt.tz_convert(
                            workspace.time_zone
                        ),
                        "event": np.array(EVENTS)[rows["event"]],
                        **{name: rows[name] / 100 for name in MONEY},
                    }
                )


def _rows_by_day(workspace: Workspace, key: str) -> pd.DataFrame:
    log = current_ledger(workspace)
    return query(
        f"""
        SELECT names.name, day, sum(rows)::BIGINT AS rows
        FROM read_parquet(?) AS coverage LEFT JOIN read_parquet(?) AS names ON names.id = coverage.{key}
        GROUP BY ALL ORDER BY ALL
        """,
        [[str(path) for path in files_of(log, "coverage")], str(log.folder / NAMES_FILE)],
    )
