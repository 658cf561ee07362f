"""Uploaded files on the workspace's disk, where a worker can read them."""

import hashlib
import re
import shutil
import time
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from egm_core import windows
from egm_core.store.workspace import Workspace

KEPT_SECONDS = 24 * 3600


def keep(workspace: Workspace, uploaded: UploadedFile) -> Path:
    """The upload as a file of its own name. Every rerun gets the same path, and writes nothing."""
    folder = workspace.path / "uploads" / hashlib.sha256(uploaded.file_id.encode()).hexdigest()[:16]
    path = folder / (re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", uploaded.name)[-120:].strip(". ") or "upload")
    if not path.exists():
        _clear_old(folder.parent)
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / ".partial"
        try:
            partial.write_bytes(uploaded.getvalue())
            windows.move(partial, path)
        finally:
            windows.remove(partial)
    return path


def discard(paths: list[Path]) -> None:
    """Remove uploads that a step has finished with."""
    for path in paths:
        shutil.rmtree(path.parent, ignore_errors=True)


def _clear_old(uploads: Path) -> None:
    # A step copies what it needs into its result, and no job runs for a day.
    for folder in uploads.glob("*/"):
        if time.time() - folder.stat().st_mtime > KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
