"""The nightly job: new files in, and everything official brought up to date."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core import parallel
from egm_core.errors import Question, UserError
from egm_core.periods.days import spelled
from egm_core.progress import Progress, silent, within
from egm_core.results.ledger import current_ledger
from egm_core.results.official import Assignment, official_sessions
from egm_core.steps.alerts import find_alerts, saved_rules
from egm_core.steps.arrivals import Memory
from egm_core.steps.days import accept_days, calendar_of
from egm_core.steps.destinations import FOLDERS, usual_folders
from egm_core.steps.intake import Intake, Night
from egm_core.steps.partners import assign_sessions
from egm_core.steps.risk_nightly import refresh_markers, refresh_scores, superseded
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds, upkeep
from egm_core.store.workspace import Workspace
from egm_core.wording import count


def update(
    workspace: Workspace,
    files: Sequence[str | Path] | str | Path,
    *,
    mapping: dict[str, Any] | None = None,
    answers: dict[str, str] | None = None,
    closed: Iterable[str] = (),
    lost: Iterable[str] = (),
    expected: Iterable[str] = (),
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Night:
    """Import what is new among these files and folders, and bring sessions, personae, markers and scores up to it.

    A file that needs an answer is left for the next time, and holds back no other: look at the `Night`'s `ok`.
    `mapping` and `answers` are as for `ingest`; `closed`, `lost` and `expected` as for `accept_days`.
    """
    night, paths = Night(), [files] if isinstance(files, str | Path) else list(files)
    days = {"closed": closed, "lost": lost, "expected": expected}
    days = {reason: [texts] if isinstance(texts, str) else list(texts) for reason, texts in days.items()}
    for text in (text for texts in days.values() for text in texts):
        spelled(text)
    with workspace.exclusive("update"), parallel.on(scheduler):
        progress(0, "Looking for new files")
        Intake(night, Memory(workspace), mapping, answers or {}, scheduler, within(progress, 0, 0.6)).take(paths)
        ledger = workspace.latest(kinds.LEDGER)
        if ledger is not None and ledger.summary["transactions"]:
            folders = [str(folder) for path in paths if (folder := Path(path).expanduser().resolve()).is_dir()]
            if not set(folders) <= set(usual_folders(workspace)):
                workspace.record(FOLDERS, "add", {"folders": folders})
            _follow(night, workspace, scheduler, within(progress, 0.6, 1))
            with night.carrying_on("days"):
                accept_days(workspace, **days)
            found = calendar_of(workspace, pd.Timestamp.now("UTC"))
            night.missing = found.gaps() if found else []
        elif night.ok:
            raise UserError(f"There is no log to import in {', '.join(map(str, paths)) or 'what was given'}.")
    return night


def update_or_ask(workspace: Workspace, *, progress: Progress = silent, **arguments: Any) -> None:
    """`update` for a page, which is given its `lines` and can answer one question at a time."""
    night = update(workspace, progress=progress, **arguments)
    progress(1, "Updated", lines=night.lines())
    errors = [error for _, error in night.problems]
    if errors:
        asking = (error for error in errors if isinstance(error, Question) and error.choices)
        raise next(asking, UserError(" ".join(error.text for error in errors[:5]), "All else is up to date."))


def _assigned(assignment: Assignment) -> str:
    found, version = assignment.summary, assignment.source(kinds.PERSONAE).summary["version"]
    return (
        f"The personae of version {version} cover {found['sessions'] - found['unfamiliar']:,} of the "
        f"{count(found['sessions'], 'kept session')}. Unfamiliar: {found['unfamiliar']:,}."
    )


def _follow(night: Night, workspace: Workspace, scheduler: str | None, progress: Progress) -> None:
    night.simulated = current_ledger(workspace).simulated
    with night.carrying_on("sessions"):
        sessionize(workspace, scheduler=scheduler, progress=within(progress, 0, 0.5))
        if workspace.latest(kinds.PERSONAE):
            assignment = assign_sessions(workspace)
            night.assigned, night.drift = _assigned(assignment), assignment.summary["drift"]
    official = official_sessions(workspace)
    night.sessions = official.summary["sessions"] if official else 0
    with night.carrying_on("alerts"):
        night.alerts = find_alerts(workspace).finding if official and saved_rules(workspace) else None
    with night.carrying_on("markers"):
        night.markers = refresh_markers(workspace, within(progress, 0.5, 0.7))
    with night.carrying_on("scores"):
        night.scores = refresh_scores(workspace, within(progress, 0.7, 1))
    if superseded(workspace.results()):
        upkeep.delete(workspace, superseded)
