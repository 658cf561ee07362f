"""A simulated log whose sessions differ in nothing but the order of their stakes.

Every session draws its length, pace, prizes and stakes in the same way. The stakes come in short runs, from a low range
and a high one, and no two runs have the same. A rising session plays the low runs first, a falling one the high runs,
and a steady one mixes them, so the turn comes anywhere from 30% to 70% of the way. The last run is left to chance.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.store.workspace import Workspace

SHAPES = ("rising", "falling", "steady")
SHORT_SHARE = 0.1
START = pd.Timestamp("2025-01-01", tz="UTC")


def planted_log(sessions: int, seed: int, machines: int = 10, day: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The log, and each session's `machine_id`, `start` and `shape`. A few are `short`, with six bets."""
    random, pieces, truth = np.random.default_rng(seed), [], []
    for number in range(sessions):
        shape = "short" if random.random() < SHORT_SHARE else SHAPES[random.integers(3)]
        stakes = _stakes(shape, random)
        wins = stakes * random.choice([0, 0.5, 2, 10], len(stakes), p=[0.65, 0.1, 0.22, 0.03]) // 1
        paid_in = 1000 * (stakes.sum() // 1000 + 1)
        amounts = np.r_[paid_in, stakes, paid_in + (wins - stakes).sum()]
        waits = np.r_[0, random.uniform(3, 7) * random.lognormal(0, 0.3, len(stakes) + 1)]
        start = 86_400 * day + 7_200 * (number // machines)
        events = np.r_[0, np.ones(len(stakes)), 2]
        pieces.append(
            [np.full(len(waits), number % machines), start + waits.cumsum(), events, amounts, np.r_[0, wins, 0]]
        )
        truth.append((f"SIM-M{number % machines}", START + pd.Timedelta(seconds=start), shape))
    machine, seconds, event, amount, win = np.hstack(pieces)
    log = {
        "timestamp": START + pd.to_timedelta(np.round(seconds * 1000), unit="ms"),
        "machine_id": pd.Categorical.from_codes(machine.astype(int), [f"SIM-M{n}" for n in range(machines)]),
        "event": pd.Categorical.from_codes(event.astype(int), ["cash_in", "bet", "cash_out"]),
        "amount": amount / 100,
        "win": win / 100,
    }
    return pd.DataFrame(log).sort_values("timestamp"), pd.DataFrame(truth, columns=["machine_id", "start", "shape"])


def load_planted(
    workspace: Workspace, file: Path, sessions: int, seed: int, machines: int = 10, day: int = 0
) -> pd.Series:
    """Import such a log and save the sessions. Returns the new sessions' shapes by `session_id`."""
    log, truth = planted_log(sessions, seed, machines, day)
    log.to_parquet(file, index=False)
    ingest(workspace, [file])
    saved = load_sessions(sessionize(workspace), ["machine_id", "start"])
    return saved.merge(truth).set_index("session_id")["shape"]


def _stakes(shape: str, random: np.random.Generator) -> np.ndarray:
    runs = 2 if shape == "short" else int(random.integers(20, 80))
    high = random.random(runs) < random.uniform(0.3, 0.7)
    cents = (np.where(high, 250, 80) + random.permutation(80)[:runs]) * random.choice([1, 2, 5])
    order = {"rising": high, "falling": ~high}.get(shape, np.zeros(runs))
    return np.repeat(cents[np.r_[np.argsort(order[:-1], kind="stable"), runs - 1]], 3)
