"""Score session boundaries against what is known of who was playing."""

from typing import Any

import numpy as np

from egm_core.ledger.ids import NOBODY
from egm_core.ledger.lanes import Columns
from egm_core.sessions.features import SECOND

VISIT_GAP_SECONDS = 1800  # the same card after a longer absence is a new visit


class Visits:
    """The places where the cards tell whether play goes on or another visit begins.

    Such a place follows each stretch of carded play. Only plays are looked at, since cards often go in after
    the money and come out before the cash-out. Uncarded play after a card counts as another visit: looking
    only between two cards would see far fewer true boundaries than false ones, and understate precision.
    """

    def __init__(self, stretches: Columns, who: np.ndarray, absence: float = VISIT_GAP_SECONDS) -> None:
        played = np.flatnonzero(stretches["bets"] + stretches["bonus_games"] > 0)
        before, after = played[:-1], played[1:]
        known = (who[before] != NOBODY) & (stretches["lane"][before] == stretches["lane"][after])
        self.before, self.after = before[known], after[known]
        away = stretches["start"][self.after] - stretches["end"][self.before] > absence * SECOND
        self.ends = (who[self.before] != who[self.after]) | away
        carries_on = np.append(False, (self.after[:-1] == self.before[1:]) & ~self.ends[:-1])[: len(self.ends)]
        self.visit = np.cumsum(~carries_on)

    def score(self, session: np.ndarray) -> dict[str, Any]:
        """Scores of the sessions that `session_of_stretch` gives. A score with nothing to count is NaN."""
        cuts = session[self.before] != session[self.after]
        right, made, due = int((cuts & self.ends).sum()), int(cuts.sum()), int(self.ends.sum())
        merged = session[self.before[self.ends & ~cuts]]
        return {
            "precision": right / made if made else np.nan,
            "recall": right / due if due else np.nan,
            "f1": 2 * right / (made + due) if due else np.nan,
            "merged": len(np.unique(merged[merged >= 0])),  # sessions that hold more than one visit
            "split": len(np.unique(self.visit[cuts & ~self.ends])),  # visits cut into several sessions
            "boundaries": due,
        }
