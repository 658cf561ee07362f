"""Labelling at a million sessions and ten thousand scripted labels, in processor time."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import egm_core as egm
from benchmarks.clustering_floors import many_sessions
from benchmarks.measure import timed
from egm_core.results.labels import TOPIC
from egm_core.steps.label_desk import Desk
from egm_core.store import catalogue

SESSIONS, IMPORTED, CLICKED = 1_000_000, 10_000, 5_000


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _learn(path: Path) -> float:
    return _seconds(lambda: egm.learn_personae(egm.Workspace(path)))


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    shutil.rmtree(folder / "labelled", ignore_errors=True)
    template = many_sessions(folder / "sessions", int(SESSIONS * scale))
    workspace = egm.Workspace(shutil.copytree(template.path, folder / "labelled"))
    sessions = egm.load_sessions(egm.current_sessions(workspace), ["style", "transactions"]).set_index("session_id")
    some = sessions.dropna().sample(int((IMPORTED + CLICKED) * scale), random_state=0)
    imported, clicked = some[: int(IMPORTED * scale)], some[int(IMPORTED * scale) :]
    imported["style"].rename("label").to_csv(folder / "labels.csv")
    seconds = _seconds(lambda: egm.import_labels(workspace, folder / "labels.csv", labeller="Script", random=True))
    yield {"work": f"Import {len(imported):,} labels", "ours": seconds}

    # An entry each, as clicks leave them, but in one commit.
    payloads = [
        f'{{"votes": [[{session}, "Script", "{style}", {size}, true]]}}'
        for session, style, size in clicked.itertuples()
    ]
    with catalogue.writing(workspace.path) as change:
        change.connection.execute(
            "INSERT INTO journal (topic, action, created, author, payload) "
            "SELECT ?, 'votes', '2025-01-01T00:00:00+00:00', 'Script', unnest(?)",
            [TOPIC, payloads],
        )
    desks: list[Desk] = []
    seconds = _seconds(lambda: desks.append(Desk(workspace, "Script")) or desks[0].current())
    yield {"work": f"Open the queue of {len(sessions):,} sessions", "ours": seconds}

    def click(label: str) -> None:
        desks[0].label(desks[0].current()[1], label)
        desks[0].current()

    seconds = np.median([_seconds(lambda label=label: click(label)) for label in sessions["style"].unique()[:5]])
    work = f"Save a label and take the next session, with {len(some):,} labels, {len(clicked):,} of them clicked"
    yield {"work": work, "ours": seconds}
    learned = timed(_learn, workspace.path)
    yield {"work": "Learn, test, and label every session", "ours": learned.value, "peak_gb": learned.peak_gb}
