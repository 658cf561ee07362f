"""Where the work stands, stage by stage."""

from dataclasses import dataclass

from egm_core import wording
from egm_core.results.freshness import notice
from egm_core.results.personae import published_personae
from egm_core.steps.clustering import current_clustering
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    page: str
    task: str  # what to do, as the label of a link
    state: str | None  # what has been done, or None
    behind: bool = False  # done on older logs or sessions


def stages(workspace: Workspace) -> list[Stage]:
    log, sessions = workspace.latest(kinds.LEDGER), workspace.latest(kinds.SESSIONS)
    published, models = workspace.latest(kinds.PERSONAE), workspace.latest(kinds.CLASSIFIERS)
    run = current_clustering(workspace) if workspace.latest(kinds.CLUSTERING) else None
    rows = log.summary["transactions"] if log else 0
    shown = sum(persona.playstyle for persona in published_personae(published)) if published else 0
    return [
        Stage("upload", "Upload a log", wording.count(rows, "transaction") if rows else None),
        Stage(
            "sessions",
            "Cut it into sessions",
            f"{sessions.summary['kept']:,} kept, {sessions.summary['weak']:,} weak" if sessions else None,
            bool(sessions and notice(workspace, sessions)),
        ),
        Stage(
            "cluster",
            "Cluster the sessions",
            wording.count(run.summary["clusters"], "cluster") if run else None,
            # Published personae take in newer sessions, so only an unpublished run falls behind.
            bool(run and not published and notice(workspace, run)),
        ),
        Stage(
            "personae",
            "Name and publish personae",
            f"{shown} published on {published.created:%d %b %Y}" if published else None,
        ),
        Stage(
            "classifiers",
            "Recognise them early",
            f"Trained on {models.created:%d %b %Y}" if models and not models.summary["reason"] else None,
        ),
    ]


def next_stage(found: list[Stage]) -> Stage | None:
    return next((stage for stage in found if stage.state is None or stage.behind), None)
