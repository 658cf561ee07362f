"""Write an assignment: each session's persona, the figures for partners, and the check for drift."""

import shutil
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core import parallel
from egm_core.currency import shown_as
from egm_core.personae import privacy
from egm_core.personae.drift import drift
from egm_core.personae.model import FAR
from egm_core.personae.overview import COLUMNS, overview
from egm_core.personae.sentences import PHRASES
from egm_core.personae.subtraction import released
from egm_core.personae.summary import Drift
from egm_core.progress import Progress
from egm_core.results.changes import touched
from egm_core.results.freshness import taken_back
from egm_core.results.official import Assignment
from egm_core.results.personae import LABELS_FILE, assign, published_personae, stored_clusters
from egm_core.results.sessions import by_id, same_sessions, session_columns, session_frame
from egm_core.sessions.features import FEATURES
from egm_core.sessions.players import of_people
from egm_core.store import kinds


def write_assignment(draft: Assignment, before: Assignment | None, zone: str, progress: Progress) -> None:
    """Fill the draft, which rests on a version and its sessions. `before` is that version's last assignment."""
    published, sessions = draft.source(kinds.PERSONAE), draft.source(kinds.SESSIONS)
    progress(0, "Assigning sessions to the published personae")
    frame = session_frame(sessions, COLUMNS)
    ids, earlier = frame["session_id"].to_numpy(), _already_shown(frame, draft, before, zone)
    clusters = _clusters(frame, draft, before, earlier).astype(np.int32)
    progress(0.5, "Summing up for partners")
    shown, free, counted = earlier["shown"].to_numpy(copy=True), earlier["released"].to_numpy(copy=True), clusters
    if of_people(published.summary["features"]) and "counted" in earlier:
        # Were a player's past sessions to follow them to a new persona, two nights' figures would show all their play.
        counted = np.where(shown, earlier["counted"], clusters)
    # The figures wait for a few sessions to become many, or comparing two nights would show those few.
    if before is not None and shown.any() and not _safe(frame[~shown]):
        summing: Callable[[], object] = partial(shutil.copytree, before.folder, draft.folder, dirs_exist_ok=True)
    else:
        shown[:] = True
        free |= released(frame, ~free, zone)
        summing = partial(_sum_up, draft, frame, counted, zone)
    _, drifting = parallel.together(summing, partial(_drift, draft, frame, clusters, zone))
    labels = {"cluster": clusters, "shown": shown, "released": free, "counted": counted, "session_id": ids}
    pq.write_table(
        pa.table(labels), draft.folder / LABELS_FILE, use_dictionary=["cluster", "counted"],
        column_encoding={"session_id": "DELTA_BINARY_PACKED"}, write_statistics=False,
    )  # fmt: skip
    unfamiliar, waiting = int(np.sum(clusters == FAR)), int(np.sum(~shown))
    draft.summary = {"sessions": len(frame), "unfamiliar": unfamiliar, "waiting": waiting, **drifting}


def _sum_up(draft: Assignment, frame: pd.DataFrame, clusters: np.ndarray, zone: str) -> None:
    personae, sessions = published_personae(draft.source(kinds.PERSONAE)), draft.source(kinds.SESSIONS)
    with shown_as("$"):
        overview(frame, clusters, personae, zone, features=partial(session_columns, sessions)).write(draft.folder)


def _drift(draft: Assignment, frame: pd.DataFrame, clusters: np.ndarray, zone: str) -> Drift:
    published, sessions = draft.source(kinds.PERSONAE), draft.source(kinds.SESSIONS)
    if same_sessions(sessions, clustered := published.source(kinds.SESSIONS)):
        return {"new_sessions": 0, "drift": False}
    now = frame[["session_id", "start", "player_id"]].assign(cluster=clusters)
    then = session_frame(clustered, ["player_id"]).assign(cluster=assign(published, clustered)["cluster"].to_numpy())
    watched = [name for name in FEATURES if name in PHRASES or name in published.summary["features"]]
    sets = (sessions, now), (clustered, then)
    sides = [session_columns(one, watched, side["session_id"].to_numpy()) for one, side in sets]
    features = ((name, later, earlier) for (name, later), (_, earlier) in zip(*sides, strict=True))
    return drift(now, then, published_personae(published), published.summary["usual_unfamiliar"], zone, features)


def _clusters(frame: pd.DataFrame, draft: Assignment, before: Assignment | None, earlier: pd.DataFrame) -> np.ndarray:
    """Each session's cluster. It stays as it was `earlier` unless the session has changed, or it is its player's."""
    published, sessions = draft.source(kinds.PERSONAE), draft.source(kinds.SESSIONS)
    then = before.source(kinds.SESSIONS) if before and "cluster" in earlier else None
    if then is None or then not in sessions.chain() or of_people(published.summary["features"]):
        return assign(published, sessions)["cluster"].to_numpy()
    new, ids = assign(published, sessions, window=touched("sessions", then, sessions)), frame["session_id"]
    return np.where(by_id(new["session_id"])(ids), by_id(new["session_id"], new["cluster"])(ids), earlier["cluster"])


def _safe(sessions: pd.DataFrame) -> bool:
    person = pd.Series(privacy.people(sessions["player_id"]), sessions.index)
    dominated = any(privacy.dominated(sessions[name], person) for name in ("duration", "wagered"))
    return privacy.is_safe(person.to_numpy()) and not dominated


def counted_labels(assignment: Assignment, zone: str) -> pd.DataFrame:
    """For each session of an assignment: whether the whole page counts it (`shown`), and narrowed ones (`released`).

    `counted` is the cluster under which they do. Older assignments lack it, and count the session's own.
    """
    labels = pd.read_parquet(assignment.files[LABELS_FILE]) if LABELS_FILE in assignment.files else pd.DataFrame()
    if "released" not in labels:  # stored before pages could be narrowed
        frame = session_frame(assignment.source(kinds.SESSIONS), COLUMNS)
        shown = np.array(labels.get("shown", np.ones(len(frame), bool)))
        return pd.DataFrame({"shown": shown, "released": released(frame, shown, zone)})
    return labels.filter(["shown", "released", "counted"])


def _already_shown(frame: pd.DataFrame, draft: Assignment, before: Assignment | None, zone: str) -> pd.DataFrame:
    """These sessions' last `cluster` and `counted_labels`. None is shown if the last figures must go in any case."""
    if (
        before is None
        or LABELS_FILE not in before.files
        or taken_back(before.source(kinds.LEDGER), draft.source(kinds.LEDGER))
    ):
        return pd.DataFrame({"shown": False, "released": False}, frame.index)
    labels = counted_labels(before, zone).join(stored_clusters(before))
    place = by_id(labels.pop("session_id"), np.arange(len(labels)), len(labels))(frame["session_id"])
    return pd.DataFrame({name: np.pad(values, (0, 1))[place] for name, values in labels.items()}, copy=False)
