"""The session rule and the weak-session rules: their settings, and the one implementation of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit

from egm_core.logs.schema import CASH_IN, CASH_OUT
from egm_core.sessions.features import CENTS, SECOND, Totals
from egm_core.sessions.settings import WEAK_REASONS, YEAR, settings_for


@dataclass(frozen=True)
class SessionRule:
    """Settled settings, in seconds and currency units. `cash` says whether the log has cash rows."""

    cash: bool
    idle_seconds: float
    min_credit: float
    mostly_idle: bool
    pause_seconds: float
    idle_share: float
    handover: bool
    handover_seconds: float
    handover_credit: float
    too_long: bool
    max_hours: float
    no_play: bool
    unfinished: bool

    @classmethod
    def for_log(cls, cash: bool, **given: Any) -> "SessionRule":
        return cls(cash, **settings_for(cash, given))

    def unbroken(self) -> "SessionRule":
        """The rules under which each lane is one session, for measuring runs of rows that are already cut."""
        return replace(self, cash=False, idle_seconds=10_000 * YEAR)

    @property
    def limits(self) -> tuple[bool, int, int]:
        """The last arguments of `ends_session`."""
        return self.cash, round(self.idle_seconds * SECOND), round(self.min_credit * CENTS)

    @property
    def shortest_gap(self) -> float:
        """The shortest gap, in seconds, that any rule looks at."""
        return min(self.idle_seconds, self.pause_seconds, self.handover_seconds)


@njit(cache=True, nogil=True)
def opens_session(event: int, cash: bool) -> bool:
    """Whether this row opens a session when none is open."""
    return event == CASH_IN or not cash


@njit(cache=True, nogil=True)
def ends_session(event: int, credit: int, gap: int, cash: bool, idle: int, min_credit: int) -> bool:
    """Whether the open session ends after this row, when the next comes `gap` microseconds later."""
    if not cash:
        return gap > idle
    return credit < min_credit and (event == CASH_OUT or gap > idle)


def weak_reasons(outline: Totals, rules: SessionRule) -> np.ndarray:
    """For each session, the position in WEAK_REASONS of the first rule that it breaks, or -1."""
    broken = {
        "mostly_idle": outline["paused"] > rules.idle_share * outline["duration"],
        "handover": (outline["handovers"] > 0) & rules.cash,
        "too_long": outline["duration"] > rules.max_hours * 3600 * SECOND,
        "no_play": outline["plays"] == 0,
        "unfinished": outline["unfinished"] > 0,
    }
    conditions = [broken[reason] & getattr(rules, reason) for reason in WEAK_REASONS]
    return np.select(conditions, list(range(len(conditions))), -1)
