"""Keep the published personae up with the newest sessions, and read what partners may see."""

from collections.abc import Sequence

import numpy as np

from egm_core.errors import UserError
from egm_core.personae.drift import drift, later_sessions
from egm_core.personae.model import FAR
from egm_core.personae.overview import COLUMNS, Overview, overview
from egm_core.personae.partner_page import PartnerPage
from egm_core.personae.persona import Persona
from egm_core.progress import Progress, silent
from egm_core.steps.personae import published_clusters, published_personae, why_unassignable
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def assign_sessions(workspace: Workspace, *, progress: Progress = silent) -> AnyResult:
    """Assign the latest sessions to the published personae, without clustering again.

    The result holds the figures for partners, and its summary says whether there is drift.
    """
    published = workspace.get(kinds.PERSONAE)
    if (sessions := workspace.latest(kinds.SESSIONS)) and (reason := why_unassignable(published, sessions)):
        raise UserError(reason)
    return keep_current(workspace, progress=progress) or workspace.get(kinds.ASSIGNMENT)


def keep_current(workspace: Workspace, *, progress: Progress = silent) -> AnyResult | None:
    """As `assign_sessions`, but content with no published personae, and with sessions that lack a feature."""
    published, sessions = workspace.latest(kinds.PERSONAE), sessions_to_assign(workspace)
    if published is None or sessions is None:
        return latest_assignment(workspace)
    progress(0.6, "Assigning sessions to the published personae")
    clusters = published_clusters(workspace, published, sessions)["cluster"].to_numpy()
    clustered, usual = published.source(kinds.SESSIONS), published.summary["usual_unfamiliar"]
    with workspace.draft(kinds.ASSIGNMENT, [published, sessions], {}) as draft:
        progress(0.8, "Summing up for partners")
        write_assignment(workspace, draft, sessions, clusters, published_personae(published))
        if sessions != clustered:
            now, then = (load_sessions(result, ["start", "machine_id"]) for result in (sessions, clustered))
            draft.summary |= drift(now["start"], clusters == FAR, later_sessions(now, then), usual, workspace.time_zone)
        return workspace.commit(draft)


def sessions_to_assign(workspace: Workspace) -> AnyResult | None:
    """The newest sessions that the published personae can be applied to, if that is still to be done."""
    published, done = workspace.latest(kinds.PERSONAE), latest_assignment(workspace)
    if published is None:
        return None
    usable = [
        sessions for sessions in workspace.results(kinds.SESSIONS) if why_unassignable(published, sessions) is None
    ]
    return None if done is not None and usable[-1].id in done.inputs else usable[-1]


def latest_assignment(workspace: Workspace) -> AnyResult | None:
    """The last assignment to the latest published version."""
    published = workspace.latest(kinds.PERSONAE)
    own = [result for result in workspace.results(kinds.ASSIGNMENT) if published and published.id in result.inputs]
    return own[-1] if own else None


def write_assignment(
    workspace: Workspace, draft: AnyResult, sessions: AnyResult, clusters: np.ndarray, personae: Sequence[Persona]
) -> None:
    overview(load_sessions(sessions, COLUMNS), clusters, personae, workspace.time_zone).write(draft.folder)
    draft.summary |= {
        "sessions": len(clusters),
        "unfamiliar": int(np.sum(clusters == FAR)),
        "new_sessions": 0,
        "drift": False,
        "simulated": sessions.summary["simulated"],
    }


def load_partner_page(workspace: Workspace, assignment: AnyResult) -> PartnerPage:
    """The content of the partner's page and of the report."""
    published = assignment.source(kinds.PERSONAE)
    newest = workspace.latest(kinds.SESSIONS)
    return PartnerPage(
        Overview.read(assignment.folder),
        published_personae(published),
        published.summary["version"],
        published.created,
        drift=assignment.summary["drift"],
        behind=newest is not None and why_unassignable(published, newest) is not None,
        simulated=assignment.summary["simulated"],
    )
