"""Looking after a workspace: its time zone, its size and its copies."""

from zoneinfo import available_timezones

from egm_core.errors import UserError
from egm_core.steps.log import imports_of
from egm_core.store.workspace import Workspace


def set_time_zone(workspace: Workspace, name: str) -> None:
    """Set the zone, such as `America/Halifax`, of times without an offset and of the days and hours shown."""
    zone = {known.lower(): known for known in available_timezones()}.get(name.strip().lower())
    if zone is None:
        raise UserError(f"There is no time zone {name}. Give a name such as America/Halifax or UTC.")
    if zone == workspace.time_zone:
        return
    with workspace.exclusive("log"):
        if imports_of(workspace, workspace.latest("log")):
            raise UserError(
                f"This workspace's logs were read in {workspace.time_zone}, and another zone would shift their "
                "hours. Remove the imports first, or start a new workspace."
            )
        workspace.record("time_zone", "set", {"name": zone})
