"""Where the work stands, stage by stage."""

from dataclasses import dataclass

from egm_core import wording
from egm_core.steps.personae import current_personae
from egm_core.steps.sessions import outdated
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    page: str
    task: str  # what to do, as the label of a link
    state: str | None  # what has been done, or None
    behind: bool = False  # done on older logs or sessions


def stages(workspace: Workspace) -> list[Stage]:
    log, sessions, run, published, models = map(
        workspace.latest, ("log", "sessions", "clustering", "personae", "classifiers")
    )
    loaded = log and log.summary["transactions"] and wording.count(log.summary["transactions"], "transaction")
    named = (
        published and f"{wording.count(sum(p.playstyle for p in current_personae(workspace)), 'persona', 'personae')}"
    )
    return [
        Stage("upload", "Upload a log", loaded or None),
        Stage(
            "sessions",
            "Cut it into sessions",
            sessions and f"{sessions.summary['kept']:,} kept, {sessions.summary['weak']:,} weak",
            bool(sessions and outdated(workspace, sessions)),
        ),
        Stage(
            "cluster",
            "Cluster the sessions",
            run and wording.count(run.summary["clusters"], "cluster"),
            # Published personae take in newer sessions, so only an unpublished run falls behind.
            bool(run and not published and outdated(workspace, run)),
        ),
        Stage("personae", "Name and publish personae", named and f"{named}, published on {published.created:%d %b %Y}"),
        Stage("classifiers", "Recognise them early", models and f"Trained on {models.created:%d %b %Y}"),
    ]


def next_stage(found: list[Stage]) -> Stage | None:
    return next((stage for stage in found if stage.state is None or stage.behind), None)
