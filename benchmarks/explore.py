"""A changed filter in Explore on a million simulated sessions, beside pandas on a frame that is already loaded."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import egm_core as egm
from benchmarks.measure import best_of
from egm_core.sql.breakdowns import Filter
from egm_core.store.query import connect, quoted

SESSIONS = 1_000_000
QUESTIONS = {
    "loss_per_hour": ["venue"],
    "sessions": ["weekday", "hour"],
    "median:duration": ["week", "venue"],
}


def short_sessions(
    workspace: egm.Workspace, folder: Path, count: int, seconds_apart: int = 60_000, cards: int = 20
) -> None:
    """Sessions of four rows: the explorer reads no transaction. Each machine has its own `cards`."""
    with connect() as connection:
        connection.execute(
            f"""COPY (
                SELECT 'SIM-M' || n % 2000 AS machine_id, 'SIM-V' || n % 50 AS venue_id,
                    if(hash(n, 1) % 2 = 0, 'SIM-P' || n % 2000 + 2000 * (hash(n) % {cards})::INT, NULL) AS player_id,
                    TIMESTAMP '2025-01-01' + to_seconds(n // 2000 * {seconds_apart}
                        + (hash(n, 2) % {seconds_apart - 1000})::INT + step * (2 + hash(n, 3) % 25)::INT) AS time,
                    if(step = 0, 'cash_in', 'bet') AS event, if(step = 0, 3, 1) * (1 + hash(n, 4) % 5) AS amount,
                    if(step = 3, hash(n, 5) % 2, 0) * 0.9 * 6 * (1 + hash(n, 4) % 5) AS win
                FROM range({count}) AS sessions(n), range(4) AS steps(step) ORDER BY time
            ) TO {quoted(folder / "log.parquet")}"""
        )
    egm.ingest(workspace, folder / "log.parquet")
    egm.sessionize(workspace)


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = egm.Workspace(folder / "workspace")
    if not workspace.results("sessions"):
        short_sessions(workspace, folder, int(SESSIONS * scale))
    frame = workspace.sql(
        "SELECT venue_id AS venue, weekday, hour, week, time_band, duration, net_loss"
        " FROM sessions WHERE weak_reason IS NULL"
    )
    bands = ["Late night", "Afternoon", "Evening"]

    def by_pandas(by: list[str]) -> None:
        frame[frame["time_band"].isin(bands)].groupby(by)[["duration", "net_loss"]].agg(["sum", "median"])

    for measure, by in QUESTIONS.items():
        first = best_of(1, partial(egm.explore, workspace, measure, by))
        yield {
            "work": f"{measure} by {' and '.join(by)}, {len(frame):,} sessions",
            "ours": best_of(3, partial(egm.explore, workspace, measure, by, where=Filter(among={"time_band": bands}))),
            "peer": "pandas, with no intervals",
            "peer_seconds": best_of(3, partial(by_pandas, by)),
            "note": f"{first:.1f} s the first time, which reads the columns",
        }
