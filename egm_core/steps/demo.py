"""A workspace of simulated play with every stage done, kept beside the user's own."""

from pathlib import Path
from typing import cast

from egm_core.progress import Progress, silent, within
from egm_core.store.workspace import Workspace

MACHINES, DAYS = 14, 59  # January and February


def demo_of(workspace: Workspace) -> Workspace:
    return Workspace(workspace.path.with_name(f"{workspace.path.name}-demo"), workspace.user)


def is_built(demo: Workspace) -> bool:
    return bool(demo.journal("demo"))


def build_demo(demo: Workspace, *, progress: Progress = silent) -> None:
    """Fill the demo workspace, unless that is done."""
    # Every page imports this module, and must not wait for all that these steps load.
    from egm_core.steps import (
        alerts,
        attach,
        clustering,
        clustering_comparison,
        contacts,
        effects,
        ingest,
        risk_demo,
        sessions,
        simulate,
    )

    with demo.exclusive("demo"):
        if is_built(demo):
            return
        with demo.scratch() as folder:
            progress(0, "Simulating a gaming floor")
            floor = simulate.simulate(
                folder / "simulated_floor.parquet", machines=MACHINES, days=DAYS, varied=True, contact_effect=0
            )
            ingest.ingest(demo, floor.logs, progress=within(progress, 0.15, 0.3))
            attach.attach(demo, "venues", cast(Path, floor.venues))
            contacts.import_contacts(demo, cast(Path, floor.contacts))
        sessions.sessionize(demo, progress=within(progress, 0.3, 0.35))
        alerts.add_example_rules(demo)
        # A second run and timings, for the views that compare. The personae rest on the run after it.
        clustering.cluster(demo, algorithm="kmeans", k=6, resamples=0)
        progress(0.35, "Timing the algorithms")
        clustering_comparison.measure_scalability(demo, algorithms=["kmeans", "gmm", "dbscan", "birch"], budget=5)
        analyse(demo, resamples=4, progress=within(progress, 0.35, 0.85))
        risk_demo.add_risk_demo(demo, progress=within(progress, 0.85, 1))
        effects.evaluate_change(demo, "2025-02-01", "SIM-V2", "mean_stake", name="Higher stakes at one hotel")
        demo.record("demo", "built", {})


def analyse(workspace: Workspace, *, resamples: int | None = None, progress: Progress = silent) -> None:
    """Take sessions through every later stage on its defaults, publishing the suggested names."""
    from egm_core.steps import clustering, personae_edits, personae_publishing, prototypes, train

    clustering.cluster(workspace, resamples=resamples, progress=within(progress, 0, 0.4))
    personae_edits.accept_suggestions(workspace)
    personae_publishing.publish(workspace)
    prototypes.find_prototypes(workspace, progress=within(progress, 0.4, 0.6))
    train.train(workspace, progress=within(progress, 0.6, 1))
