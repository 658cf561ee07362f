"""Keep output and logs apart: no output replaces a log or a workspace's own file, and none is taken for a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from egm_core.errors import UserError
from egm_core.logs.files.sources import Source
from egm_core.store import kinds
from egm_core.store.catalogue import RESULTS
from egm_core.store.database import DATABASE
from egm_core.store.workspace import Workspace

SEEN_FILES = "files"  # the journal's topic for the files of the nightly job
FOLDERS = "folders"  # for the folders that it reads
OUTPUTS = "outputs"  # and for the files that were written into those, which are no logs


@contextmanager
def destination(workspace: Workspace, out: str | Path) -> Iterator[Path]:
    """The path that a user has named for some output, if it may be written. Write it inside the block."""
    file = Path(out).expanduser()
    if file.resolve().name.lower() == DATABASE or file.resolve().is_relative_to(workspace.path / RESULTS):
        raise UserError(f"{file} would take the place of a workspace's own data.", "Give the file another name.")
    if file.is_file() and _is_imported(workspace, file):
        raise UserError(f"{file} is a log that was imported, and would be lost.", "Give the output another name.")
    place = file.resolve()
    before = place.is_file() and stamp(place)
    try:
        yield file
    finally:  # a command may write its file and still end as a failure
        watched = place.is_file() and any(map(place.is_relative_to, usual_folders(workspace)))
        if watched and (now := stamp(place)) not in (before, outputs(workspace).get(str(place))):
            workspace.record(OUTPUTS, "write", {"path": str(place), "stamp": now})


def stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def usual_folders(workspace: Workspace) -> list[str]:
    """The folders that have been updated from, the latest first."""
    entries = reversed(workspace.journal(FOLDERS))
    return list(dict.fromkeys(folder for entry in entries for folder in entry.payload["folders"]))


def outputs(workspace: Workspace) -> dict[str, list[int] | None]:
    """The `stamp` of each output inside those folders, since a log may later take its path."""
    return {entry.payload["path"]: entry.payload.get("stamp") for entry in workspace.journal(OUTPUTS)}


def _is_imported(workspace: Workspace, file: Path) -> bool:
    """Under any name, or at a path of the nightly job, where it may have grown since."""
    if any(str(file.resolve()) in entry.payload for entry in workspace.journal(SEEN_FILES)):
        return True
    source, imports = Source(file.name, file), workspace.results(kinds.IMPORT)
    if file.suffix.lower() == ".xlsx":  # each sheet has a fingerprint of its own
        return source.sha256() in {one.summary.get("sha256") for one in imports}
    return source.fingerprint() in {one.params["details"]["fingerprint"] for one in imports}
