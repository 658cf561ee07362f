"""Read a trained set of classifiers back: its figures, its personae and its stored models."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from egm_core.early.deciding import DecisionRule
from egm_core.early.models import CONFIDENCE, STEADY
from egm_core.errors import UserError
from egm_core.steps.personae import current_personae
from egm_core.steps.personae_draft import load_draft, runs
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.early.scorer import Recogniser

DETAILS, TEST_SESSIONS = "details.json", "test.parquet"


def current_classifiers(workspace: Workspace, number: int | None = None) -> AnyResult:
    """The training run of that number, or the latest."""
    return workspace.get(kinds.CLASSIFIERS, number)


def load_details(result: AnyResult) -> dict[str, Any]:
    """By model: `confusion` matrices, `reliance`, `losses` and the curves for `deciding` when to answer."""
    return json.loads((result.folder / DETAILS).read_text())


def personae_of(workspace: Workspace, result: AnyResult) -> tuple[list[dict[str, Any]], bool]:
    """The run's classes in order, under the names they bear now, and whether they are still the current personae."""
    stored = result.summary["personae"]
    run = next(earlier for earlier in result.ancestors() if earlier in runs(workspace))
    latest = run == runs(workspace)[-1]
    personae = current_personae(workspace) if latest else load_draft(workspace, run.id).personae
    now = {frozenset(persona.clusters): {"name": persona.name, "colour": persona.colour} for persona in personae}
    renamed = [persona | now.get(frozenset(persona["clusters"]), {}) for persona in stored]
    unchanged = all(frozenset(persona["clusters"]) in now for persona in stored)
    distinct = len({persona["name"] for persona in renamed}) == len(stored)
    return renamed if distinct else stored, latest and unchanged


def load_scorer(
    result: AnyResult, model: str | None = None, confidence: float | None = None, steady: int | None = None
) -> "Recogniser":
    """A stored model (default: the recommended one), with its rule for deciding changed as asked."""
    from egm_core.early.scorer import Recogniser  # loads Numba

    summary = result.summary
    if summary["reason"]:
        raise UserError(f"Training gave no model. {summary['reason']}")
    model = model or summary["recommended"]
    if model not in summary["stored"]:
        raise UserError(
            f"This run stores {' and '.join(summary['stored'])}, not {model}. To use it, run: egm train --model {model}"
        )
    scorer = Recogniser.load(result.folder, model, summary["recipe"])
    rule = DecisionRule(
        CONFIDENCE.check(confidence) or scorer.rule.confidence, STEADY.check(steady) or scorer.rule.steady
    )
    return replace(scorer, rule=rule)
