"""One session as a stored model sees it, a transaction at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from egm_core.steps.classifiers import TEST_SESSIONS
from egm_core.steps.sessions import session_rows
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.early.deciding import DecisionRule
    from egm_core.early.scorer import Recogniser


@dataclass(frozen=True)
class Replay:
    rows: pd.DataFrame  # up to the model's last check
    probabilities: pd.DataFrame  # by count of transactions, with a column for each persona's number
    checks: list[int]  # those that the session reaches

    def answers(self, rule: "DecisionRule") -> pd.Series:
        """The persona's number that stands after each check, or NOT_YET."""
        paths = self.probabilities.loc[self.checks].to_numpy()[None]
        return pd.Series(rule.answers(paths, np.ones(paths.shape[:2], bool))[0], np.array(self.checks, int))


def replay(workspace: Workspace, result: AnyResult, scorer: "Recogniser", session_id: int) -> Replay:
    """Any session of those that the run `result` was made from, weak ones included."""
    rows = session_rows(workspace, result.source(kinds.SESSIONS), [session_id], first=scorer.checks[-1])
    found = pd.DataFrame(scorer.probabilities(rows, scorer.counts)[0], scorer.counts).dropna()
    return Replay(rows, found, [check for check in scorer.checks if check <= len(rows)])


def unseen_sessions(result: AnyResult) -> pd.DataFrame:
    """The run's test sessions: `session_id`, `transactions`, and the `label` of the whole session."""
    with pq.ParquetFile(result.folder / TEST_SESSIONS) as file:
        return file.read().to_pandas()
