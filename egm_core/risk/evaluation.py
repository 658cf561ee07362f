"""How good a model is: on the holdout, with the training figures beside it (specifications 1 to 4, and 8)."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from egm_core.risk.measures import Estimate, Matrix, auc, positive_weight, share
from egm_core.risk.threshold import default_confidence, threshold_for, trade_off

# The paper's Table 2 ranges, named for how sure the play lets us be, never for how severe a problem is.
BANDS = {"Strong evidence": (0.5, 1.0), "Some evidence": (0.1, 0.5), "Little evidence": (0.0, 0.1)}
SEGMENTS = ("Lowest quarter", "Second quarter", "Third quarter", "Top quarter")


def band_of(score: np.ndarray) -> np.ndarray:
    return np.select([score >= lowest for lowest, _ in BANDS.values()], list(BANDS), "")


@dataclass(frozen=True)
class Part:
    """Screened players with `positive`, `score` and `spend`, and the weight of a positive screen."""

    rows: pd.DataFrame
    weight: float

    @classmethod
    def of(cls, rows: pd.DataFrame, prevalence: float | None) -> "Part":
        return cls(rows, positive_weight(rows["positive"], prevalence))

    @property
    def positives(self) -> int:
        return int(self.rows["positive"].sum())

    @property
    def weights(self) -> np.ndarray:
        return np.where(self.rows["positive"], self.weight, 1.0)

    @property
    def prevalence(self) -> Estimate:
        return share(self.positives, len(self.rows) - self.positives, self.weight)

    @cached_property
    def auc(self) -> Estimate:
        return auc(self.rows["positive"], self.rows["score"])

    def where(self, chosen: Any) -> "Part":
        return Part(self.rows[chosen], self.weight)

    def matrix(self, threshold: float, by: str = "score") -> Matrix:
        return Matrix.of(self.rows["positive"], self.rows[by] >= threshold, self.weight)

    def estimates(self, threshold: float) -> dict[str, Estimate]:
        return {"auc": self.auc} | self.matrix(threshold).measures()

    def figures(self, threshold: float) -> dict[str, Any]:
        """The AUC and the six measures as JSON values."""
        estimates = self.estimates(threshold)
        return {
            "players": len(self.rows),
            "positive": self.positives,
            **{name: estimate.value for name, estimate in estimates.items()},
            "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
            "matrix": self.matrix(threshold).cells().tolist(),
        }


@dataclass(frozen=True)
class Band:
    name: str
    players: int
    of_players: float
    positive: Estimate
    of_positives: float
    mean_score: float


@dataclass(frozen=True)
class Segment:
    name: str
    lowest: float
    part: Part
    model: dict[str, Estimate]
    top_spenders: dict[str, Estimate]


class Evaluation:
    """A model's sample at one confidence level. The threshold comes from the training players alone."""

    def __init__(self, sample: pd.DataFrame, prevalence: float | None, confidence: float | None) -> None:
        used = sample[sample["used"]]
        self.holdout = Part.of(used[used["holdout"]], prevalence)
        self.training = Part.of(used[~used["holdout"]], prevalence)
        self.fitted = Part(self.training.rows.assign(score=self.training.rows["fitted"]), self.training.weight)
        self.confidence = confidence or default_confidence(self.training.prevalence.value)
        self.curve = trade_off(self.training.rows["positive"], self.training.rows["score"], self.training.weight)
        self.threshold = threshold_for(self.curve, self.confidence)

    @property
    def reachable(self) -> bool:
        return isfinite(self.threshold)

    @property
    def highest_confidence(self) -> float:
        """The highest whole percentage that can be asked for."""
        return float(np.floor(100 * self.curve["promised"].max()) / 100)

    @property
    def beats_chance(self) -> bool:
        return self.holdout.auc.low > 0.5

    def bands(self, part: Part) -> list[Band]:
        names, bands = band_of(part.rows["score"].to_numpy()), []
        for name in BANDS:
            band = part.where(names == name)
            weights = band.weights
            mean = float(np.average(band.rows["score"], weights=weights)) if len(weights) else np.nan
            of_players = weights.sum() / part.weights.sum()
            bands.append(Band(name, len(weights), of_players, band.prevalence, band.positives / part.positives, mean))
        return bands

    def segments(self) -> list[Segment]:
        """Each quarter of spending, then all, beside flagging as many players from the top spender down."""
        known = self.training.where(self.training.rows["spend"].notna())
        if known.rows.empty:
            return []

        def spend_at(shares: Any) -> Any:
            return np.quantile(known.rows["spend"], shares, weights=known.weights, method="inverted_cdf")

        flagged = np.average(known.rows["score"] >= self.threshold, weights=known.weights)
        top = spend_at(1 - flagged) if flagged else np.inf
        edges = [-np.inf, *spend_at([0.25, 0.5, 0.75]), np.inf]
        spans = [*zip(SEGMENTS, edges, edges[1:], strict=False), ("All", -np.inf, np.inf)]
        segments = []
        for name, lowest, highest in spans:
            part = self.holdout.where(self.holdout.rows["spend"].between(lowest, highest, "left"))
            model, spenders = part.matrix(self.threshold).measures(), part.matrix(top, "spend").measures()
            segments.append(Segment(name, lowest, part, model, spenders))
        return segments
