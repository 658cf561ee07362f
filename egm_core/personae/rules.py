"""A few thresholds that approximate a persona, and how well they do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.currency import localised
from egm_core.sessions.features import FEATURES

CONDITIONS = 3
GAIN = 0.01  # in F1, for which a further condition is worth reading
HELD_OUT_FROM = 20  # members; with fewer there are none to spare


@dataclass(frozen=True)
class Condition:
    feature: str
    above: bool  # else at most
    threshold: float

    def holds(self, sessions: pd.DataFrame) -> np.ndarray:
        """Neither way for a session that lacks the feature."""
        values = sessions[self.feature].to_numpy()
        return values > self.threshold if self.above else values <= self.threshold

    def __str__(self) -> str:
        # Written in full, since a reader who applies the rule must get the accuracy that is stated.
        feature = FEATURES[self.feature]
        number = np.format_float_positional(
            abs(self.threshold) * (100 if feature.unit == "share" else 1), 8, fractional=False, trim="-"
        )
        if feature.unit == "$" and len(number.partition(".")[2]) == 1:
            number += "0"
        value = {"$": localised(f"${number}"), "s": f"{number} s", "share": f"{number}%"}.get(feature.unit, number)
        if feature.unit == "s" and self.threshold >= 120 and self.threshold % 1 == 0:
            value = "{} min {} s".format(*divmod(int(self.threshold), 60)).removesuffix(" 0 s")
        sign = "−" if self.threshold < 0 else ""
        return f"{feature.label.lower()} {'above' if self.above else 'at most'} {sign}{value}"


@dataclass(frozen=True)
class RuleOfThumb:
    conditions: tuple[Condition, ...]
    accuracy: float  # of all sessions, the share that it puts on the right side
    precision: float
    recall: float
    held_out: bool  # measured on sessions that did not choose it

    def __str__(self) -> str:
        text = " and ".join(map(str, self.conditions))
        return text[:1].upper() + text[1:]


def find_rule(sample: pd.DataFrame, member: np.ndarray, features: Sequence[str]) -> RuleOfThumb | None:
    """Add the condition that raises F1 most, revising the earlier ones each time. `sample` has a `weight` column."""
    held_out = bool(min(member.sum(), (~member).sum()) >= HELD_OUT_FROM)
    place = np.where(member, member.cumsum(), (~member).cumsum())
    test = place % 3 == 0 if held_out else np.ones(len(sample), bool)
    train = ~test if held_out else test
    search = _Search(sample[train], member[train], features)
    conditions: list[Condition] = []
    score = search.score_of_everyone
    while len(conditions) < CONDITIONS and search.cuts:
        longer = [*conditions, search.best(conditions)[0]]
        for _ in range(2 * len(longer) - 1):
            revised, reached = search.best(longer[1:])
            longer = [*longer[1:], revised]
        if reached < score + GAIN:
            break
        conditions, score = longer, reached
    if not conditions:
        return None
    weight, truth, met = sample["weight"].to_numpy()[test], member[test], _meet(conditions, sample[test])
    right = weight[met & truth].sum()
    precision = right / weight[met].sum() if met.any() else 0.0
    ordered = sorted(conditions, key=lambda condition: (features.index(condition.feature), not condition.above))
    return RuleOfThumb(
        tuple(ordered), np.average(met == truth, weights=weight), precision, right / weight[truth].sum(), held_out
    )


class _Search:
    def __init__(self, sessions: pd.DataFrame, member: np.ndarray, features: Sequence[str]) -> None:
        self.sessions, self.weight = sessions, sessions["weight"].to_numpy()
        self.member_weight = self.weight * member
        self.members = self.member_weight.sum()
        self.score_of_everyone = 2 * self.members / (self.members + self.weight.sum())
        self.cuts = {}
        for feature in features:
            values = sessions[feature].to_numpy()
            if (known := ~np.isnan(values)).any():
                cuts = _round_cuts(values[known], member[known])
                self.cuts[feature] = cuts, np.where(known, np.searchsorted(cuts, values), len(cuts) + 1)

    def best(self, given: Sequence[Condition]) -> tuple[Condition, float]:
        """The best condition to add to those given, and the F1 of them all."""
        met = _meet(given, self.sessions)
        weights = self.member_weight * met, self.weight * met
        found = []
        for feature, (cuts, bins) in self.cuts.items():
            right, chosen = (np.bincount(bins, weight, len(cuts) + 2)[:-1].cumsum() for weight in weights)
            for above in (False, True):
                hits, size = (total[-1] - total[:-1] if above else total[:-1] for total in (right, chosen))
                f1 = 2 * hits / (size + self.members)
                found.append((Condition(feature, above, float(cuts[f1.argmax()])), float(f1.max())))
        return max(found, key=lambda pair: pair[1])


def _meet(conditions: Sequence[Condition], sessions: pd.DataFrame) -> np.ndarray:
    return np.all([np.ones(len(sessions), bool), *(condition.holds(sessions) for condition in conditions)], axis=0)


def _round_cuts(values: np.ndarray, member: np.ndarray) -> np.ndarray:
    """Thresholds of two significant figures, spread over the members and over the rest."""
    shares = np.linspace(0, 1, 41)
    sides = [np.sort(side) for side in (values[member], values[~member]) if len(side)]
    points = np.unique(np.concatenate([side[(shares * (len(side) - 1)).astype(int)] for side in sides]))
    if not np.all(values == np.round(values)):
        points = np.concatenate([points, (points[1:] + points[:-1]) / 2])
    return np.unique([float(f"{point:.2g}") for point in points])
