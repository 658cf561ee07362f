"""The scripts that an analyst would write instead: read, sort, apply the session rule, group, save.

They give the main features, check no rows, and keep no transactions, so they do less than we do.
Run one as `python peers.py FUNCTION LOG [OUT]`.
"""

import sys
from pathlib import Path
from typing import Any

KINDS = {
    "machine_id": "category",
    "event": "category",
    "game_id": "category",
    "player_id": "category",
    "venue_id": "category",
}


def pandas_sorted(log: Path) -> Any:
    import pandas as pd

    rows = pd.read_csv(log, dtype=KINDS, parse_dates=["timestamp"])
    return rows.sort_values(["machine_id", "timestamp"], kind="stable", ignore_index=True)


def pandas_sessions(rows: Any, out: Path, idle_seconds: float = 180, min_credit: float = 1) -> int:
    import pandas as pd

    event, amount = rows["event"], rows["amount"]
    last = rows["machine_id"] != rows["machine_id"].shift(-1)
    gap = -rows["timestamp"].diff(-1).dt.total_seconds()
    ends = last | ((rows["credit"] < min_credit) & ((event == "cash_out") | (gap > idle_seconds)))
    run = ends.shift(fill_value=False).cumsum()
    bet, bonus, pause = event == "bet", event == "bonus", (gap > 60) & ~ends
    columns = {
        "run": run,
        "stake": amount.where(bet),
        "bonus_stake": amount.where(bonus),
        "cash_in": amount.where(event == "cash_in"),
        "cash_out": amount.where(event == "cash_out"),
        "bonus_win": rows["win"].where(bonus),
        "risk": (amount / (rows["credit"] + amount - rows["win"].fillna(0))).where(bet),
        "bet_gap": rows["timestamp"][bet].diff().dt.total_seconds().where(run[bet].diff() == 0),
        "pause": gap.where(pause),
        "idle_credit": rows["credit"].where(pause),
    }
    inside = rows.assign(**columns)[(event == "cash_in").groupby(run).cummax()]
    sessions = inside.groupby("run").agg(
        {
            **{name: ["first"] for name in ("machine_id", "player_id", "venue_id")},
            **{name: ["count", "sum", "mean", "std"] for name in ("stake", "bonus_stake", "cash_in")},
            **{name: ["count", "sum"] for name in ("cash_out", "pause")},
            **{name: ["mean"] for name in ("risk", "idle_credit")},
            **{name: ["sum"] for name in ("win", "bonus_win")},
            "timestamp": ["first", "last", "size"],
            "bet_gap": ["mean", "std"],
            "credit": ["last", "max"],
            "game_id": ["nunique"],
        }
    )
    pd.DataFrame(sessions.set_axis(sessions.columns.map("_".join), axis=1)).to_parquet(out)
    return len(sessions)


def pandas_script(log: Path, out: Path) -> int:
    return pandas_sessions(pandas_sorted(log), out)


def polars_script(log: Path, out: Path) -> int:
    import polars as pl

    column = pl.col
    event, amount, credit, time = column("event"), column("amount"), column("credit"), column("timestamp")
    bet, bonus, pause = event == "bet", event == "bonus", (column("gap") > 60) & ~column("ends")
    kinds = dict.fromkeys(KINDS, pl.String) | dict.fromkeys(("amount", "win", "credit"), pl.Float64)
    last = (column("machine_id") != column("machine_id").shift(-1)).fill_null(True)
    bet_time = pl.when(bet).then(time).forward_fill().shift()
    bet_run = pl.when(bet).then(column("run")).forward_fill().shift()
    sessions = (
        pl.scan_csv(log, schema_overrides=kinds)
        # Converting after the read is over twice as fast as asking the reader for these types.
        .with_columns(column(*KINDS).cast(pl.Categorical), time.str.to_datetime("%Y-%m-%d %H:%M:%S", cache=False))
        .sort(column("machine_id").to_physical(), "timestamp", maintain_order=True)
        .with_columns(gap=(time.shift(-1) - time).dt.total_seconds())
        .with_columns(ends=last | ((credit < 1) & ((event == "cash_out") | (column("gap") > 180))))
        .with_columns(run=column("ends").shift(fill_value=False).cum_sum())
        .filter(pl.when(event == "cash_in").then(column("run")).forward_fill() == column("run"))
        .with_columns(
            stake=pl.when(bet).then(amount),
            bonus_stake=pl.when(bonus).then(amount),
            cash_in=pl.when(event == "cash_in").then(amount),
            cash_out=pl.when(event == "cash_out").then(amount),
            bonus_win=pl.when(bonus).then(column("win")),
            risk=pl.when(bet).then(amount / (credit + amount - column("win").fill_null(0))),
            bet_gap=pl.when(bet & (bet_run == column("run"))).then((time - bet_time).dt.total_seconds()),
            pause=pl.when(pause).then(column("gap")),
            idle_credit=pl.when(pause).then(credit),
        )
        .group_by("run")
        .agg(
            column("machine_id", "player_id", "venue_id", "timestamp").first(),
            column("stake", "bonus_stake", "cash_in", "cash_out", "pause").count().name.suffix("_count"),
            column("stake", "bonus_stake", "cash_in", "cash_out", "pause", "win", "bonus_win")
            .sum()
            .name.suffix("_sum"),
            column("stake", "bonus_stake", "cash_in", "risk", "idle_credit", "bet_gap").mean().name.suffix("_mean"),
            column("stake", "bonus_stake", "cash_in", "bet_gap").std().name.suffix("_std"),
            column("timestamp", "credit").last().name.suffix("_last"),
            credit.max(),
            column("game_id").n_unique(),
            pl.len(),
        )
        .collect()
    )
    sessions.write_parquet(out)
    return len(sessions)


def duckdb_scan(log: Path) -> int:
    """Parse every column and keep nothing."""
    import duckdb

    duckdb.execute("SET enable_progress_bar = false")
    return duckdb.execute("SELECT count(*), count(COLUMNS(*)) FROM read_csv(?)", [str(log)]).fetchall()[0][0]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*map(Path, sys.argv[2:])))
