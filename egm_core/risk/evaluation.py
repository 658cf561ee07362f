"""How good a model is: on the holdout, with the training figures beside it, and later on new screens."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, inf, isfinite
from typing import Any, cast

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.risk.measures import (
    Estimate,
    Matrix,
    auc,
    default_confidence,
    positive_weight,
    share,
    threshold_for,
    trade_off,
    with_interval,
)
from egm_core.risk.summary import Figures, ValidationSummary

# The paper's Table 2 ranges, named for how sure the play lets us be, never for how severe a problem is.
BANDS = {"Strong evidence": (0.5, 1.0), "Some evidence": (0.1, 0.5), "Little evidence": (0.0, 0.1)}
SEGMENTS = ("Lowest quarter", "Second quarter", "Third quarter", "Top quarter")
FEWEST_NEW = 5  # of each outcome, to revalidate on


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

    def figures(self, threshold: float) -> Figures:
        """The AUC and the six measures as JSON values."""
        estimates = self.estimates(threshold)
        figures = {
            "players": len(self.rows),
            "positive": self.positives,
            **{name: estimate.value for name, estimate in estimates.items()},
            "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
            "matrix": self.matrix(threshold).cells().tolist(),
        }
        return cast(Figures, figures)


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

    @property
    def flagged_from(self) -> float:
        """The score that flags a player. A model that may be chance flags nobody: staff would be sent at random."""
        return self.threshold if self.beats_chance else inf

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


class TooFewNewError(UserError):
    """The screens are sound, but the model has seen nearly all of them."""


def are_new(people: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Those that the model did not learn from, and whose screen is later than any that it was judged on."""
    earlier = known.sort_values("date").groupby(level=0).agg(date=("date", "last"), holdout=("holdout", "all"))
    then = earlier.reindex(people.index)
    screened_again = then["holdout"].eq(True) & (people["date"] > then["date"])
    return (then["holdout"].isna() | screened_again).to_numpy()


def judge_again(
    sample: pd.DataFrame, prevalence: float | None, original: Evaluation, offered: int, until: str | None
) -> ValidationSummary:
    """The figures of new players with `positive` and `score`, at the model's own threshold, and whether it holds."""
    positives = int(sample["positive"].sum())
    if min(positives, len(sample) - positives) < FEWEST_NEW:
        raise TooFewNewError(
            f"Of these {offered:,} players, {len(sample):,} are new to the model and have enough play, and "
            f"{positives:,} of them screen positive. Revalidation needs {FEWEST_NEW} of each outcome. Players that the "
            "model was trained on, and screens that it was already judged on, do not count."
        )
    part = Part.of(sample, prevalence)
    before, now = original.holdout.auc, part.auc
    confidence = part.estimates(original.threshold)["confidence"]
    found = f"the AUC on new screens is {with_interval(now, as_auc=True)}"
    if not now.low > 0.5:
        fault = f"{found}, which may be chance."
    elif before.value - now.value > hypot(before.value - before.low, now.high - now.value):
        fault = f"{found}, clearly below the holdout's {before.value:.2f}."
    elif confidence.high < original.confidence:
        fault = f"its confidence is now {with_interval(confidence)}, below the {original.confidence:.0%} asked."
    else:
        fault = None
    verdict = fault or f"{found}, against {before.value:.2f} on the holdout."
    return {
        "figures": part.figures(original.threshold),
        "holds": fault is None,
        "verdict": verdict,
        "offered": offered,
        "screened_until": until,
    }
