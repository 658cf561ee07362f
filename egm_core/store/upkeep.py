"""Deleting results, and checking and copying a workspace, all safe while others use it."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from egm_core import windows
from egm_core.checksums import DamageError, checksum, flush
from egm_core.errors import UserError
from egm_core.progress import Progress
from egm_core.store import catalogue, staging
from egm_core.store.database import DATABASE
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Damage:
    file: Path
    fault: str  # the end of a sentence about the file
    result: int | None  # None for the catalogue


@dataclass(frozen=True)
class Check:
    files: int  # how many were read
    damage: list[Damage]
    unlisted: list[Path]  # folders that the catalogue does not know: no damage, and never removed

    @property
    def ok(self) -> bool:
        return not self.damage


def size(result: AnyResult) -> int:
    total = 0
    for name in result.files.checksums or ():
        with suppress(OSError):  # a damaged result is listed too, so that it can be deleted
            total += (result.files.path / name).stat().st_size
    return total


def with_dependents(results: Collection[AnyResult], numbers: Collection[int]) -> list[AnyResult]:
    """These results and all that rest on them, oldest first."""
    found = set(numbers)
    for result in results:  # a result is younger than its inputs
        if not found.isdisjoint(result.inputs):
            found.add(result.id)
    return [result for result in results if result.id in found]


def delete(workspace: Workspace, choose: Callable[[list[AnyResult]], list[AnyResult]]) -> list[AnyResult]:
    """Delete what `choose` picks from all results, which must include whatever rests on them.

    It runs under the lock, so nothing can come to rest on them meanwhile. It needs no free space.
    """
    if not workspace.results():
        return []
    with workspace.exclusive("upkeep"):
        with catalogue.locked(workspace.path):
            results = list(catalogue.read_locked(workspace.path).results.values())
            doomed = choose(results)
            numbers = {result.id for result in doomed}
            if needing := [result for result in with_dependents(results, numbers) if result.id not in numbers]:
                raise ValueError(f"Result {needing[0].id} rests on one that would be deleted.")
            for result in doomed:
                if numbers.isdisjoint(result.inputs):
                    catalogue.mark_deleted(workspace.path, result)
        for result in doomed:
            shutil.rmtree(result.files.path, ignore_errors=True)
        if doomed:
            with suppress(UserError, OSError), catalogue.writing(workspace.path):
                pass  # only tidies up, which a later commit does if the disk is still full
    return doomed


def check(workspace: Workspace, progress: Progress) -> Check:
    """Read the catalogue and every file that it lists."""
    _require(workspace, "check")
    with workspace.exclusive("upkeep"):  # or a result deleted meanwhile would seem to be missing
        unlisted = catalogue.unlisted(workspace.path)
        files, damage = _files(workspace.results()), []
        for done, (result, name) in enumerate(files):
            if done % (len(files) // 100 + 1) == 0:
                progress(done / len(files), "Checking")
            try:
                result.files.verify(name)
            except DamageError as error:
                damage.append(Damage(error.file, error.fault, result.id))
    return Check(len(files) + 1, damage, unlisted)


def copy(workspace: Workspace, destination: Path, progress: Progress) -> int:
    """Copy the catalogue as of one moment and the results that it names, reading all back. Returns their number."""
    _require(workspace, "back up")
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise UserError(f"{destination} already holds something.", "Name a new or empty folder.")
    if destination.is_relative_to(workspace.path):
        raise UserError("A backup inside the workspace would be lost with it.", "Name a folder elsewhere.")
    with workspace.exclusive("upkeep"), staging.staged_beside(destination) as partial:
        # Under another name until the end, so that a copy cut short does not open as a workspace.
        results = catalogue.save_copy(workspace.path, partial / "catalogue").results.values()
        for result in results:
            (partial / result.files.path.relative_to(workspace.path)).mkdir(parents=True)
        files = _files(results)
        for done, (result, name) in enumerate(files):
            progress(done / len(files), "Copying")
            _copy_file(result, name, partial / result.files.path.relative_to(workspace.path) / name)
        windows.move(partial / "catalogue", partial / DATABASE)
        for folder in (*partial.glob("**/"), partial):
            flush(folder)
        if destination.exists():
            destination.rmdir()
        windows.move(partial, destination)
        flush(destination.parent)
    return len(results)


def _require(workspace: Workspace, purpose: str) -> None:
    if not workspace.results() and not (workspace.path / DATABASE).exists():
        raise UserError(f"There is no workspace at {workspace.path}, so there is nothing to {purpose}.")


def _files(results: Collection[AnyResult]) -> list[tuple[AnyResult, str]]:
    return [(result, name) for result in results for name in result.files.checksums or ()]


def _copy_file(result: AnyResult, name: str, target: Path) -> None:
    try:
        source = result.files.verify(name)
    except DamageError as error:
        error.cause += " No backup was made."
        raise
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    flush(target, forget=True)
    if checksum(target) != (result.files.checksums or {})[name]:
        raise UserError(
            f"The copy of {source} did not read back as it was written, so no backup was made.", "Try another disk."
        )
