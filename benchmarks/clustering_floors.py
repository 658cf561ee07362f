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
