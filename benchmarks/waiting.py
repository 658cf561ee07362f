"""What a researcher waits for on 10,000 sessions: `egm cluster`, `egm train`, and the page's clusters after a click."""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.labels_scripted import styles_of
from benchmarks.measure import EGM, timed_commands
from egm_core.early.models import COUNTS, RIVAL, THESIS_COUNT
from egm_core.early.prefixes import Layout, known_games
from egm_core.early.tabular import feature_table
from egm_core.simulation.truth import truth_path
from egm_core.steps.clustering import current_clustering, load_labels
from egm_core.steps.ingest import ingest
from egm_core.steps.scaling import scaled_sessions
from egm_core.steps.sessions import load_sessions, session_rows, sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.browser.driving import chromium, dashboard, new_tab, visit

MACHINES, DAYS, SEED = 82, 28, 7
TIMES = 3
PEER = "A scikit-learn script, handed its features"


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    fresh = Workspace(folder / "sessions")
    if fresh.latest(kinds.SESSIONS) is None:
        made = simulate(folder / "floor.parquet", machines=max(round(MACHINES * scale), 12), days=DAYS, seed=SEED)
        ingest(fresh, made.logs)
        sessionize(fresh)
    size = f"{fresh.get(kinds.SESSIONS).summary['kept']:,} simulated sessions"
    workspace = _copy(fresh, folder / "commands")
    yield {"work": f"`egm cluster`, {size}", **clustering(workspace, folder)}
    yield {"work": f"`egm train`, {size}", **training(workspace, folder)}
    clusters, stability = min(click_to_clusters(_copy(fresh, folder / "page")) for _ in range(TIMES))
    note = f"their stability after {stability:.1f} s"
    yield {"work": f"From the click to clusters in Chromium, {size}", "ours": clusters, "note": note}


def clustering(workspace: Workspace, folder: Path) -> dict[str, Any]:
    scaled = scaled_sessions(workspace, None, None, None, None)
    np.save(folder / "points.npy", scaled.points)
    times = _beside_the_peer("cluster", workspace, folder)
    styles = styles_of(workspace, truth_path(folder / "floor.parquet")).loc[scaled.frame.index]
    own = load_labels(current_clustering(workspace)).set_index("session_id")["cluster"].loc[styles.index]
    ours, theirs = (adjusted_rand_score(styles, labels) for labels in (own, np.load(folder / "peer-labels.npy")))
    return times | {"note": f"{times['note']}; ARI with the planted styles {ours:.2f} against {theirs:.2f}"}


def training(workspace: Workspace, folder: Path) -> dict[str, Any]:
    saved = workspace.get(kinds.SESSIONS)
    sessions = load_sessions(saved, ["machine_id", "game_id"]).merge(load_labels(current_clustering(workspace)))
    layout = Layout(saved.summary["traits"], dict(saved.params), known_games(sessions.pop("game_id")))
    rows = session_rows(workspace, saved, sessions["session_id"], max(COUNTS), cents=True)
    for count in COUNTS:
        table = feature_table(rows, count, layout).join(sessions.set_index("session_id"))
        table.to_parquet(folder / f"prefixes-{count}.parquet")
    times = _beside_the_peer("train", workspace, folder)
    results = workspace.get(kinds.CLASSIFIERS).summary["results"]
    f1 = next(row["macro_f1"] for row in results if (row["model"], row["transactions"]) == (RIVAL, THESIS_COUNT))
    return times | {"note": f"{times['note']}; the forest's macro F1 at {THESIS_COUNT} is {f1:.2f}"}


def click_to_clusters(workspace: Workspace) -> tuple[float, float]:
    """Seconds until the map is drawn, and until stability has followed, on a server that has drawn no chart yet."""
    with dashboard(workspace.path) as url, chromium() as browser:
        tab = new_tab(browser, height=1000, still=False)
        visit(tab, f"{url}/cluster")
        tab.wait_for_timeout(2_000)  # someone reads the page first
        began = time.perf_counter()
        tab.get_by_role("button", name="Find clusters").click()
        tab.wait_for_function("document.querySelector('.st-key-flat-view .legend')", polling=50)
        drawn = time.perf_counter()
        tab.wait_for_function("!document.querySelector('.st-key-cancel-clustering')", polling=50)
        ended = time.perf_counter()
    if workspace.latest(kinds.STABILITY) is None:
        raise AssertionError("No stability followed")
    return drawn - began, ended - began


def _beside_the_peer(name: str, workspace: Workspace, folder: Path) -> dict[str, Any]:
    """The best of several whole processes, of which only the first has any compiling to do."""
    peer = [sys.executable, "-m", "benchmarks.waiting_peers", name, folder]
    commands = [*EGM, name, "--workspace", workspace.path], peer
    ours, theirs = (min(timed_commands(command) for _ in range(TIMES)) for command in commands)
    note = f"processor time {ours.processor:.1f} s against {theirs.processor:.1f} s"
    return {"ours": ours.seconds, "peer": PEER, "peer_seconds": theirs.seconds, "note": note}


def _copy(workspace: Workspace, path: Path) -> Workspace:
    shutil.rmtree(path, ignore_errors=True)
    return Workspace(shutil.copytree(workspace.path, path))
