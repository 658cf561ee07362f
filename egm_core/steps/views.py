"""Views of the Explore page, saved by name. A view is the choices in the page's address."""

from collections.abc import Mapping, Sequence

from egm_core.steps.subsets import name_among
from egm_core.store.workspace import Workspace

TOPIC = "views"


def saved_views(workspace: Workspace) -> dict[str, dict[str, list[str]]]:
    return workspace.saved(TOPIC)


def save_view(workspace: Workspace, name: str, choices: Mapping[str, Sequence[str]] | None) -> str:
    """None removes the view. Returns its name."""
    name = name_among(name, saved_views(workspace))
    workspace.save(TOPIC, name, choices)
    return name
