"""A run's stability, which it holds itself or which a later result adds."""

from egm_core.clustering.diagnosis import about_stability
from egm_core.clustering.summary import RunSummary, StabilityParams, StabilitySummary, points_of
from egm_core.results.persona_draft import Run
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

Stability = Result[StabilityParams, StabilitySummary]


def summary_with_stability(workspace: Workspace, run: Run | int) -> RunSummary:
    """The run's summary, with any stability that was measured after it, or after a run that it was split from."""
    run = workspace.get(kinds.CLUSTERING, run)
    tests = {test.params["run"]: test.summary for test in workspace.results(kinds.STABILITY)}
    first = run.chain()[0] if "parent" in run.params else run  # a split never gives a cluster's number to another
    if (test := tests.get(first.id)) is None:
        return run.summary
    summary = run.summary.copy()
    untested = {group["cluster"] for group in summary["groups"] if group["stability"] is None}
    added = {group["cluster"]: group["stability"] for group in test["groups"] if group["cluster"] in untested}
    summary["groups"] = [
        {**group, "stability": added.get(group["cluster"], group["stability"])} for group in summary["groups"]
    ]
    summary["notes"] = [*summary["notes"], *about_stability(added, points_of(summary)[1])]
    summary["resamples"] = summary["resamples"] or test["resamples"]
    return summary
