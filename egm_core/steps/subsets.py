"""Saved filters, and the sessions that pass a condition."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from egm_core.errors import UserError
from egm_core.personae.persona import NAME_LENGTH, checked_text, name_key
from egm_core.results.sessions import Sessions
from egm_core.sql.cube import passing
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "filters"


def saved_filters(workspace: Workspace) -> dict[str, str]:
    """Each saved filter's SQL condition, by its name."""
    return workspace.saved(TOPIC)


def save_filter(workspace: Workspace, name: str, condition: str, *, seen: Mapping[str, Any] | None = None) -> int:
    """Keep a SQL condition on sessions under a name, which then serves as a `where`. Returns how many pass now.

    `seen` is as for `Workspace.save`.
    """
    count = len(_passing(workspace, workspace.get(kinds.SESSIONS), condition))
    workspace.save(TOPIC, name_among(name, saved_filters(workspace)), condition, seen=seen)
    return count


def remove_filter(workspace: Workspace, name: str) -> None:
    saved = saved_filters(workspace)
    if (name := name_among(name, saved)) not in saved:
        raise UserError(f"There is no saved filter “{name}”.", f"The filters are: {', '.join(saved) or 'none yet'}.")
    workspace.save(TOPIC, name, None)


def name_among(name: str, saved: Iterable[str]) -> str:
    """A name for something to save, spelled as it is if that has been saved before."""
    name = " ".join(checked_text(name, "A name", NAME_LENGTH).split())
    if not name:
        raise UserError("Give it a name.")
    return next((other for other in saved if name_key(other) == name_key(name)), name)


def condition_of(workspace: Workspace, where: str) -> str:
    """`where` is a saved filter's name, or else a condition."""
    return next((text for name, text in saved_filters(workspace).items() if name_key(name) == name_key(where)), where)


def subset(workspace: Workspace, sessions: Sessions, where: str) -> tuple[str, np.ndarray]:
    """The condition that `where` stands for, and the ids of the kept sessions that pass it."""
    condition = condition_of(workspace, where)
    ids = _passing(workspace, sessions, condition)
    if not len(ids):
        raise UserError(f"No kept session passes the condition {condition}.", "Check its values, whose case counts.")
    return condition, ids


def _passing(workspace: Workspace, sessions: Sessions, condition: str) -> np.ndarray:
    found = passing(workspace, sessions, condition)
    return found["session_id"].filter(found["kept"]).to_numpy()
