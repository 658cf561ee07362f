"""Add log files to the workspace."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from egm_core.logs.reader import TableLog
from egm_core.logs.schema import LogReader
from egm_core.progress import Progress, silent
from egm_core.steps.imports import add_imports
from egm_core.store.workspace import Workspace


def open_logs(
    workspace: Workspace, files: Sequence[str | Path], mapping: dict[str, Any] | None = None
) -> list[LogReader]:
    return [TableLog(Path(file).resolve(), (mapping or {}).get("columns", {}), workspace.time_zone) for file in files]


def ingest(
    workspace: Workspace,
    files: Sequence[str | Path],
    *,
    mapping: dict[str, Any] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    return add_imports(workspace, open_logs(workspace, files, mapping), scheduler=scheduler, progress=progress)
