"""Prototypes: our ensemble against one that builds each kernel matrix whole, and its cost at a million sessions.

`python -m benchmarks.prototypes` prints the quality figures of docs/accuracy.md instead.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import timed
from benchmarks.prototypes_reference import objective_gap, whole_matrix_vote, with_exact_first_steps
from egm_core.clustering.feature_sets import ORIGINAL, choose_features
from egm_core.prototypes.ensemble import kernel_balls, tally
from egm_core.prototypes.finding import find_profiles
from egm_core.prototypes.kernels import KERNELS
from egm_core.prototypes.records import encode
from egm_core.prototypes.space import KernelSpace
from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.tables.choosing import Choice, choose_columns

SKILLCRAFT = Path(__file__).parents[2] / "shared" / "data" / "skillcraft" / "players.csv"
COUNT = 6
SETTINGS = {"count": COUNT, "method": "kmeb", "scaling": "minmax", "seed": 0}


def agreement(ours, full):
    same = len(set(list(ours.votes)[:COUNT]) & set(list(full.votes)[:COUNT]))
    firsts = [{(b.kernel, b.distance): b.solution.ball.first for b in vote.ballots if b.vote} for vote in (ours, full)]
    alike = sum(firsts[0].get(pair) == first for pair, first in firsts[1].items())
    return f"{same} of {COUNT} prototypes and {alike} of {len(firsts[1])} voters' first steps match the full answer"


def simulated_sessions(folder, sessions):
    """The default features of about that many simulated sessions."""
    workspace = Workspace(folder / "prototypes-workspace")
    result = workspace.latest(kinds.SESSIONS)
    if result is None:
        ingest(workspace, simulate(folder / "prototypes.parquet", machines=max(sessions // 190, 3), days=42).logs)
        result = sessionize(workspace)
    names = choose_features(ORIGINAL, result.summary["traits"])[0]
    return load_sessions(result, names), names


def _vote(method, records):
    kernel_balls(records.take(np.arange(50)), COUNT)  # loads the compiled code, which both sides use
    start = time.perf_counter()
    return method(records, COUNT), time.perf_counter() - start


def _against_whole_matrices(work, table, names):
    records = encode(table, names)
    ours, full = timed(_vote, kernel_balls, records), timed(_vote, whole_matrix_vote, records)
    return {
        "work": f"Ensemble on {len(table):,} {work}",
        "ours": ours.value[1],
        "peer": "whole kernel matrices",
        "peer_seconds": full.value[1],
        "peak_gb": ours.peak_gb,
        "note": f"{agreement(ours.value[0], full.value[0])}; the peer took {full.peak_gb:.1f} GB",
    }


def _profiles(table, names):
    find_profiles(table, Choice(names), SETTINGS, sessions=True)


def run(folder: Path, scale: float) -> Iterator[dict]:
    if SKILLCRAFT.exists():
        table = pd.read_csv(SKILLCRAFT).head(max(int(3395 * scale**0.5), 300))
        yield _against_whole_matrices("SkillCraft players", table, choose_columns(table, exclude="LeagueIndex").numeric)
    sessions, names = simulated_sessions(folder, int(1_000_000 * scale))
    yield _against_whole_matrices("simulated sessions", sessions.head(max(int(4000 * scale**0.5), 300)), names)
    for part in (4, 2, 1):
        table = sessions.head(len(sessions) // part)
        measured = timed(_profiles, table, names)
        work = f"Ensemble and SiVM on {len(table):,} simulated sessions"
        yield {"work": work, "ours": measured.seconds, "peak_gb": measured.peak_gb}


def _solver_quality():
    gaps = []
    for seed in range(20):
        records = encode(pd.DataFrame(np.random.default_rng(seed).normal(size=(40, 4))), range(4))
        for kernel in KERNELS.values():
            interval = kernel.interval(KernelSpace(records, "euclidean").diameter)
            gaps += [objective_gap(records, kernel, "euclidean", value) for value in np.geomspace(*interval, 5)]
    print(f"Objective above the exact one in {len(gaps)} cases: median {np.median(gaps):.3%}, worst {max(gaps):.3%}")


def _shortlist_quality():
    """Work out every voter's first step exactly, on more sessions than whole matrices would allow."""
    with TemporaryDirectory() as folder:
        records = encode(*simulated_sessions(Path(folder), 30_000))
    ours = kernel_balls(records, COUNT)
    full = tally(with_exact_first_steps(records, ours.ballots))
    print(f"On {len(records):,} simulated sessions, {agreement(ours, full)}")


if __name__ == "__main__":
    _solver_quality()
    _shortlist_quality()
