"""The digest that is stored with every clustering, so that its profiles open at once."""

from pathlib import Path

import pandas as pd

from egm_core.personae.digest import ClusterFigures
from egm_core.sessions.features import FEATURES
from egm_core.steps.sessions import load_sessions
from egm_core.store.records import AnyResult


def write_digest(folder: Path, sessions: AnyResult, labels: pd.DataFrame) -> None:
    """Write the digest of `labels` (`session_id`, `cluster`) into a clustering's folder."""
    frame = load_sessions(sessions)
    clusters = labels.set_index("session_id")["cluster"].loc[frame["session_id"]].to_numpy()
    ClusterFigures.of(frame, clusters, [name for name in FEATURES if name in frame]).write(folder)
