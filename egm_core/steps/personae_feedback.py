"""Partners confirm or query a published persona."""

from egm_core.errors import UserError
from egm_core.personae.persona import Persona, checked_text, name_key
from egm_core.steps.personae import published_personae
from egm_core.store import kinds
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace

TOPIC = "persona-feedback"
VERDICTS = {"confirm": "Confirmed", "query": "Queried"}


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
