"""A simulated year of a jurisdiction with few rows a session, so that ten million sessions load in minutes.

Sessions of a small simulated floor are dealt out, five a day to each machine, with their pace and money rescaled at
random. One in fifty is whole. The others are cut to their first few rows, and end with a cash-out.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import egm_core as egm
from egm_core.ledger.lanes import ranges
from egm_core.logs.schema import CASH_OUT, EVENTS
from egm_core.simulation.floor import MACHINES_PER_VENUE
from egm_core.steps.sessions import load_sessions, session_rows

SESSIONS_A_DAY, HOURS_APART, LONGEST_SECONDS = 5, 4, 3_600
WHOLE, FEWEST_ROWS, MOST_ROWS = 0.02, 3, 6
CARDED, CARDS_A_MACHINE = 0.35, 9
HOUR = 3_600_000  # in milliseconds


def build(folder: Path, machines: int) -> egm.Workspace:
    """The workspace, made unless the folder has it. December is a second import, as a later night's would be."""
    workspace = egm.Workspace(folder / "workspace")
    if len(workspace.results("sessions")) < 2:
        folder.mkdir(parents=True, exist_ok=True)
        pool, months = pool_of(folder), pd.period_range("2025-01", "2025-12", freq="M")
        for part in (months[:-1], months[-1:]):
            files = [folder / f"{month}.parquet" for month in part]
            for month, file in zip(part, files, strict=True):
                pq.write_table(month_of(pool, machines, month), file, compression="lz4")
            egm.ingest(workspace, files)
            egm.sessionize(workspace)
            for file in files:
                file.unlink()
    return workspace


def pool_of(folder: Path) -> pd.DataFrame:
    small = egm.Workspace(folder / "pool")
    egm.ingest(small, egm.simulate(folder / "pool.parquet", machines=60, days=14, seed=1).logs)
    result = egm.sessionize(small)
    sessions = load_sessions(result).query(f"duration < {LONGEST_SECONDS} and transactions > {MOST_ROWS}")
    rows = session_rows(small, result, sessions["session_id"].tolist(), cents=True)
    since = rows["timestamp"] - rows.groupby("session_id")["timestamp"].transform("first")
    return rows.assign(since=since.dt.total_seconds() * 1000)


def month_of(pool: pd.DataFrame, machines: int, month: pd.Period) -> pa.Table:
    random, slots = np.random.default_rng(month.month), month.days_in_month * SESSIONS_A_DAY
    machine, slot = np.divmod(np.arange(count := machines * slots), slots)
    day, turn = np.divmod(slot, SESSIONS_A_DAY)
    start = (24 * day + 3 + HOURS_APART * turn) * HOUR + random.integers(2 * HOUR, size=count)
    venue = machine // MACHINES_PER_VENUE
    seat = venue * MACHINES_PER_VENUE + (machine + slot) % MACHINES_PER_VENUE  # so no card is in two machines at once
    card = seat * CARDS_A_MACHINE + (CARDS_A_MACHINE * random.random(count) ** 2).astype(int)

    firsts = np.flatnonzero(pool["position"] == 0)
    drawn = random.integers(len(firsts), size=count)
    whole, cut = np.diff(firsts, append=len(pool))[drawn], random.integers(FEWEST_ROWS, MOST_ROWS + 1, count)
    lengths = np.where(random.random(count) < WHOLE, whole, cut)
    row, session = ranges(firsts[drawn], firsts[drawn] + lengths), np.repeat(np.arange(count), lengths)
    event, amount, win, credit = (pool[name].to_numpy()[row] for name in ("event", "amount", "win", "credit"))
    last = np.cumsum(lengths) - 1
    event[last], amount[last], win[last], credit[last] = CASH_OUT, credit[last - 1], 0, 0
    money = {"amount": amount, "win": win, "credit": credit}
    pace, stakes = random.uniform(0.8, 1.25, count)[session], random.integers(1, 4, count)[session] / 100
    since = (pool["since"].to_numpy()[row] * pace).astype("timedelta64[ms]")
    game, games = pd.factorize(pool["game_id"])

    def named(prefix: str, numbers: np.ndarray, given: np.ndarray | None = None) -> pa.Array:
        names = [f"SIM-{prefix}{number + 1}" for number in range(numbers.max() + 1)]
        return pa.DictionaryArray.from_arrays(numbers[session], names, None if given is None else ~given[session])

    return pa.table(
        {
            "machine_id": named("M", machine),
            "timestamp": np.datetime64(month.start_time, "ms") + start[session] + since,
            "event": pa.DictionaryArray.from_arrays(event, list(EVENTS)),
            **{name: (cents * stakes).round(2) for name, cents in money.items()},
            "game_id": pa.DictionaryArray.from_arrays(game[row], list(games), (game[row] < 0) | (event == CASH_OUT)),
            "player_id": named("P", card, random.random(count) < CARDED),
            "venue_id": named("V", venue),
        }
    )
