"""What partners see of the published personae, and what they say of them."""

from egm_core.errors import UserError
from egm_core.personae.overview import Overview
from egm_core.personae.partner_page import PartnerPage
from egm_core.personae.persona import Persona, checked_text, name_key
from egm_core.progress import Progress, silent
from egm_core.results.freshness import withdrawn
from egm_core.results.ledger import current_ledger
from egm_core.results.official import Assignment, latest_assignment, official_sessions
from egm_core.results.personae import published_personae, why_unassignable
from egm_core.results.sessions import same_sessions
from egm_core.steps.updating import updating
from egm_core.store import kinds
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace

TOPIC = "persona-feedback"
VERDICTS = {"confirm": "Confirmed", "query": "Queried"}


def assign_sessions(workspace: Workspace, *, progress: Progress = silent) -> Assignment:
    """Assign the sessions of the current logs to the published personae, without clustering again.

    The result holds the figures for partners, and its summary says whether there is drift.
    """
    assignment, sessions = keep_current(workspace, progress=progress), official_sessions(workspace)
    if sessions and (reason := why_unassignable(assignment.source(kinds.PERSONAE), sessions)):
        raise UserError(reason)
    return assignment


def keep_current(workspace: Workspace, *, progress: Progress = silent) -> Assignment:
    """As `assign_sessions`, but content with the last figures when newer logs lack a feature."""
    workspace.get(kinds.PERSONAE)
    with updating(workspace) as update:
        update.follow(current_ledger(workspace), progress=progress)
        update.commit()
    return latest_assignment(workspace) or workspace.get(kinds.ASSIGNMENT)


def can_catch_up(workspace: Workspace) -> bool:
    """Whether there are published personae, and logs that their sessions have not followed yet."""
    official = official_sessions(workspace) if workspace.latest(kinds.PERSONAE) else None
    assignment = latest_assignment(workspace)
    if official is None or official.source(kinds.LEDGER) != workspace.latest(kinds.LEDGER):
        return official is not None
    assigned = assignment is not None and same_sessions(assignment.source(kinds.SESSIONS), official)
    return not assigned and why_unassignable(workspace.get(kinds.PERSONAE), official) is None


def load_partner_page(workspace: Workspace) -> PartnerPage:
    """The content of the partner's page and of the report. It is refused while it counts rows that were taken back."""
    published, assignment = workspace.get(kinds.PERSONAE), latest_assignment(workspace)
    if assignment is None or withdrawn(workspace, sessions := assignment.source(kinds.SESSIONS)):
        raise UserError("The logs behind these figures have been withdrawn, and there are no new figures yet.")
    official = official_sessions(workspace)
    return PartnerPage(
        Overview.read(assignment.folder),
        published_personae(published),
        published.summary["version"],
        published.created,
        drift=assignment.summary["drift"],
        behind=sessions.source(kinds.LEDGER) != workspace.latest(kinds.LEDGER),
        unassignable=official is not None and why_unassignable(published, official) is not None,
        origins=assignment.origins,
    )


def give_feedback(
    workspace: Workspace, persona: int, verdict: str, comment: str = "", *, published: int | None = None
) -> Entry:
    """Record `confirm` or `query`, in the workspace user's name, for a persona of that version or of the latest."""
    version = workspace.get(kinds.PERSONAE, published)
    about = next((one for one in published_personae(version) if one.id == persona and one.playstyle), None)
    if about is None:
        raise UserError(f"Version {version.summary['version']} has no persona {persona}.")
    if verdict not in VERDICTS:
        raise UserError("Choose whether you confirm or query this persona.")
    comment = checked_text(comment, "A comment")
    if verdict == "query" and not comment:
        raise UserError("Add a comment to your query, so that the researchers know what to look at.")
    subject = {
        "run": version.params["run"],
        "version": version.summary["version"],
        "persona": persona,
        "name": about.name,
    }
    return workspace.record(TOPIC, verdict, subject | {"comment": comment})


def feedback(workspace: Workspace) -> list[Entry]:
    """All feedback, the newest first. An entry's action is its verdict."""
    return workspace.journal(TOPIC)[::-1]


def feedback_on(workspace: Workspace, run: int, persona: Persona) -> list[Entry]:
    """The feedback on a persona of that clustering, whatever it was called then, and on others of its name."""
    return [
        entry
        for entry in feedback(workspace)
        if (entry.payload["run"] == run and entry.payload["persona"] in persona.clusters)
        or (persona.named and name_key(entry.payload["name"]) == name_key(persona.name))
    ]
