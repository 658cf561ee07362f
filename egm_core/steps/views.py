"""Views of the Explore page, saved by name. A view is the choices in the page's address."""

from collections.abc import Mapping, Sequence
from typing import Any

from egm_core.steps.subsets import name_among
from egm_core.store.workspace import Workspace

TOPIC = "views"


def saved_views(workspace: Workspace) -> dict[str, dict[str, list[str]]]:
    return workspace.saved(TOPIC)


def save_view(
    workspace: Workspace,
    name: str,
    choices: Mapping[str, Sequence[str]] | None,
    *,
    seen: Mapping[str, Any] | None = None,
) -> str:
    """None removes the view. Returns its name. `seen` is as for `Workspace.save`."""
    name = name_among(name, saved_views(workspace))
    workspace.save(TOPIC, name, choices, seen=seen)
    return name
