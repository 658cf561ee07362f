"""Use a stored model: on new logs, which are not added to the workspace, or on one stored session."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from egm_core.early.deciding import DecisionRule
from egm_core.early.summary import Class
from egm_core.progress import Progress, silent, within
from egm_core.results.classifiers import Classifiers, load_scorer
from egm_core.results.ledger import ROW_COUNTS
from egm_core.results.persona_draft import load_draft, runs
from egm_core.results.personae import published_personae
from egm_core.sessions.settings import SETTINGS
from egm_core.steps.accounts import rejects
from egm_core.steps.sessions import load_sessions, map_session_rows, session_rows, sessionize
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.early.scorer import Recogniser

DESCRIBING = ["machine_id", "player_id", "start", "end", "transactions", "weak_reason"]
SHOWN_REJECTS = 5


@dataclass(frozen=True)
class Classified:
    sessions: pd.DataFrame
    summary: dict[str, Any]  # as `--json` prints it

    def __repr__(self) -> str:
        mark = ". Simulated" if self.summary["simulated"] else ""
        return f"<classified: {self.summary['decided']:,} of {self.summary['sessions']:,} sessions decided{mark}>"


def classify(
    workspace: Workspace,
    files: str | Path | Sequence[str | Path],
    *,
    classifiers: Classifiers | int | None = None,
    model: str | None = None,
    confidence: float | None = None,
    steady: int | None = None,
    mapping: dict[str, Any] | None = None,
    answers: dict[str, str] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Classified:
    """Every session of these logs with the persona that live scoring would have announced, and when.

    The sessions are cut by the rule that the model was trained under. Weak ones are scored too, since nobody
    knows at play time which they will be. `classifiers` is a training run (default: the latest), `model` one
    that it stored (default: the recommended one), and `mapping` and `answers` are as for `steps.ingest.ingest`.
    """
    # These load Numba, which the pages that only show a run can do without.
    from egm_core.steps.imports import add_imports
    from egm_core.steps.ingest import open_logs

    result = workspace.get(kinds.CLASSIFIERS, classifiers)
    scorer = load_scorer(result, model, confidence, steady)
    names = pd.Series([persona["name"] for persona in personae_of(workspace, result)[0]])
    answers = {**(mapping or {}).get("answers", {}), **(answers or {})}
    mapping = {**(mapping or {}), "answers": answers}
    readers = open_logs(workspace, [files] if isinstance(files, str | Path) else files, mapping)
    with workspace.scratch() as folder:
        apart = Workspace(folder / "workspace")
        counts = add_imports(apart, readers, answers=answers, scheduler=scheduler, progress=within(progress, 0, 0.5))
        scorer.require(apart.results(kinds.LEDGER)[-1].summary["traits"])
        first_rejects = next(iter(rejects(apart)), pd.DataFrame()).head(SHOWN_REJECTS)
        settings: dict[str, Any] = {setting.name: scorer.layout.rules.get(setting.name) for setting in SETTINGS}
        cut = sessionize(apart, scheduler=scheduler, progress=within(progress, 0.5, 0.6), **settings)
        sessions = load_sessions(cut, DESCRIBING, weak=True)
        pieces = []
        for piece in map_session_rows(
            apart,
            cut,
            scorer.decisions,
            session_ids=sessions["session_id"],
            first=scorer.checks[-1],
            cents=True,
            scheduler=scheduler,
        ):
            pieces.append(piece)
            progress(0.6 + 0.4 * sum(map(len, pieces)) / max(len(sessions), 1), "Scoring sessions")

    found = pd.concat(pieces).round(4).astype({"decided_after": "Int64", "first_decided_after": "Int64"})
    for column in ("persona", "first_persona", "likeliest_persona"):
        found[column] = found[column].map(names)
    found.insert(0, "status", found["persona"].notna().map({True: "decided", False: "not yet"}))
    simulated = result.simulated or cut.simulated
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


@dataclass(frozen=True)
class Replay:
    rows: pd.DataFrame  # up to the model's last check
    probabilities: pd.DataFrame  # by count of transactions, with a column for each persona's number
    checks: list[int]  # those that the session reaches

    def answers(self, rule: DecisionRule) -> pd.Series:
        """The persona's number that stands after each check, or NOT_YET."""
        paths = self.probabilities.loc[self.checks].to_numpy()[None]
        return pd.Series(rule.answers(paths, np.ones(paths.shape[:2], bool))[0], np.array(self.checks, int))


def replay(workspace: Workspace, result: Classifiers, scorer: "Recogniser", session_id: int) -> Replay:
    """Any session of those that the run `result` was made from, weak ones included."""
    rows = session_rows(workspace, result.source(kinds.SESSIONS), [session_id], first=scorer.checks[-1], cents=True)
    found = pd.DataFrame(scorer.probabilities(rows, scorer.counts)[0], scorer.counts).dropna()
    return Replay(rows, found, [check for check in scorer.checks if check <= len(rows)])


def personae_of(workspace: Workspace, result: Classifiers) -> tuple[list[Class], bool]:
    """The run's classes in order, under the names they bear now, and whether they are still the current personae."""
    stored = result.summary["personae"]
    run = _run_of(workspace, result)
    published = workspace.latest(kinds.PERSONAE)
    official = _run_of(workspace, published) if published else runs(workspace)[-1]
    personae = (
        published_personae(published) if published and run == official else load_draft(workspace, run.id).personae
    )
    now = {frozenset(persona.clusters): persona for persona in personae}
    heirs = [now.get(frozenset(persona["clusters"])) for persona in stored]
    renamed = [
        Class(name=heir.name, colour=heir.colour, clusters=persona["clusters"]) if heir else persona
        for persona, heir in zip(stored, heirs, strict=True)
    ]
    distinct = len({persona["name"] for persona in renamed}) == len(stored)
    return renamed if distinct else stored, run == official and all(heirs)


def _run_of(workspace: Workspace, result: AnyResult) -> AnyResult:
    return next(earlier for earlier in result.ancestors() if earlier in runs(workspace))
