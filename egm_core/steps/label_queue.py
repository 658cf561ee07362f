"""The sessions most worth labelling."""

from functools import lru_cache

import pandas as pd

from egm_core.errors import UserError
from egm_core.labelling.book import checked_labeller
from egm_core.labelling.queue import Pick, Pool
from egm_core.parameters import Parameter
from egm_core.results.labels import label_table, lesson_of, load_book
from egm_core.results.persona_draft import PersonaDraft, Run, load_draft, runs
from egm_core.results.sessions import Sessions, read_sessions
from egm_core.steps.clustering import load_labels
from egm_core.steps.labels import record
from egm_core.steps.learning import learnable_features
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

COUNT = Parameter("count", "Sessions", int, 20, "How many sessions to list.", 1, 10_000)


def next_to_label(workspace: Workspace, count: int | None = None, labeller: str | None = None) -> list[Pick]:
    """The sessions most worth labelling, each with its `session_id` and `reason`.

    Without a `labeller`, nobody has labelled any of them. With one, some are in common with other labellers.
    The workspace remembers which were drawn at random, so that their labels measure accuracy when they come.
    """
    count, labeller = COUNT.check(count), labeller if labeller is None else checked_labeller(labeller)
    picks = pool_of(workspace).picks(label_table(workspace), labeller, count)
    if drawn := {session for pick in picks for session in pick.drawn} - load_book(workspace).drawn:
        record(workspace, {"drawn": sorted(drawn)})
    return picks


def covered_draft(workspace: Workspace) -> PersonaDraft | None:
    """The clusters that the queue covers: those of the latest run that was not itself learned from labels."""
    run = next((run for run in reversed(runs(workspace)) if lesson_of(run) is None), None)
    return run and load_draft(workspace, run)


def pool_of(workspace: Workspace) -> Pool:
    sessions, draft = workspace.get(kinds.SESSIONS), covered_draft(workspace)
    if not sessions.summary["kept"]:
        raise UserError("There are no kept sessions to label.", "Loosen the weak-session rules.", page="sessions")
    return _pool(sessions, draft.clustering if draft else None)


@lru_cache(maxsize=1)
def _pool(sessions: Sessions, clustering: Run | None) -> Pool:
    names = learnable_features(sessions)
    ids = pd.Index(read_sessions(sessions, [])["session_id"].to_numpy())
    # Some columns at a time and in single precision, since the dashboard holds this for a million sessions.
    parts = (read_sessions(sessions, names[at : at + 10]).drop_columns("session_id") for at in range(0, len(names), 10))
    features = pd.concat((part.to_pandas().astype("float32") for part in parts), axis=1).set_axis(ids)
    clusters = load_labels(clustering).set_index("session_id")["cluster"] if clustering else pd.Series(dtype=int)
    return Pool.of(features, clusters)
