"""Which persona each session has."""

from egm_core.results.official import latest_assignment, official_sessions
from egm_core.results.persona_draft import load_draft
from egm_core.results.personae import Labelled, draft_labels, labels_of
from egm_core.results.sessions import Sessions, same_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def session_personae(
    workspace: Workspace, sessions: Sessions | int | None = None, run: AnyResult | int | None = None
) -> Labelled:
    """The persona of each kept session, merges applied.

    By default these are the official sessions and the published personae or, while nothing is published, those of
    the latest clustering. `run` names a trial clustering instead. Other `sessions` are assigned to the published
    personae, and one that is far from them all is called Unfamiliar. Where that cannot be done, `note` says why.
    """
    assignment = latest_assignment(workspace)
    if run is None and sessions is not None:
        return labels_of(workspace, workspace.get(kinds.SESSIONS, sessions))
    if run is None and assignment is not None:
        official, assigned = official_sessions(workspace), assignment.source(kinds.SESSIONS)
        return labels_of(workspace, official if official and same_sessions(official, assigned) else assigned)
    return draft_labels(load_draft(workspace, run))
