"""Test a stored run's stability, so that nobody waits for it to see the clusters."""

from typing import Any, cast

from egm_core.clustering import cost
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.stability import FEWEST, RESAMPLES
from egm_core.clustering.summary import LEARNED, Basis, StabilityParams, points_of
from egm_core.errors import UserError
from egm_core.progress import Progress, silent, within
from egm_core.results.persona_draft import Run, run_of
from egm_core.results.stability import Stability, summary_with_stability
from egm_core.steps.clustering import cluster, current_clustering, load_labels, load_model
from egm_core.steps.scaling import scale
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def cluster_then_test(
    workspace: Workspace, *, resamples: int | None = None, progress: Progress = silent, **options: Any
) -> Run:
    """`cluster` in two commits: the run, which is reported as `ready` at once, and then its stability."""
    resamples = RESAMPLES.check(resamples)
    run = cluster(workspace, resamples=0, progress=within(progress, 0, 0.7), **options)
    if resamples != 0 and why_no_test(workspace, run) is None:
        progress(0.7, "Testing stability", ready=run.id)
        measure_stability(workspace, run=run, resamples=resamples, progress=within(progress, 0.7, 1))
    return run


def measure_stability(
    workspace: Workspace, *, run: Run | int | None = None, resamples: int | None = None, progress: Progress = silent
) -> Stability:
    """Test that run, or the latest, if it was stored without its stability. `summary_with_stability` then has it.

    The figures are those that `cluster` would have given.
    """
    from egm_core.clustering.run import stability_of  # scikit-learn is slow to import, and pages import this module

    run = run_of(current_clustering(workspace, run))
    if reason := why_no_test(workspace, run):
        raise UserError(reason)
    if (resamples := RESAMPLES.check(resamples)) == 0:
        raise UserError("A test of stability needs at least one resample.")
    params, (total, _) = run.params, points_of(run.summary)
    algorithm, settings = ALGORITHMS[params["algorithm"]], params["settings"]
    resamples = resamples or cost.default_resamples(algorithm, total, settings)
    settings = settings | {name: value for name, value in run.summary["chosen"].items() if name == "k"}
    cost.refuse_if_too_long(algorithm, resamples * cost.refit_seconds(algorithm, total, settings))
    progress(0, "Testing stability")
    basis = cast(Basis, {key: value for key, value in params.items() if key in Basis.__annotations__})
    labels, scaler = load_labels(run).set_index("session_id")["cluster"], load_model(run).scaler
    scaled = scale(run.source(kinds.SESSIONS), basis, run.summary["missing"], labels.index.to_numpy(), scaler)
    own = labels.loc[scaled.frame.index].to_numpy()
    found = stability_of(scaled.points, own, algorithm, settings, params["seed"], scaled.strata, resamples, progress)
    with workspace.draft(kinds.STABILITY, [run], StabilityParams(run=run.id)) as draft:
        draft.summary = {"resamples": resamples, "groups": [{"cluster": n, "stability": v} for n, v in found.items()]}
        return workspace.commit(draft)


def why_no_test(workspace: Workspace, run: Run) -> str | None:
    """Why `measure_stability` has nothing to do for this run, if so."""
    points, noun = points_of(run.summary)
    if run.params["algorithm"] == LEARNED:
        return "Personae that were learned from labels have an accuracy, and no stability."
    if summary_with_stability(workspace, run)["resamples"]:
        return f"The stability of run {run.id} is known already."
    if "parent" in run.params:
        return "The parts of a split are tested as they are made, or not at all."
    if points < FEWEST or len(run.summary["groups"]) < 2:
        return f"A test of stability needs at least two groups and {FEWEST} {noun}s."
    return None
