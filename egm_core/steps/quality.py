"""How complete and how consistent the current log is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from egm_core.ledger import REJECTS_FILE, lanes
from egm_core.logs.schema import EVENTS
from egm_core.results.ledger import (
    COVERAGE_FILE,
    current_ledger,
    files_of,
    imports_of,
    lane_field,
    layers_of,
    name_table,
    names_of,
)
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
    files = [str(result.files[REJECTS_FILE]) for result in imports_of(current_ledger(workspace))]
    return query(
        "SELECT reason, count(*) AS rows FROM read_parquet(?) GROUP BY ALL ORDER BY rows DESC, reason LIMIT 20", [files]
    )


def gives_credit(workspace: Workspace) -> bool:
    """Whether any file states the credit, so that there is something to check."""
    ledger = current_ledger(workspace)
    return "credit" in ledger.summary["traits"] and any("credit" in one.summary["fields"] for one in imports_of(ledger))


def credit_mismatches(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """Rows whose credit is not the credit before them plus and minus their amounts. They are kept as given."""
    return _credit_rows(workspace, "mismatches", current_ledger(workspace).summary["mismatches"])


def credit_recoveries(workspace: Workspace) -> Iterator[pd.DataFrame]:
    """Rows at which rebuilt credit was put right, because a row before them must have been lost."""
    return _credit_rows(workspace, "recoveries", current_ledger(workspace).summary["recoveries"] or 0)


def _credit_rows(workspace: Workspace, table: str, count: int) -> Iterator[pd.DataFrame]:
    ledger = current_ledger(workspace)
    files, names = np.array([one.params["name"] for one in imports_of(ledger)]), names_of(ledger)
    for shard in lanes.shards(count, 100_000) if count else ():
        rows = layers_of(ledger, table).columns(shard)
        if len(rows["lane"]):
            yield pd.DataFrame(
                {
                    "file": files[rows["source"]],
                    "line": rows["line"],
                    **{field: names.of(rows[field]).to_pandas() for field in ("machine_id", "player_id")},
                    "timestamp": pd.to_datetime(rows["timestamp"], unit="us", utc=True).tz_convert(workspace.time_zone),
                    "event": np.array(EVENTS)[rows["event"]],
                    **{name: rows[name] / 100 for name in MONEY},
                }
            )


def _rows_by_day(workspace: Workspace, key: str) -> pd.DataFrame:
    ledger = current_ledger(workspace)
    return query(
        f"""
        SELECT names.name, day, sum(rows)::BIGINT AS rows
        FROM read_parquet(?, hive_partitioning = false) AS coverage LEFT JOIN names ON names.id = coverage.{key}
        GROUP BY ALL HAVING sum(rows) > 0 ORDER BY ALL
        """,
        [[str(path) for path in files_of(ledger, COVERAGE_FILE)]],
        names=name_table(ledger),
    )
