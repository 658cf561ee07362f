"""A workspace of simulated play with every stage done, kept beside the user's own.

It opens once its personae are published, and its other parts follow while it is in use. Each step is taken only if the
workspace lacks its kind of result. So a build that was stopped carries on, and leaves alone what a user made meanwhile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from egm_core.progress import Progress, silent, within
from egm_core.results.official import official_sessions
from egm_core.store import kinds
from egm_core.store.records import Kind
from egm_core.store.workspace import Workspace

# Every page imports this module, so each function imports its own steps.

TOPIC = "demo"  # of its job and its journal


def demo_of(workspace: Workspace) -> Workspace:
    return Workspace(workspace.path.with_name(f"{workspace.path.name}-demo"), workspace.user)


def is_open(demo: Workspace) -> bool:
    """Whether it can be explored."""
    return bool(demo.journal(TOPIC))


def is_built(demo: Workspace) -> bool:
    return any(entry.action == "built" for entry in demo.journal(TOPIC))


def is_filled(demo: Workspace, page: str) -> bool:
    """Whether the demo has all that it will bring to this page or view."""
    return is_built(demo) or (is_open(demo) and all(demo.latest(part.kind) for part in PARTS if page in part.pages))


def build_demo(demo: Workspace, *, progress: Progress = silent) -> None:
    """Fill the demo workspace, or what is left of it. The progress starts again when it opens."""
    with demo.exclusive(TOPIC):
        if not is_open(demo):
            _load(demo, within(progress, 0, 0.8))
            _find_personae(demo, within(progress, 0.8, 1))
            demo.record(TOPIC, "opened", {})
        if not is_built(demo):
            for done, part in enumerate(PARTS):
                if not demo.latest(part.kind):
                    progress(done / len(PARTS), part.doing)
                    part.make(demo, progress=within(progress, done / len(PARTS), (done + 1) / len(PARTS)))
            demo.record(TOPIC, "built", {})


def _load(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps import demo_floor as floor

    if not demo.latest(kinds.CONTACTS):
        progress(0, "Simulating a gaming floor")
        with demo.scratch() as folder:
            with floor.simulating(folder):
                from egm_core.steps import attach, contacts, ingest

                floor.rehearse(folder, within(progress, 0, 0.8))
            if not demo.latest(kinds.LEDGER):
                ingest.ingest(demo, [folder / floor.LOG], progress=within(progress, 0.8, 0.95))
            if not demo.latest(kinds.ATTACHMENT):
                attach.attach(demo, "venues", folder / floor.VENUES)
            for column in ("region", "venue_type"):
                attach.share_column(demo, column)
            contacts.import_contacts(demo, folder / floor.CONTACTS)


def _find_personae(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps import clustering, personae_edits, personae_publishing, sessions

    if not demo.latest(kinds.SESSIONS):
        sessions.sessionize(demo, progress=within(progress, 0, 0.1))
    # For the view that compares runs. It cannot follow later, since pages open on the latest run.
    if not demo.latest(kinds.CLUSTERING):
        clustering.cluster(demo, algorithm="kmeans", k=6, resamples=0, progress=within(progress, 0.1, 0.3))
    if len(demo.results(kinds.CLUSTERING)) < 2:
        clustering.cluster(demo, resamples=0, progress=within(progress, 0.3, 0.8))
    personae_edits.accept_suggestions(demo)
    personae_publishing.publish(demo, progress=within(progress, 0.8, 1))


def _test_stability(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.stability import measure_stability

    measure_stability(demo, run=demo.get(kinds.PERSONAE).params["run"], resamples=4, progress=progress)


def _add_examples(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.alerts import add_example_rules
    from egm_core.steps.effects import evaluate_change

    add_example_rules(demo)
    evaluate_change(demo, "2025-02-01", "SIM-V2", "mean_stake", name="Higher stakes at one hotel")


def _find_prototypes(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.prototypes import find_prototypes

    find_prototypes(demo, sessions=official_sessions(demo), progress=progress)


def _train(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.train import train

    train(demo, progress=progress)


def _model_risk(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.risk_demo import add_risk_demo

    add_risk_demo(demo, progress=progress)


def _time_the_algorithms(demo: Workspace, progress: Progress) -> None:
    from egm_core.steps.clustering_comparison import measure_scalability

    algorithms = ["kmeans", "gmm", "dbscan", "birch"]
    measure_scalability(demo, algorithms=algorithms, budget=5, sessions=official_sessions(demo), progress=progress)


@dataclass(frozen=True)
class Part:
    doing: str
    make: Callable[..., None]
    kind: Kind[Any, Any]  # the last that it commits
    pages: tuple[str, ...]  # or views, which wait for it


# The first uses one core, and leaves the other to draw the page that has just opened.
PARTS = (
    Part("Adding rules and a change", _add_examples, kinds.EFFECT, ("alerts", "contacts", "effects")),
    Part("Testing stability", _test_stability, kinds.STABILITY, ("cluster",)),
    Part("Finding prototypes", _find_prototypes, kinds.PROTOTYPES, ("prototypes",)),
    Part("Training classifiers", _train, kinds.CLASSIFIERS, ("classifiers", "replay")),
    Part("Building a risk model", _model_risk, kinds.RISK_VALIDATION, ("risk",)),
    Part("Timing the algorithms", _time_the_algorithms, kinds.SCALABILITY, ("scalability",)),
)
