"""Try thresholds without saving anything: one pair on the whole log, or a grid on a sample of its machines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from egm_core.ledger import lanes
from egm_core.ledger.lanes import Columns
from egm_core.sessions import gaps
from egm_core.sessions.building import Stretches, fates, funnel
from egm_core.sessions.checking import Visits
from egm_core.sessions.features import SECOND
from egm_core.sessions.outline import NEEDED, outline, session_of_stretch
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.settings import credit_defaults
from egm_core.sessions.summary import Funnel

IDLE_CHOICES = (30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 240.0, 300.0, 450.0, 600.0, 900.0, 1800.0)
CREDIT_CHOICES = (0.05, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)
SAMPLE_STRETCHES = 100_000
FEWEST_BOUNDARIES = 30
# Gaps place the idle time only roughly, and too short. From a fifth of the default to twice it, they do no better.
NEAR = 1 / 5, 2


def preview(shards: Sequence[Columns], rules: SessionRule) -> Funnel:
    """The funnel that saving these rules would give, from the stretches of each shard."""
    counts = Counter[str]()
    for stretches in shards:
        sessions = outline(stretches, rules)
        counts.update(fates(sessions["weak"], sessions["rows"]))
    return funnel(counts, sum(int(stretches["rows"].sum()) for stretches in shards))


def _funnel(stretches: Columns, sessions: Columns) -> Funnel:
    return funnel(fates(sessions["weak"], sessions["rows"]), int(stretches["rows"].sum()))


@dataclass(frozen=True)
class Suggestion:
    idle_seconds: float
    min_credit: float
    basis: str  # "cards", "gaps" or "defaults"
    reason: str


@dataclass(frozen=True)
class Survey:
    grid: pd.DataFrame  # a row a pair of thresholds: counts, median duration and, with cards, the scores
    gaps: pd.DataFrame
    share: float  # of the log's stretches that were looked at
    suggestion: Suggestion


class Sample:
    """Some of a log's machines. It remembers the rules that it has tried, since a slider's next move shares most."""

    def __init__(self, source: Stretches, size: int = 1) -> None:
        """`size` is the currency's."""
        self.credits = [credit * size for credit in CREDIT_CHOICES]
        self.stretches, self.cash = _sample(source), "cash" in source.ledger.traits
        self.share = len(self.stretches["lane"]) / source.count
        # Without cash rows, sessions follow the cards by rule, so cards would only confirm themselves.
        carded = self.cash and "machines" in source.ledger.traits
        self.visits = Visits(self.stretches, self.stretches["player_id"] * carded)
        self.scored = self.visits.ends.sum() >= FEWEST_BOUNDARIES
        self.gaps, self.defaults = gaps.gaps(self.stretches), SessionRule.for_log(self.cash, **credit_defaults(size))
        self.tried = lru_cache(2_000)(self._try)

    def survey(self, rules: SessionRule) -> Survey:
        """How sessions respond to each pair of thresholds, with the other rules held as they are."""
        idles = sorted({*IDLE_CHOICES, rules.idle_seconds})
        credits = sorted({*self.credits, rules.min_credit}) if self.cash else [rules.min_credit]
        pairs = [replace(rules, idle_seconds=idle, min_credit=credit) for idle in idles for credit in credits]
        grid = pd.DataFrame(map(self.tried, pairs))
        suggestion = _from_cards(grid, self.defaults) if self.scored else self._suggested_by_gaps
        return Survey(grid, gaps.histogram(self.gaps, rules), self.share, suggestion)

    def _try(self, rules: SessionRule) -> dict[str, object]:
        sessions = outline(self.stretches, rules)
        counts: Mapping[str, object] = _funnel(self.stretches, sessions)
        scores = self.visits.score(session_of_stretch(sessions, len(self.stretches["lane"]))) if self.scored else {}
        return {
            "idle_seconds": rules.idle_seconds,
            "min_credit": rules.min_credit,
            "median_seconds": _median_seconds(sessions),
            **{name: counts[name] for name in ("sessions", "kept", "weak", "orphans")},
            **scores,
        }

    @cached_property
    def _suggested_by_gaps(self) -> Suggestion:
        return _from_gaps(self.gaps, self.defaults, self.credits)


def _sample(source: Stretches) -> Columns:
    # Lanes are ordered by a hash, so the first shards are a random sample of whole machines.
    pieces: list[Columns] = []
    for shard in lanes.shards(source.count, SAMPLE_STRETCHES // 2):
        pieces.append(source.stored.columns(shard, [*NEEDED, "player_id"]))
        if sum(len(piece["lane"]) for piece in pieces) >= SAMPLE_STRETCHES:
            break
    return lanes.concatenate(pieces)


def _median_seconds(sessions: Columns) -> float:
    durations = sessions["duration"][sessions["weak"] < 0]
    return float(np.median(durations)) / SECOND if len(durations) else np.nan


def _from_cards(grid: pd.DataFrame, defaults: SessionRule) -> Suggestion:
    best = grid[grid["f1"] == grid["f1"].max()]
    # Among equals, the pair nearest the defaults.
    distance = sum(
        np.abs(np.log1p(best[name]) - np.log1p(getattr(defaults, name))) for name in ("idle_seconds", "min_credit")
    )
    row = best.iloc[int(np.argmin(distance))]
    reason = (
        f"An idle time of {row['idle_seconds']:g} s with a min credit of {row['min_credit']:.2f} agrees best with the "
        f"{row['boundaries']:,.0f} ends of visits that the cards show."
    )
    usual = grid[(grid["idle_seconds"] == defaults.idle_seconds) & (grid["min_credit"] == defaults.min_credit)]
    if len(usual) and usual.index[0] != row.name:
        reason += f" Its F1 is {row['f1']:.3f}, against {usual['f1'].iloc[0]:.3f} for the defaults."
    return Suggestion(float(row["idle_seconds"]), float(row["min_credit"]), "cards", reason)


def _from_gaps(found: pd.DataFrame, defaults: SessionRule, credits: list[float]) -> Suggestion:
    credit = gaps.suggest_min_credit(found, credits) if defaults.cash else None
    idle = gaps.suggest_idle_seconds(found, defaults.cash, credit or defaults.min_credit, IDLE_CHOICES)
    near = idle is not None and NEAR[0] <= idle / defaults.idle_seconds <= NEAR[1]
    idle = None if near else idle
    reasons = [
        "Cards cannot check this log's sessions.",
        "The idle time lies between the short gaps and the long ones."
        if idle
        else "Its gaps give no clear reason to leave the default idle time."
        if near
        else "Its gaps do not fall into a short and a long group, so the idle time is the default.",
        f"The min credit is above {gaps.LEFT_BEHIND_SHARE:.0%} of what is left in machines that then stand for an hour."
        if credit
        else "",
    ]
    basis = "gaps" if idle or credit else "defaults"
    return Suggestion(idle or defaults.idle_seconds, credit or defaults.min_credit, basis, " ".join(reasons).strip())
