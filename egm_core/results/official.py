"""Which work is official. Publishing fixes the session rule and the personae together; all else is a trial."""

from collections.abc import Mapping

from egm_core.personae.summary import AssignmentSummary, VersionParams, VersionSummary
from egm_core.results.sessions import Sessions
from egm_core.sessions.settings import SETTINGS
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

Version = Result[VersionParams, VersionSummary]
Assignment = Result[object, AssignmentSummary]


def settings_of(sessions: Sessions) -> dict[str, object]:
    params: Mapping[str, object] = sessions.params
    return {setting.name: params[setting.name] for setting in SETTINGS}


def latest_assignment(workspace: Workspace) -> Assignment | None:
    """The last assignment to the latest published version, which holds the figures that partners see."""
    published = workspace.latest(kinds.PERSONAE)
    return next((one for one in reversed(workspace.results(kinds.ASSIGNMENT)) if published in one.parents), None)


def official_sessions(workspace: Workspace) -> Sessions | None:
    """The newest sessions under the published rule or, while nothing is published, the last saved.

    There are none once every import has been removed.
    """
    ledger, assignment = workspace.latest(kinds.LEDGER), latest_assignment(workspace)
    if ledger is not None and not ledger.summary["transactions"]:
        return None
    if assignment is None:
        return workspace.latest(kinds.SESSIONS)
    rule = settings_of(assignment.source(kinds.PERSONAE).source(kinds.SESSIONS))
    own = [sessions for sessions in workspace.results(kinds.SESSIONS) if settings_of(sessions) == rule]
    # In format 1 the sessions that were assigned may have another rule, and they stand until the next update.
    return max([assignment.source(kinds.SESSIONS), *own], key=lambda one: (one.source(kinds.LEDGER).id, one.id))
