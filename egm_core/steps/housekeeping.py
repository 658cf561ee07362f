"""Looking after a workspace: its time zone, its size and its copies."""

from collections.abc import Collection
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from egm_core.errors import UserError
from egm_core.logs.values.zones import zone_named
from egm_core.progress import Progress, silent
from egm_core.results.ledger import imports_of
from egm_core.store import kinds, upkeep
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def set_time_zone(workspace: Workspace, name: str) -> None:
    """Set the zone, such as `America/Halifax`, of times without an offset and of the days and hours shown."""
    zone = zone_named(name)
    if zone == workspace.time_zone:
        return
    with workspace.exclusive("log"):
        if imports_of(workspace.latest(kinds.LEDGER)):
            raise UserError(
                f"This workspace's logs were read in {workspace.time_zone}, and another zone would shift their "
                "hours. Remove the imports first, or start a new workspace."
            )
        workspace.record("time_zone", "set", {"name": zone})


def list_results(workspace: Workspace) -> list[dict[str, Any]]:
    """Every stored result, newest first, with its size and why it cannot be deleted, if so."""
    results = workspace.results()
    reasons = _protected(results)
    return [
        {
            "id": result.id,
            "kind": result.kind,
            "name": result.params.get("name"),
            "created": result.created.astimezone(ZoneInfo(workspace.time_zone)),
            "author": result.author,
            "rests_on": list(result.inputs),
            "bytes": upkeep.size(result),
            "protected": reasons.get(result.id),
        }
        for result in reversed(results)
    ]


def deletion(workspace: Workspace, numbers: Collection[int]) -> list[AnyResult]:
    """What `delete_results` would delete."""
    return _doomed(workspace.results(), numbers)


def delete_results(workspace: Workspace, numbers: Collection[int]) -> list[AnyResult]:
    """Delete these results and all that rest on them. Refused if published personae or the log need any."""
    deletion(workspace, numbers)  # refuse before anything is locked or written
    return upkeep.delete(workspace, lambda results: _doomed(results, numbers))


def backup(workspace: Workspace, *, destination: str | Path, progress: Progress = silent) -> int:
    """Copy the workspace as it is at one moment into a new folder. Returns the number of results copied."""
    return upkeep.copy(workspace, Path(destination).expanduser().resolve(), lambda share: progress(share, "Copying"))


def _doomed(results: list[AnyResult], numbers: Collection[int]) -> list[AnyResult]:
    for unknown in set(numbers) - {result.id for result in results}:
        raise UserError(f"This workspace has no result {unknown}.")
    doomed, reasons = upkeep.with_dependents(results, numbers), _protected(results)
    for result in doomed:
        if result.id in reasons:
            raise UserError(f"Result {result.id} ({result.kind}) cannot be deleted: {reasons[result.id]}.")
        # The parent's journal names its splits, and its personae would lose clusters.
        if "split" in result.params and result.params["parent"] not in {other.id for other in doomed}:
            raise UserError(f"Result {result.id} splits clustering {result.params['parent']}, and goes only with it.")
    return doomed


def _protected(results: list[AnyResult]) -> dict[int, str]:
    logs = [result.id for result in results if result.kind == kinds.LEDGER]
    reasons = dict.fromkeys(logs[-1:], "it is part of the current log")
    for result in reversed(results):  # a result is younger than its inputs
        if result.kind == kinds.PERSONAE:
            reasons[result.id] = "published personae rest on it"
        if result.id in reasons:
            reasons = dict.fromkeys(result.inputs, reasons[result.id]) | reasons
    return reasons
