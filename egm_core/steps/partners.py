"""Keep the published personae up with the logs, and read what partners may see."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd

from egm_core.currency import shown_as
from egm_core.errors import UserError
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.narrowing import Choices, Narrowing
from egm_core.personae.overview import COLUMNS, Overview, overview
from egm_core.personae.partner_page import PartnerPage
from egm_core.personae.persona import grouping
from egm_core.personae.profiles import profile
from egm_core.personae.shapes import shape_words
from egm_core.personae.subtraction import Floor
from egm_core.progress import Progress, silent
from egm_core.results.attached import shared_with_partners
from egm_core.results.currency import currency_of
from egm_core.results.freshness import withdrawn
from egm_core.results.ledger import current_ledger
from egm_core.results.official import Assignment, Version, latest_assignment, official_sessions
from egm_core.results.personae import LABELS_FILE, assigned, published_personae, why_unassignable
from egm_core.results.sessions import same_sessions, session_columns, session_frame, session_pieces
from egm_core.sessions.curves import curves_in
from egm_core.sessions.players import of_people
from egm_core.steps.assigning import counted_labels
from egm_core.steps.updating import updating
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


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


def load_partner_page(
    workspace: Workspace, *, month: str | None = None, venue: str | None = None, group: str | None = None,
    exact: bool = False,
) -> PartnerPage:  # fmt: skip
    """The protected figures of the partner's page and of the report, or for researchers the same `exact`.

    They can be narrowed to a `month` such as `2025-01`, and to a `venue` or a `group` of venues: see `partner_choices`.
    Where that leaves too little to show, the page has no `personae`. It is refused while it counts rows that were
    taken back.
    """
    published, assignment = workspace.get(kinds.PERSONAE), _standing(workspace)
    sessions, official, zone = assignment.source(kinds.SESSIONS), official_sessions(workspace), workspace.time_zone
    narrowing = Narrowing()
    if (month, venue, group) != (None, None, None):
        narrowing = partner_choices(workspace, exact).narrowing(month, venue, group)
    return PartnerPage(
        _overview(workspace, assignment, zone, narrowing, exact),
        published_personae(published),
        published.summary["version"],
        published.created,
        drift=assignment.summary["drift"],
        behind=sessions.source(kinds.LEDGER) != workspace.latest(kinds.LEDGER)
        or bool(assignment.summary.get("waiting")),
        unassignable=official is not None and why_unassignable(published, official) is not None,
        origins=assignment.origins,
        sign=currency_of(workspace).sign,
        narrowing=narrowing,
        people=of_people(published.summary["features"]),
        shapes=_shapes(published),
    )


def partner_choices(workspace: Workspace, exact: bool = False) -> Choices:
    """The months, venues and groups of venues to which the figures can be narrowed."""
    whole = _overview(workspace, _standing(workspace), workspace.time_zone, Narrowing(), exact)
    return Choices.of(whole, shared_with_partners(workspace))


def counted_sessions(workspace: Workspace) -> pd.DataFrame:
    """The sessions that the whole page counts, with their local `day`, `persona` and `person`. Not for partners' eyes.

    The pages of venues and groups count those that are `released`.
    """
    assignment = _standing(workspace)
    floor = _floor(Workspace(workspace.path), assignment, workspace.time_zone, False)
    own = floor.sessions[["venue_id", "player_id", "start", "duration", "wagered", "cluster", "released"]]
    stakes = session_columns(assignment.source(kinds.SESSIONS), ["mean_stake"], floor.sessions["session_id"].to_numpy())
    names = {cluster: persona.name for persona in floor.personae for cluster in persona.clusters}
    codes, clusters = pd.factorize(own["cluster"])
    return own.assign(
        **dict(stakes),
        day=_day(own["start"], floor.time_zone),
        persona=pd.Categorical(clusters.map(names), list(dict.fromkeys(names.values()))).take(codes),
        person=floor.codes["person"],
    )


def weak_sessions(workspace: Workspace) -> pd.DataFrame:
    """The weak sessions with stakes beside `counted_sessions`, with their local `day`. Not for partners' eyes."""
    names = ["venue_id", "player_id", "start", "end", "wagered", "weak_reason"]
    pieces = session_pieces(_standing(workspace).source(kinds.SESSIONS), names, weak=True)
    weak = pd.concat(piece.filter(piece["weak_reason"].is_valid()).to_pandas() for piece in pieces)
    return weak.assign(day=_day(weak["start"], workspace.time_zone))[weak["wagered"] > 0].reset_index(drop=True)


def _day(starts: pd.Series, zone: str) -> pd.Series:
    return starts.dt.tz_convert(zone).dt.tz_localize(None).dt.normalize()


def _standing(workspace: Workspace) -> Assignment:
    workspace.get(kinds.PERSONAE)
    assignment = latest_assignment(workspace)
    if assignment is None or withdrawn(workspace, assignment.source(kinds.SESSIONS)):
        raise UserError("The logs behind these figures have been withdrawn, and there are no new figures yet.")
    return assignment


@lru_cache(maxsize=2)
def _shapes(published: Version) -> dict[int, str]:
    """Words alone, about all the sessions in which a persona was found, so they show no one's play."""
    if not curves_in(published.summary["features"]):
        return {}
    personae = published_personae(published)
    profiles = profile(ClusterFigures.read(published.source(kinds.CLUSTERING).folder), grouping(personae))
    return {one.id: shape_words(profiles.of(one.id)) for one in personae if one.playstyle}


@lru_cache(maxsize=64)
def _overview(workspace: Workspace, assignment: Assignment, zone: str, narrowing: Narrowing, exact: bool) -> Overview:
    # Format 1 stored figures that protected sessions and not people.
    if not (narrowing or exact) and LABELS_FILE in assignment.files:
        return Overview.read(assignment.folder)
    floor = _floor(Workspace(workspace.path), assignment, zone, exact)  # one copy, whoever asks
    with shown_as("$"):
        if narrowing:
            return floor.overview(narrowing, exact)
        clusters = floor.sessions["cluster"].to_numpy()
        return overview(floor.sessions, clusters, floor.personae, zone, exact, features=floor.features)


@lru_cache(maxsize=1)
def _floor(workspace: Workspace, assignment: Assignment, zone: str, exact: bool) -> Floor:
    published, sessions = assignment.source(kinds.PERSONAE), assignment.source(kinds.SESSIONS)
    frame = session_frame(sessions, COLUMNS).assign(**counted_labels(assignment, zone))
    own = exact or "counted" not in frame
    clusters = assigned(workspace, published, sessions)["cluster"] if own else frame.pop("counted")
    frame["cluster"] = clusters.astype(np.int32)
    counted = frame if exact or frame["shown"].all() else frame[frame["shown"]].reset_index(drop=True)
    return Floor(counted, published_personae(published), zone, partial(session_columns, sessions))
