"""Looking after a workspace: its time zone, its size, its soundness and its copies."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import TypedDict
from zoneinfo import ZoneInfo

from egm_core.currency import CURRENCY_CODES
from egm_core.errors import UserError
from egm_core.logs.values.zones import zone_named
from egm_core.origins import origin_mark
from egm_core.progress import Progress, silent
from egm_core.results import currency
from egm_core.results.ledger import imports_of
from egm_core.store import kinds, upkeep
from egm_core.store.records import AnyResult, Result
from egm_core.store.workspace import Workspace

Chosen = AnyResult | int | Collection[AnyResult | int]


class Listed(TypedDict):
    id: int
    kind: str
    name: str | None
    description: str
    simulated: bool
    origin: str  # the words that mark simulated play
    created: datetime
    author: str
    rests_on: list[int]
    bytes: int
    protected: str | None  # why it cannot be deleted


def set_time_zone(workspace: Workspace, name: str) -> None:
    """Set the zone, such as `America/Halifax`, of times without an offset and of the days and hours shown."""
    zone = zone_named(name)
    if zone == workspace.time_zone:
        return
    with workspace.exclusive("log"):
        if imports_of(workspace.latest(kinds.LEDGER)):
            raise UserError(
                f"This workspace's logs were read in {workspace.time_zone}, and another zone would shift their hours.",
                "Remove the imports first, or start a new workspace.",
            )
        workspace.record("time_zone", "set", {"name": zone})


def set_currency(workspace: Workspace, code: str) -> None:
    """Say which currency, such as `EUR`, the amounts are in. That changes how they are shown, and converts nothing."""
    if (code := code.strip().upper()) not in CURRENCY_CODES:
        raise UserError(f"{code} is not a known currency.", f"Choose from {', '.join(sorted(CURRENCY_CODES))}.")
    currency.require_one_currency(workspace, [("The new setting", [code])], without=currency.TOPIC)
    workspace.record(currency.TOPIC, "set", {"code": code})


def list_results(workspace: Workspace) -> list[Listed]:
    """Every stored result, newest first, with its size and why it cannot be deleted, if so."""
    results = workspace.results()
    reasons, zone = _protected(results), ZoneInfo(workspace.time_zone)
    return [
        {
            "id": result.id,
            "kind": result.kind,
            "name": result.params.get("name"),
            "description": result.description,
            "simulated": result.simulated,
            "origin": origin_mark(result.origins),
            "created": result.created.astimezone(zone),
            "author": result.author,
            "rests_on": list(result.inputs),
            "bytes": upkeep.size(result),
            "protected": reasons.get(result.id),
        }
        for result in reversed(results)
    ]


def sizes_by_kind(listed: list[Listed]) -> list[tuple[str, int, int]]:
    """Each kind with its number of results and their bytes, largest first."""
    sizes: dict[str, list[int]] = {}
    for row in listed:
        sizes.setdefault(row["kind"], []).append(row["bytes"])
    return sorted(((kind, len(each), sum(each)) for kind, each in sizes.items()), key=lambda total: -total[2])


def deletion(workspace: Workspace, numbers: Chosen) -> list[AnyResult]:
    """What `delete_results` would delete."""
    return _doomed(workspace.results(), numbers)


def delete_results(workspace: Workspace, numbers: Chosen) -> list[AnyResult]:
    """Delete these results and all that rest on them. Refused if published personae or the log need any."""
    deletion(workspace, numbers)  # refuse before anything is locked or written
    return upkeep.delete(workspace, lambda results: _doomed(results, numbers))


def check(workspace: Workspace, *, progress: Progress = silent) -> upkeep.Check:
    """Verify every stored file. What is returned has `ok`, and all the `damage`. A damaged catalogue raises."""
    return upkeep.check(workspace, progress)


def backup(workspace: Workspace, destination: str | Path, *, progress: Progress = silent) -> int:
    """Copy the workspace as it is at one moment into a new folder, verified. Returns the number of results copied."""
    return upkeep.copy(workspace, Path(destination).expanduser().resolve(), progress)


def _doomed(results: list[AnyResult], chosen: Chosen) -> list[AnyResult]:
    each = chosen if isinstance(chosen, Collection) else [chosen]
    if foreign := {one for one in each if isinstance(one, Result)}.difference(results):
        raise UserError(f"This workspace has no result {foreign.pop()}.")
    numbers = {one.id if isinstance(one, Result) else one for one in each}
    for unknown in numbers - {result.id for result in results}:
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
    reasons = dict.fromkeys(logs[-1:], "it is part of the current logs")
    assignments = [result.id for result in results if result.kind == kinds.ASSIGNMENT]
    reasons |= dict.fromkeys(assignments[-1:], "partners' figures rest on it")
    for result in reversed(results):  # a result is younger than its inputs
        if result.kind == kinds.SESSION_IDS:
            reasons[result.id] = "it keeps session ids from being used twice"
        if result.kind == kinds.CONTACTS:
            reasons[result.id] = "it holds the contacts, which are erased one player at a time"
        if result.kind == kinds.PERSONAE:
            reasons[result.id] = "published personae rest on it"
        if result.id in reasons:
            reasons = dict.fromkeys(result.inputs, reasons[result.id]) | reasons
    return reasons
