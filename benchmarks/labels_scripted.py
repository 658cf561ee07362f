"""A scripted labeller for simulated floors, who knows each session's true style and may be told to make mistakes."""

from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.simulation.truth import read_truth, true_styles
from egm_core.steps.label_queue import next_to_label
from egm_core.steps.labels import import_labels
from egm_core.steps.sessions import current_sessions, load_sessions
from egm_core.store.workspace import Workspace

BATCH = 20


def styles_of(workspace: Workspace, truth: Path) -> pd.Series:
    """The true style of each kept session, by `session_id`."""
    sessions = load_sessions(current_sessions(workspace), ["machine_id", "start", "end"]).set_index("session_id")
    return true_styles(sessions, read_truth(truth))


def label_by_script(
    workspace: Workspace, styles: pd.Series, count: int = 300, wrong: float = 0, seed: int = 0, batch: int = BATCH
) -> None:
    """Label what the queue offers, a batch at a time. A share `wrong` get another style, drawn evenly."""
    random, names = np.random.default_rng(seed), sorted(styles.dropna().unique())
    for done in range(0, count, batch):
        ids = [pick.session_id for pick in next_to_label(workspace, min(batch, count - done))]
        labels = [
            random.choice([name for name in names if name != style]) if random.random() < wrong else style
            for style in styles[ids].fillna("unsure")
        ]
        with workspace.scratch() as folder:
            pd.DataFrame({"session_id": ids, "label": labels}).to_csv(folder / "scripted.csv", index=False)
            import_labels(workspace, folder / "scripted.csv", labeller="Script")
