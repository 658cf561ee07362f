"""Write an assignment: each session's persona, the figures for partners, and the check for drift."""

import shutil

import numpy as np
import pandas as pd

from egm_core.currency import shown_as
from egm_core.personae import privacy
from egm_core.personae.drift import drift
from egm_core.personae.model import FAR
from egm_core.personae.overview import COLUMNS, overview
from egm_core.personae.sentences import PHRASES
from egm_core.progress import Progress
from egm_core.results.freshness import taken_back
from egm_core.results.official import Assignment
from egm_core.results.personae import LABELS_FILE, assign, published_personae
from egm_core.results.sessions import read_sessions, same_sessions
from egm_core.sessions.features import FEATURES
from egm_core.store import kinds


def write_assignment(draft: Assignment, before: Assignment | None, zone: str, progress: Progress) -> None:
    """Fill the draft, which rests on a version and its sessions. `before` is that version's last assignment."""
    published, sessions = draft.source(kinds.PERSONAE), draft.source(kinds.SESSIONS)
    personae, watched = published_personae(published), list({*published.summary["features"], *PHRASES} & set(FEATURES))
    progress(0, "Assigning sessions to the published personae")
    clusters = assign(published, sessions)["cluster"].to_numpy()
    frame = read_sessions(sessions, [*COLUMNS, *watched]).to_pandas().assign(cluster=clusters)
    progress(0.5, "Summing up for partners")
    shown = _already_shown(frame, draft, before)
    # The figures wait for a few sessions to become many, or comparing two nights would show those few.
    if before is not None and shown.any() and not _safe(frame[~shown]):
        shutil.copytree(before.folder, draft.folder, dirs_exist_ok=True)
    else:
        shown[:] = True
        with shown_as("$"):
            overview(frame, clusters, personae, zone).write(draft.folder)
    pd.DataFrame({"cluster": clusters, "shown": shown}).to_parquet(draft.folder / LABELS_FILE, index=False)
    draft.summary = {
        "sessions": len(frame),
        "unfamiliar": int(np.sum(clusters == FAR)),
        "waiting": int(np.sum(~shown)),
        "new_sessions": 0,
        "drift": False,
    }
    if not same_sessions(sessions, clustered := published.source(kinds.SESSIONS)):
        then = read_sessions(clustered, watched).to_pandas().assign(cluster=assign(published, clustered)["cluster"])
        draft.summary.update(drift(frame, then, personae, published.summary["usual_unfamiliar"], zone))


def _safe(sessions: pd.DataFrame) -> bool:
    person = pd.Series(privacy.people(sessions["player_id"]), sessions.index)
    dominated = any(privacy.dominated(sessions[name], person) for name in ("duration", "wagered"))
    return privacy.is_safe(person.to_numpy()) and not dominated


def _already_shown(frame: pd.DataFrame, draft: Assignment, before: Assignment | None) -> np.ndarray:
    """Which sessions the last figures count. None do if those figures must go in any case."""
    if (
        before is None
        or LABELS_FILE not in before.files
        or taken_back(before.source(kinds.LEDGER), draft.source(kinds.LEDGER))
    ):
        return np.zeros(len(frame), bool)
    ids = read_sessions(before.source(kinds.SESSIONS), [])["session_id"].to_numpy()
    return np.isin(frame["session_id"], ids[pd.read_parquet(before.files[LABELS_FILE])["shown"]])
