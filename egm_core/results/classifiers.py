"""Read a training run back: its findings, its test sessions and its stored models."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow.parquet as pq

from egm_core.early.deciding import DecisionRule
from egm_core.early.models import CONFIDENCE, STEADY, model_of
from egm_core.early.summary import Details, Params, Summary
from egm_core.errors import UserError
from egm_core.store.records import Result

if TYPE_CHECKING:
    from egm_core.early.scorer import Recogniser

Classifiers = Result[Params, Summary]
DETAILS, TEST_SESSIONS = "details.json", "test.parquet"


def load_details(result: Classifiers) -> Details:
    return json.loads(result.files[DETAILS].read_text(encoding="utf-8"))


def unseen_sessions(result: Classifiers) -> pd.DataFrame:
    """The run's test sessions: `session_id`, `transactions`, and the `label` of the whole session."""
    with pq.ParquetFile(result.files[TEST_SESSIONS]) as file:
        return file.read().to_pandas()


def load_scorer(
    result: Classifiers, model: str | None = None, confidence: float | None = None, steady: int | None = None
) -> "Recogniser":
    """A stored model (default: the recommended one), with its rule for deciding changed as asked."""
    from egm_core.early.scorer import Recogniser  # loads Numba

    summary = result.summary
    if summary["recommended"] is None:
        raise UserError(f"Training gave no model. {summary['reason']}")
    model = model or summary["recommended"]
    if model not in summary["stored"]:
        cause = f"This run stores {' and '.join(summary['stored'])}, not {model}."
        remedy = f"Train {model_of(model).label} alone to use it."
        raise UserError(cause, remedy, command=f"egm train --model {model}", page="classifiers")
    scorer = Recogniser.load(result.files, model, summary["recipe"])
    rule = DecisionRule(
        CONFIDENCE.check(confidence) or scorer.rule.confidence, STEADY.check(steady) or scorer.rule.steady
    )
    return replace(scorer, rule=rule)
