"""Partners confirm or query a published persona. Each has one current answer for a persona and its successors."""

from egm_core.errors import UserError
from egm_core.personae.persona import Persona, checked_text
from egm_core.results.persona_draft import run_of
from egm_core.results.personae import published_personae
from egm_core.results.successors import successors
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Entry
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
    answer = subject | {"comment": comment}
    with workspace.exclusive("feedback"):  # the same answer sent twice, as by a double click, is kept once
        same = (e for e in feedback(workspace) if (e.author, e.action, e.payload) == (workspace.user, verdict, answer))
        return next(same, None) or workspace.record(TOPIC, verdict, answer)


def feedback(workspace: Workspace) -> list[Entry]:
    """Each partner's current answer on each persona, the newest first. An entry's action is its verdict."""
    latest = {(e.author, e.payload["run"], e.payload["persona"]): e for e in workspace.journal(TOPIC)}
    return sorted(latest.values(), key=lambda entry: -entry.id)


def feedback_on(workspace: Workspace, clustering: AnyResult, personae: tuple[Persona, ...]) -> dict[int, list[Entry]]:
    """For each of a clustering's personae, the current answers on it and on the earlier personae that it succeeds."""
    versions = {version.summary["version"]: version for version in workspace.results(kinds.PERSONAE)}
    found: dict[int, dict[str, Entry]] = {persona.id: {} for persona in personae}
    for entry in feedback(workspace):
        version, number = versions[entry.payload["version"]], entry.payload["persona"]
        earlier = version.source(kinds.CLUSTERING)
        heirs = successors(earlier, published_personae(version), clustering, personae)
        own = [p.id for p in personae if number in p.clusters and run_of(earlier) == run_of(clustering)]
        for heir in own or [heir for heir, match in heirs.items() if match.earlier.id == number]:
            found[heir].setdefault(entry.author, entry)
    return {number: list(entries.values()) for number, entries in found.items()}
