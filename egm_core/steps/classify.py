"""Score new logs with a stored model, without adding them to the workspace."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.progress import Progress, silent, within
from egm_core.sessions.settings import SETTINGS
from egm_core.steps.accounts import ROW_COUNTS, rejects
from egm_core.steps.classifiers import current_classifiers, load_scorer, personae_of
from egm_core.steps.imports import add_imports
from egm_core.steps.ingest import open_logs
from egm_core.steps.sessions import load_sessions, map_session_rows, sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

DESCRIBING = ["machine_id", "player_id", "start", "end", "transactions", "weak_reason"]
SHOWN_REJECTS = 5


@dataclass(frozen=True)
class Classified:
    sessions: pd.DataFrame
    summary: dict[str, Any]


def classify(
    workspace: Workspace,
    files: Sequence[str | Path],
    *,
    classifiers: int | None = None,
    model: str | None = None,
    confidence: float | None = None,
    steady: int | None = None,
    mapping: dict[str, Any] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Classified:
    """Every session of these logs with the persona that live scoring would have announced, and when.

    The sessions are cut by the rule that the model was trained under. Weak ones are scored too, since nobody
    knows at play time which they will be. `classifiers` is a training run (default: the latest), `model` one
    that it stored (default: the recommended one), and `mapping` is as for `steps.ingest.ingest`.
    """
    result = current_classifiers(workspace, classifiers)
    scorer = load_scorer(result, model, confidence, steady)
    names = pd.Series([persona["name"] for persona in personae_of(workspace, result)[0]])
    readers = open_logs(workspace, files, mapping)
    with workspace.scratch() as folder:
        apart = Workspace(folder / "workspace")
        counts = add_imports(apart, readers, scheduler=scheduler, progress=within(progress, 0, 0.5))
        scorer.require(apart.results(kinds.LEDGER)[-1].summary["traits"])
        first_rejects = next(iter(rejects(apart)), pd.DataFrame()).head(SHOWN_REJECTS)
        settings = {setting.name: scorer.layout.rules.get(setting.name) for setting in SETTINGS}
        cut = sessionize(apart, scheduler=scheduler, progress=within(progress, 0.5, 0.6), **settings)
        sessions = load_sessions(cut, DESCRIBING, weak=True)
        pieces = []
        for piece in map_session_rows(
            apart,
            cut,
            scorer.decisions,
            session_ids=sessions["session_id"],
            first=scorer.checks[-1],
            scheduler=scheduler,
        ):
            pieces.append(piece)
            progress(0.6 + 0.4 * sum(map(len, pieces)) / max(len(sessions), 1), "Scoring sessions")

    found = pd.concat(pieces).round(4).astype({"decided_after": "Int64", "first_decided_after": "Int64"})
    for column in ("persona", "first_persona", "likeliest_persona"):
        found[column] = found[column].map(names)
    found.insert(0, "status", found["persona"].notna().map({True: "decided", False: "not yet"}))
    simulated = result.summary["simulated"] or cut.summary["simulated"]
    summary = {
        **{name: counts[name] for name in ROW_COUNTS},
        "first_rejects": first_rejects.to_dict("records"),
        "sessions": len(sessions),
        "orphans": cut.summary["orphans"],
        "decided": int(found["persona"].count()),
        "personae": found["persona"].value_counts().to_dict(),
        "model": scorer.model,
        **asdict(scorer.rule),
        "simulated": simulated,
    }
    return Classified(sessions.join(found, on="session_id").assign(simulated=simulated), summary)
