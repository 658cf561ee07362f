"""Simulated sessions with their planted styles, for the clustering benchmarks."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.ledger import lanes
from egm_core.origins import SIMULATED
from egm_core.sessions.features import FEATURES
from egm_core.sessions.summary import SessionSummary
from egm_core.simulation.truth import read_truth, true_styles
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TRAITS = ["cash", "credit", "bonus", "games", "wins"]
BLEND = 0.4


def floor(**settings: Any) -> pd.DataFrame:
    """The kept sessions of a simulated floor, made from its log as a user's would be, with each one's `style`."""
    with TemporaryDirectory() as folder:
        simulated, workspace = simulate(Path(folder) / "log.parquet", **settings), Workspace(Path(folder) / "w")
        ingest(workspace, simulated.logs)
        sessions = load_sessions(sessionize(workspace))
        return sessions.assign(style=true_styles(sessions, read_truth(simulated.truth)))


def sessions_of(log: Path | pd.DataFrame, **columns: str) -> pd.DataFrame:
    """The kept sessions of any log, under the default rule."""
    with TemporaryDirectory() as folder:
        if isinstance(log, pd.DataFrame):
            log.to_parquet(Path(folder) / "log.parquet")
            log = Path(folder) / "log.parquet"
        workspace = Workspace(Path(folder) / "w")
        ingest(workspace, [log], mapping={"columns": columns})
        return load_sessions(sessionize(workspace))


def habit_floor(seed: int, bets: float = 60, players: int = 1_500) -> pd.DataFrame:
    """A floor that shares no code with the simulator: five styles drawn at random, none of which sets a visit's length.

    A style is a pace, a stake, and the chances of changing stake and game. The median visit has so many `bets`.
    """
    rng = np.random.default_rng(seed)
    styles = rng.normal(np.log([6, 1, 0.05, 0.02]), [0.5, 0.8, 1.1, 1.1], (5, 4))
    style = rng.choice(len(styles), players, p=rng.dirichlet(np.full(len(styles), 3)))
    own = styles[style] + rng.normal(0, [0.1, 0.2, 0.2, 0.2], (players, 4))
    player, day = np.nonzero(rng.random((players, 14)) < 0.25)
    lengths = np.ceil(rng.lognormal(np.log(bets), 1, len(player))).astype(int)
    visit = np.repeat(np.arange(len(player)), lengths)
    gap, stake, restake, switch = np.exp(own[player] + rng.normal(0, 0.1, (len(player), 4)))[visit].T

    def held(chance: np.ndarray, values: np.ndarray) -> np.ndarray:
        drawn = (rng.random(len(visit)) < chance) | (np.diff(visit, prepend=-1) > 0)
        return values[np.flatnonzero(drawn)[np.cumsum(drawn) - 1]]

    seconds = pd.Series(gap * rng.lognormal(0, 0.4, len(visit))).groupby(visit).cumsum() + 86_400 * day[visit]
    amount = held(restake, np.ceil(20 * stake * rng.lognormal(0, 0.4, len(visit))) / 20)
    prize = (rng.random(len(visit)) < 0.25) * rng.lognormal(0.6, 1.2, len(visit))
    log = {
        "timestamp": pd.to_datetime(seconds.round(3) + 1.7e9, unit="s"),
        "player_id": player[visit],
        "amount": amount,
    }
    log |= {"win": (amount * prize).round(2), "game_id": held(switch, rng.integers(30, size=len(visit)))}
    sessions = sessions_of(pd.DataFrame(log))
    return sessions.assign(style=style[sessions["player_id"].astype(int)])


def many_sessions(path: Path, count: int) -> Workspace:
    """A workspace that holds only sessions, and so takes seconds to make where their log would take minutes.

    Each is a simulated session moved part of the way to another of its style, so that no two are alike.
    """
    workspace, rng = Workspace(path), np.random.default_rng(0)
    if workspace.latest(kinds.SESSIONS) is None:
        simulated = floor(machines=300, days=14, seed=100)
        sessions = simulated.iloc[rng.integers(len(simulated), size=count)].reset_index(drop=True)
        other = sessions.index.to_series().groupby(sessions["style"]).transform(rng.permutation).to_numpy()
        way = BLEND * rng.random(count)
        for name in FEATURES:
            values = sessions[name].to_numpy()
            sessions[name] = (values + way * (values[other] - values) + 0.5 * (values.dtype.kind == "i")).astype(
                values.dtype
            )
        with workspace.draft(kinds.SESSIONS, [], {}, [SIMULATED]) as draft:
            with lanes.Writer(draft.folder / "sessions.parquet") as writer:
                writer.write(
                    pa.Table.from_pandas(sessions.assign(session_id=sessions.index, lane=1), preserve_index=False)
                )
            summary = {"sessions": count, "kept": count, "traits": TRAITS, "features": [*FEATURES, "style"]}
            draft.summary = cast(SessionSummary, summary)
            workspace.commit(draft)
    return workspace
