"""The labels that people have given, and the lessons that drafts were learned from."""

from typing import cast

import pandas as pd

from egm_core.labelling.book import Deed, LabelBook
from egm_core.labelling.summary import LessonParams, LessonSummary
from egm_core.results.persona_draft import Run
from egm_core.results.sessions import Sessions, read_sessions
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

TOPIC = "labels"
LABELS_FILE = "labels.parquet"
Lesson = Result[LessonParams, LessonSummary]

_sizes: dict[Sessions, pd.DataFrame] = {}


def load_book(workspace: Workspace) -> LabelBook:
    return LabelBook.of((entry.id, cast(Deed, entry.payload)) for entry in workspace.journal(TOPIC))


def session_sizes(sessions: Sessions) -> pd.DataFrame:
    """`transactions` and `weak`, by `session_id`. The last set's are remembered, since every label needs them."""
    if (sizes := _sizes.get(sessions)) is None:
        table = read_sessions(sessions, ["transactions", "weak_reason"], weak=True)
        sizes = table.drop_columns("weak_reason").to_pandas().set_index("session_id")
        sizes["weak"] = table["weak_reason"].is_valid().to_numpy()
        _sizes.clear()
        _sizes[sessions] = sizes
    return sizes


def label_table(workspace: Workspace, sessions: Sessions | int | None = None) -> pd.DataFrame:
    """A row for each session and labeller, and for each settlement, as they stand in these sessions or the latest."""
    return load_book(workspace).table(session_sizes(workspace.get(kinds.SESSIONS, sessions)))


def lesson_of(run: Run) -> Lesson | None:
    """What a run was learned from, or the run that it splits. None for any other."""
    return next((parent for parent in run.chain()[0].parents if parent.kind == kinds.LESSON), None)
