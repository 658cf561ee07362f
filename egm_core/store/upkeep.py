"""Deleting results and copying a workspace, both safe while others use it."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from egm_core.errors import UserError
from egm_core.store import catalogue, staging
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def size(result: AnyResult) -> int:
    return sum(file.stat().st_size for file in result.files.path.rglob("*") if file.is_file())


def with_dependents(results: Collection[AnyResult], numbers: Collection[int]) -> list[AnyResult]:
    """These results and all that rest on them, oldest first."""
    found = set(numbers)
    for result in results:  # a result is younger than its inputs
        if found.intersection(result.inputs):
            found.add(result.id)
    return [result for result in results if result.id in found]


def delete(workspace: Workspace, choose: Callable[[list[AnyResult]], list[AnyResult]]) -> list[AnyResult]:
    """Delete what `choose` picks from all results. It runs under the lock, so nothing can come to rest on them."""
    with workspace.exclusive("upkeep"):
        with catalogue.writing(workspace.path) as connection:
            results = list(catalogue.contents(workspace.path, connection).results.values())
            doomed = choose(results)
            connection.execute("DELETE FROM results WHERE id IN (SELECT unnest(?))", [[r.id for r in doomed]])
            # This also finds folders that a kill left between their move and their commit.
            kept = {result.files.path for result in results if result not in doomed}
            unlisted = [folder for folder in workspace.path.glob(f"{catalogue.RESULTS}/*") if folder not in kept]
        for folder in unlisted:
            shutil.rmtree(folder, ignore_errors=True)
    return doomed


def copy(workspace: Workspace, destination: Path, copied: Callable[[float], None]) -> int:
    """Copy the catalogue as of one moment, and the results that it names. Returns their number."""
    if not (workspace.path / catalogue.DATABASE).exists():
        raise UserError(f"There is no workspace at {workspace.path}, so there is nothing to back up.")
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise UserError(f"{destination} already holds something. Name a new or empty folder.")
    if destination.is_relative_to(workspace.path):
        raise UserError("A backup inside the workspace would be lost with it. Name a folder elsewhere.")
    # Made beside the destination and renamed, so that a copy cut short is never taken for a backup.
    destination.parent.mkdir(parents=True, exist_ok=True)
    with (
        workspace.exclusive("upkeep"),
        TemporaryDirectory(".partial", f"{destination.name}.", destination.parent) as aside,
    ):
        partial = Path(aside) / "workspace"
        partial.mkdir()
        with catalogue.locked(workspace.path):
            for file in workspace.path.glob(f"{catalogue.DATABASE}*"):  # with any write-ahead log
                shutil.copy(file, partial)
        results = Workspace(partial).results()
        for done, result in enumerate(results, 1):
            shutil.copytree(workspace.path / result.files.path.relative_to(partial), result.files.path)
            copied(done / len(results))
        staging.flush(partial)
        if destination.exists():
            destination.rmdir()
        partial.rename(destination)
    return len(results)
