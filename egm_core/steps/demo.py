"""A workspace of simulated play with every stage done, kept beside the user's own."""

from egm_core.progress import Progress, silent
from egm_core.store.workspace import Workspace


def demo_of(workspace: Workspace) -> Workspace:
    return Workspace(workspace.path.with_name(f"{workspace.path.name}-demo"), workspace.user)


def is_built(demo: Workspace) -> bool:
    return bool(demo.journal("demo"))


def build_demo(demo: Workspace, *, progress: Progress = silent) -> None:
    """Fill the demo workspace, unless that is done."""
