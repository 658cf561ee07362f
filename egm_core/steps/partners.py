"""Keep the published personae up with the newest sessions, and read what partners may see."""

from collections.abc import Sequence

import numpy as np

from egm_core.errors import UserError
from egm_core.personae.briefing import Briefing
from egm_core.personae.drift import drift, later_sessions
from egm_core.personae.model import FAR
from egm_core.personae.overview import COLUMNS, Overview, overview
from egm_core.personae.persona import Persona
from egm_core.progress import Progress, silent
from egm_core.steps.personae import NOT_PUBLISHED, published_clusters, published_personae, why_unassignable
from egm_core.steps.sessions import load_sessions
from egm_core.store.records import Draft, Result
from egm_core.store.workspace import Workspace


def assign_sessions(workspace: Workspace, *, progress: Progress = silent) -> Result:
    """Assign the latest sessions to the published personae, without clustering again.

    The result holds the figures for partners, and its summary says whether there is drift.
    """
    published = workspace.get("personae", None, NOT_PUBLISHED)
    if (sessions := workspace.latest("sessions")) and (reason := why_unassignable(published, sessions)):
        raise UserError(reason)
    return keep_current(workspace, progress=progress) or workspace.get("assignment", None, NOT_PUBLISHED)


def keep_current(workspace: Workspace, *, progress: Progress = silent) -> Result | None:
    """As `assign_sessions`, but content with no published personae, and with sessions that lack a feature."""
    published, sessions = workspace.latest("personae"), sessions_to_assign(workspace)
    if published is None or sessions is None:
        return latest_assignment(workspace)
    progress(0.6, "Assigning sessions to the published personae")
    clusters = published_clusters(workspace, published, sessions)["cluster"].to_numpy()
    clustered, usual = workspace.input_of(published, "sessions"), published.summary["usual_unfamiliar"]
    with workspace.draft("assignment", [published, sessions]) as draft:
        progress(0.8, "Summing up for partners")
        write_assignment(workspace, draft, sessions, clusters, published_personae(published))
        if sessions != clustered:
            now, then = (load_sessions(result, ["start", "machine_id"]) for result in (sessions, clustered))
            draft.summary |= drift(now["start"], clusters == FAR, later_sessions(now, then), usual, workspace.time_zone)
        return workspace.commit(draft)


def sessions_to_assign(workspace: Workspace) -> Result | None:
    """The newest sessions that the published personae can be applied to, if that is still to be done."""
    published, done = workspace.latest("personae"), latest_assignment(workspace)
    if published is None:
        return None
    usable = [sessions for sessions in workspace.results("sessions") if why_unassignable(published, sessions) is None]
    return None if done is not None and usable[-1].id in done.inputs else usable[-1]


def latest_assignment(workspace: Workspace) -> Result | None:
    """The last assignment to the latest published version."""
    published = workspace.latest("personae")
    own = [result for result in workspace.results("assignment") if published and published.id in result.inputs]
    return own[-1] if own else None


def write_assignment(
    workspace: Workspace, draft: Draft, sessions: Result, clusters: np.ndarray, personae: Sequence[Persona]
) -> None:
    overview(load_sessions(sessions, COLUMNS), clusters, personae, workspace.time_zone).write(draft.folder)
    draft.summary |= {
        "sessions": len(clusters),
        "unfamiliar": int(np.sum(clusters == FAR)),
        "new_sessions": 0,
        "drift": False,
        "simulated": sessions.summary["simulated"],
    }


def load_briefing(workspace: Workspace, assignment: Result) -> Briefing:
    """The content of the partner's page and of the report."""
    published = workspace.input_of(assignment, "personae")
    newest = workspace.latest("sessions")
    return Briefing(
        Overview.read(assignment.folder),
        published_personae(published),
        published.summary["version"],
        published.created,
        drift=assignment.summary["drift"],
        behind=newest is not None and why_unassignable(published, newest) is not None,
        simulated=assignment.summary["simulated"],
    )
