"""A workspace of simulated play with every stage done, kept beside the user's own."""

from egm_core.progress import Progress, silent, within
from egm_core.store.workspace import Workspace

MACHINES, DAYS = 30, 28


def demo_of(workspace: Workspace) -> Workspace:
    return Workspace(workspace.path.with_name(f"{workspace.path.name}-demo"), workspace.user)


def is_built(demo: Workspace) -> bool:
    return bool(demo.journal("demo"))


def build_demo(demo: Workspace, *, progress: Progress = silent) -> None:
    """Fill the demo workspace, unless that is done."""
    # Every page imports this module, and must not wait for all that these steps load.
    from egm_core.steps import (
        clustering,
        ingest,
        personae_edits,
        personae_publishing,
        prototypes,
        risk_demo,
        sessions,
        simulate,
        train,
    )

    with demo.exclusive("demo"):
        if is_built(demo):
            return
        with demo.scratch() as folder:
            progress(0, "Simulating a gaming floor")
            floor = simulate.simulate(folder / "simulated_floor.parquet", machines=MACHINES, days=DAYS)
            ingest.ingest(demo, floor.logs, progress=within(progress, 0.15, 0.3))
        sessions.sessionize(demo, progress=within(progress, 0.3, 0.35))
        clustering.cluster(demo, progress=within(progress, 0.35, 0.55))
        personae_edits.accept_suggestions(demo)
        personae_publishing.publish(demo)
        prototypes.find_prototypes(demo, progress=within(progress, 0.55, 0.65))
        train.train(demo, progress=within(progress, 0.65, 0.85))
        risk_demo.add_risk_demo(demo, progress=within(progress, 0.85, 1))
        demo.record("demo", "built", {})
