"""Scores and flags for players, with the reasons in plain words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.risk.cohort import Cohort
from egm_core.risk.evaluation import band_of
from egm_core.risk.markers import describe
from egm_core.risk.model import Model

# Nobody is "safe": most players who screen positive are not flagged by any model.
FLAGGED, NOT_FLAGGED, TOO_LITTLE, STOPPED = STATUSES = ("Flagged", "Not flagged", "Not enough play", "Stopped playing")
SHARED = "Possibly shared: the card was in play on two machines at once."
ELSEWHERE = "Other venue: the model was not trained where they play."
MOST_REASONS, BETWEEN_REASONS = 3, "; "


@dataclass(frozen=True)
class RiskScorer:
    model: Model
    threshold: float
    settings: Mapping[str, Any]
    venues: Collection[str]  # those of the training players
    from_table: bool

    def require_markers(self, cohort: Cohort, reference: pd.DataFrame) -> None:
        """Refuse players whose data lacks a marker that most had in training, rather than score them as typical."""
        markers = cohort.markers[cohort.enough(self.settings["min_sessions"])]
        for name in self.model.used():
            absent = name not in markers or (len(markers) > 0 and markers[name].isna().all())
            if name not in markers or (absent and reference[name].notna().all()):
                marker = describe(name, self.from_table)
                cause = "this table has no such column of numbers" if self.from_table else f"it needs {marker.needs}"
                raise UserError(f"The model uses “{marker.label}”, and {cause}. Add that, or train a model without it.")

    def statuses(self, cohort: Cohort, date: pd.Timestamp) -> pd.DataFrame:
        """Each player's `status`, and their `score` if they have enough recent play."""
        too_little, stopped = ~cohort.enough(self.settings["min_sessions"]), cohort.stopped(date)
        scored = ~too_little & ~stopped
        score = pd.Series(np.nan, cohort.facts.index)
        score[scored] = self.model.score(cohort.markers[scored])
        status = np.select([too_little, stopped, score >= self.threshold], [2, 3, 0], 1)
        return pd.DataFrame({"status": pd.Categorical.from_codes(status, list(STATUSES)), "score": score})

    def explained(self, cohort: Cohort, date: pd.Timestamp) -> pd.DataFrame:
        """`statuses` from the highest score down, with bands, reasons and cautions."""
        players = self.statuses(cohort, date)
        players["band"] = pd.Series(band_of(players["score"].to_numpy()), players.index).replace("", None)
        players["reasons"] = self.reasons(cohort.markers[players["status"] == FLAGGED])
        players = players.join(cohort.facts[["sessions", "last_played", "shared"]])
        players["other_venue"] = players.index.isin(self.elsewhere(cohort).index)
        return players.sort_values(["score", "sessions"], ascending=False, kind="stable")

    def elsewhere(self, cohort: Cohort) -> pd.Series:
        """The venues, by player, that the model does not know."""
        return cohort.venues[~cohort.venues.isin(list(self.venues))]

    def reasons(self, markers: pd.DataFrame) -> pd.Series:
        """For each player, the markers that raise their score the most."""
        added, typical = self.model.contributions(markers), self.model.scaler.typical()
        names = list(added)
        values = markers[names].to_numpy(float)
        gains = np.where(np.isnan(values), 0, added.to_numpy(float))
        usual = [(describe(name, self.from_table), float(typical[name])) for name in names]

        def reason(column: int, value: float) -> str:
            marker, middle = usual[column]
            side = "higher" if value > middle else "lower"
            return f"{marker.label}: {marker.show(value)}, {side} than the typical {marker.show(middle)}"

        texts = [
            BETWEEN_REASONS.join(
                reason(column, row[column]) for column in np.argsort(-gain)[:MOST_REASONS] if gain[column] > 1e-6
            )
            or "No one marker stands out: it is their mix"
            for row, gain in zip(values, gains, strict=True)
        ]
        return pd.Series(texts, markers.index, "str")


def cautions(players: pd.DataFrame) -> pd.Series:
    """What to bear in mind before acting on each row of `Scorer.explained`."""
    both = players["shared"].map({True: f"{SHARED} ", False: ""}) + players["other_venue"].map(
        {True: ELSEWHERE, False: ""}
    )
    return both.astype("str").str.strip()
