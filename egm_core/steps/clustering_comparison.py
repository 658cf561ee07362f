"""Compare on the workspace's own sessions: the values of a setting, runs, and the algorithms' speed."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS
from egm_core.clustering.comparison import adjusted_rand_index, overlaps
from egm_core.clustering.feature_sets import usual_algorithm
from egm_core.clustering.sampling import count_distinct
from egm_core.clustering.shapes import paired, suited
from egm_core.clustering.summary import RunParams, SweepSummary, TimingParams, TimingSummary
from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter
from egm_core.progress import Progress, silent, within
from egm_core.results.persona_draft import runs
from egm_core.results.sessions import Sessions
from egm_core.steps.clustering import (
    Run,
    checked_method,
    load_labels,
    write_k_distances,
)
from egm_core.steps.scaling import scaled_sessions
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

BUDGET = Parameter("budget", "Time budget, s", int, 60, "No fit starts that would end after this.", 1, 1_800)

Sweep = Result[RunParams, SweepSummary]


def sweep_setting(
    workspace: Workspace,
    *,
    low: float | None = None,
    high: float | None = None,
    sessions: Sessions | int | None = None,
    where: str | None = None,
    features: str | Sequence[str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Sweep:
    """Fit and score an algorithm's main setting (k, DBSCAN's radius, ...) from `low` to `high`.

    The other arguments are those of `cluster`. Read the scores with `load_sweep`.
    """
    from egm_core.clustering.sweep import sweep_range

    features, algorithm = paired(features, algorithm)
    method = checked_method(algorithm or usual_algorithm(features), settings, None, seed)
    method["settings"][ALGORITHMS[method["algorithm"]].swept.name] = None
    progress(0, "Scaling the features")
    scaled = scaled_sessions(workspace, sessions, features, scaler, winsorize, where)
    method = suited(method, scaled.basis["features"])
    params: RunParams = {**scaled.basis, **method}
    with workspace.draft(kinds.SWEEP, [scaled.sessions], params) as draft:
        curve = write_k_distances(draft.folder, scaled, method)
        table = sweep_range(
            scaled.points, method, (low, high), curve["radius"], scaled.strata, scaled.noun, within(progress, 0.05, 1)
        )
        table.to_parquet(draft.folder / "sweep.parquet", index=False)
        draft.summary = {"k_distances": curve}
        return workspace.commit(draft)


def sweeps(workspace: Workspace) -> list[Sweep | Run]:
    """The sweeps, and the runs that tried a range to choose their own k, newest first."""
    chose_k = [run for run in runs(workspace) if "k" in run.summary["chosen"] and "parent" not in run.params]
    return sorted([*chose_k, *workspace.results(kinds.SWEEP)], key=lambda result: -result.id)


def load_sweep(result: Sweep | Run) -> pd.DataFrame:
    """The scores of one of `sweeps`: a row for each `value` that was tried."""
    return pd.read_parquet(result.files["sweep.parquet"])


def run_at(workspace: Workspace, sweep: Sweep | Run, value: float) -> tuple[Run | None, dict[str, Any]]:
    """The run with that value of a sweep, if one was made, and the arguments of `cluster` that make it."""

    def arguments(result: Sweep | Run, swept: Mapping[str, float]) -> dict[str, Any]:
        params = {key: item for key, item in result.params.items() if key not in ("settings", "resamples", "formulas")}
        return params | result.params["settings"] | dict(swept) | {"sessions": result.source(kinds.SESSIONS).id}

    name = ALGORITHMS[sweep.params["algorithm"]].swept.name
    wanted = arguments(sweep, {name: value})
    for run in reversed(runs(workspace)):
        if arguments(run, {key: chosen for key, chosen in run.summary["chosen"].items() if key == name}) == wanted:
            return run, wanted
    return None, wanted


def list_runs(workspace: Workspace) -> list[tuple[Run, int]]:
    """The runs, oldest first, each with the number of its basis: only runs with the same one compare by indices."""
    bases: dict[object, int] = {}

    def basis(run: Run) -> int:
        params = run.params
        shared = run.source(kinds.SESSIONS), frozenset(params["features"]), params["scaler"], params["winsorize"]
        return bases.setdefault((shared, params.get("where"), repr(params.get("formulas"))), len(bases) + 1)

    return [(run, basis(run)) for run in runs(workspace)]


def compare_runs(workspace: Workspace, first: Run | int, second: Run | int) -> tuple[float, pd.DataFrame]:
    """The adjusted Rand index of two runs, and how many sessions each pair of their clusters shares.

    Runs on different sets of sessions are compared on the ids that both hold.
    """
    left, right = (workspace.get(kinds.CLUSTERING, run) for run in (first, second))
    both = load_labels(left).merge(load_labels(right), on="session_id")
    if both.empty:
        raise UserError(f"Runs {left.id} and {right.id} have no session in common, so they cannot be compared.")
    shared = overlaps(both["cluster_x"].to_numpy(), both["cluster_y"].to_numpy())
    return adjusted_rand_index(shared), shared


def measure_scalability(
    workspace: Workspace,
    *,
    algorithms: str | Sequence[str] | None = None,
    budget: int | None = None,
    sessions: Sessions | int | None = None,
    where: str | None = None,
    features: str | Sequence[str] | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    seed: int | None = None,
    progress: Progress = silent,
) -> Result[TimingParams, TimingSummary]:
    """Time each algorithm on ever larger samples of the sessions, for about `budget` seconds in all.

    The summary's `timings` has a record of algorithm, size and seconds for each fit.
    """
    from egm_core.clustering.scalability import time_against_size

    algorithms = [algorithms] if isinstance(algorithms, str) else algorithms
    names = [ALGORITHM.check(name) for name in dict.fromkeys(algorithms or ALGORITHMS)]
    budget, seed = BUDGET.check(budget), SEED.check(seed)
    scaled = scaled_sessions(workspace, sessions, features, scaler, winsorize, where)
    if count_distinct(scaled.points, 20) < 20:
        raise UserError("Timing needs at least 20 different sessions.")
    timings = time_against_size(scaled.points, scaled.strata, names, budget, seed, progress)
    params: TimingParams = {**scaled.basis, "algorithms": names, "budget": budget, "seed": seed}
    with workspace.draft(kinds.SCALABILITY, [scaled.sessions], params) as draft:
        draft.summary = {"timings": timings, "sessions": len(scaled.points)}
        return workspace.commit(draft)
