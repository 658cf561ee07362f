"""The true sessions of a simulated log, and how found sessions match them."""

from pathlib import Path

import duckdb
import pandas as pd

from egm_core.errors import UserError

ENOUGH_TO_TELL = 20  # sessions


def truth_path(log: str | Path) -> Path:
    """`floor.csv` has its true sessions in `floor.truth.csv`."""
    log = Path(log)
    return log.with_stem(f"{log.stem}.truth")


def read_truth(path: str | Path, time_zone: str = "UTC") -> pd.DataFrame:
    """A truth file, with its times read in the zone of the workspace that holds its log."""
    truth = pd.read_csv(path) if Path(path).suffix.lower() == ".csv" else pd.read_parquet(path)
    for name in ("start", "end"):
        local = pd.to_datetime(truth[name]).dt.tz_localize(time_zone, ambiguous=True, nonexistent="shift_forward")
        truth[name] = local.dt.tz_convert("UTC")
    return truth


def true_styles(sessions: pd.DataFrame, truth: pd.DataFrame) -> pd.Series:
    """The style of the true session that shares the most time with each found one; missing if none does.

    `sessions` needs `machine_id`, `start` and `end`. The result has its index.
    """
    with duckdb.connect() as connection:
        connection.register("found", _spans(sessions).assign(position=range(len(sessions))))
        connection.register("truth", _spans(truth).assign(style=truth["style"]))
        matched = connection.sql("""
            SELECT position, first(style ORDER BY least(f.until, t.until) - greatest(f.since, t.since) DESC, t.since)
                AS style
            FROM found f JOIN truth t ON f.machine_id = t.machine_id AND t.since <= f.until AND f.since <= t.until
            GROUP BY position
        """).df()
    expected = sessions["machine_id"].isin(truth["machine_id"]).sum()
    if expected >= ENOUGH_TO_TELL and len(matched) < 0.9 * expected:  # each row of a log is in a true session
        raise UserError(
            "These sessions do not lie at the times of the true ones.",
            "Take the truth of the same log, and give read_truth the workspace's time zone.",
        )
    return matched.set_index("position")["style"].reindex(range(len(sessions))).set_axis(sessions.index)


def _spans(sessions: pd.DataFrame) -> pd.DataFrame:
    since, until = (pd.to_datetime(sessions[name], utc=True).dt.as_unit("us") for name in ("start", "end"))
    return pd.DataFrame({"machine_id": sessions["machine_id"].astype("str"), "since": since, "until": until})
