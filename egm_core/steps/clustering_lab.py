"""Sweep a setting, compare two runs, and time the algorithms on the workspace's own sessions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering import cost
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, EPS, Algorithm
from egm_core.clustering.comparison import adjusted_rand_index, overlaps
from egm_core.clustering.sampling import count_distinct
from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter
from egm_core.progress import Progress, silent, within
from egm_core.steps.clustering import (
    checked_method,
    current_clustering,
    load_labels,
    scaled_sessions,
    write_k_distances,
)
from egm_core.steps.sessions import current_sessions, load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

BUDGET = Parameter("budget", "Time budget, s", int, 60, "No fit starts that would end after this.", 1, 1_800)
USUAL_RANGES = {"k": (2, 15), "xi": (0.02, 0.3), "levels": (6, 16)}
AROUND_THE_RADIUS = (0.4, 1.4)
STEPS = 10  # of a setting that is not a whole number


def sweep_setting(
    workspace: Workspace,
    *,
    low: float | None = None,
    high: float | None = None,
    sessions: int | None = None,
    features: str | Sequence[str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Fit and score an algorithm's main setting (k, DBSCAN's radius, ...) from `low` to `high`.

    The other arguments are those of `cluster`. Read the scores with `load_sweep`.
    """
    from egm_core.clustering.sweep import sweep

    method = checked_method(algorithm, settings, None, seed)
    chosen = ALGORITHMS[method["algorithm"]]
    method["settings"][chosen.swept.name] = None
    progress(0, "Scaling the features")
    space = scaled_sessions(current_sessions(workspace, sessions), features, scaler, winsorize)
    with workspace.draft(kinds.SWEEP, [space.sessions], space.params | method) as draft:
        curve = write_k_distances(draft, space)
        values = _values(chosen, low, high, curve["radius"], space.points)
        cost.refuse_if_too_long(chosen, len(values) * cost.fit_seconds(chosen, len(space.points), method["settings"]))
        table = sweep(
            space.points, chosen, method["settings"], values, method["seed"], space.strata, within(progress, 0.05, 1)
        )
        table.to_parquet(draft.folder / "sweep.parquet", index=False)
        draft.summary = {"k_distances": curve, "simulated": space.sessions.summary["simulated"]}
        return workspace.commit(draft)


def load_sweep(result: AnyResult) -> pd.DataFrame:
    """The scores of a sweep, or of a run that chose its own k: one row for each `value` that was tried."""
    return pd.read_parquet(result.folder / "sweep.parquet")


def compare_runs(workspace: Workspace, first: int, second: int) -> tuple[float, pd.DataFrame]:
    """The adjusted Rand index of two runs, and how many sessions each pair of their clusters shares.

    Runs on different sets of sessions are compared on the sessions that both hold unchanged.
    """
    runs = [current_clustering(workspace, number) for number in (first, second)]
    sets = [run.source(kinds.SESSIONS) for run in runs]
    labels = [load_labels(run) for run in runs]
    if sets[0] == sets[1]:
        shared = overlaps(labels[0]["cluster"].to_numpy(), labels[1]["cluster"].to_numpy())
    else:
        identity = ["machine_id", "player_id", "start", "end", "transactions"]
        left, right = (
            load_sessions(sessions, identity).merge(own, on="session_id").drop_duplicates(identity, keep=False)
            for sessions, own in zip(sets, labels, strict=True)
        )
        both = left.merge(right, on=identity)
        shared = overlaps(both["cluster_x"].to_numpy(), both["cluster_y"].to_numpy())
    if shared.empty:
        raise UserError(f"Runs {first} and {second} have no session in common, so they cannot be compared.")
    return adjusted_rand_index(shared), shared


def measure_scalability(
    workspace: Workspace,
    *,
    algorithms: Sequence[str] | None = None,
    budget: int | None = None,
    sessions: int | None = None,
    features: str | Sequence[str] | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    seed: int | None = None,
    progress: Progress = silent,
) -> AnyResult:
    """Time each algorithm on ever larger samples of the sessions, for about `budget` seconds in all.

    The summary's `timings` has a record of algorithm, size and seconds for each fit.
    """
    from egm_core.clustering.scalability import time_against_size

    names = [ALGORITHM.check(name) for name in dict.fromkeys(algorithms or ALGORITHMS)]
    budget, seed = BUDGET.check(budget), SEED.check(seed)
    space = scaled_sessions(current_sessions(workspace, sessions), features, scaler, winsorize)
    if count_distinct(space.points, 20) < 20:
        raise UserError("Timing needs at least 20 different sessions.")
    timings = time_against_size(space.points, space.strata, names, budget, seed, progress)
    params = space.params | {"algorithms": names, "budget": budget, "seed": seed}
    with workspace.draft(kinds.SCALABILITY, [space.sessions], params) as draft:
        draft.summary = {
            "timings": timings.to_dict("records"),
            "sessions": len(space.points),
            "simulated": space.sessions.summary["simulated"],
        }
        return workspace.commit(draft)


def _values(algorithm: Algorithm, low: float | None, high: float | None, radius: float, points: np.ndarray) -> list:
    swept = algorithm.swept
    usual = [factor * radius for factor in AROUND_THE_RADIUS] if swept is EPS else USUAL_RANGES[swept.name]
    first, last = (end if given is None else swept.check(given) for given, end in zip((low, high), usual, strict=True))
    if first > last:
        raise UserError(f"The range from {first:g} to {last:g} is empty. Give a lower start or a higher end.")
    if swept.kind is float:
        return list(dict.fromkeys(float(f"{value:.3g}") for value in np.geomspace(first, last, STEPS)))
    distinct = count_distinct(points, int(last))
    if swept.name == "k" and distinct < first:
        raise UserError(f"Only {distinct} of the sessions differ, which is too few for {first} clusters.")
    return list(range(int(first), (distinct if swept.name == "k" else int(last)) + 1))
