"""A name for a profile: one from Latifi's thesis where every mark of that style is there, else a descriptive one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from egm_core.personae.descriptive_names import FAST, SLOW, descriptive_names
from egm_core.personae.persona import name_key
from egm_core.personae.shapes import shape_names
from egm_core.sessions.players import of_people

HIGHER, LOWER = 2 / 3, 1 / 3  # chances that make a moderate difference


@dataclass(frozen=True)
class Mark:
    """One thing that a style requires. A feature that the log cannot give never meets it."""

    feature: str
    column: str  # of the profile
    test: Callable[[float], bool]

    def met(self, profile: pd.DataFrame) -> bool:
        return self.feature in profile.index and self.test(profile.at[self.feature, self.column])


def _higher(feature: str) -> Mark:
    return Mark(feature, "chance", lambda chance: chance >= HIGHER)


def _lower(feature: str) -> Mark:
    return Mark(feature, "chance", lambda chance: chance <= LOWER)


def _not_higher(feature: str) -> Mark:
    return Mark(feature, "chance", lambda chance: chance < HIGHER)


def _not_lower(feature: str) -> Mark:
    return Mark(feature, "chance", lambda chance: chance > LOWER)


def _typically(feature: str, low: float, high: float = float("inf")) -> Mark:
    return Mark(feature, "median", lambda median: low <= median <= high)


_MOSTLY_AHEAD = Mark("net_loss", "high", lambda loss: loss < 0)
_NOT_AHEAD = _typically("net_loss", 0)
# To be faster or longer than the rest is not yet to be fast or long.
_FAST, _LONG = _typically("bets_per_minute", FAST), _typically("duration", 20 * 60)

# name, table, what the thesis says of it, and its marks. The first that fits is offered.
# fmt: off
STYLES = (
    ("Early Winners", "4.2", "a few bets, then leaving ahead", (_typically("bets", 1, 10), _MOSTLY_AHEAD)),
    ("Outlier Events", "4.2", "money in and out with hardly any play",
     (_typically("bets", 0, 1), _typically("cash_ins", 1), _NOT_AHEAD)),
    ("Risk Seekers", "4.2", "many bonus games, high stakes on them, and repeated cash-ins",
     (_higher("bonus_games"), _higher("mean_bonus_stake"), _not_lower("stake_risk"), _higher("mean_stake"),
      _typically("cash_ins", 2), _typically("bonus_games", 2))),
    ("Cautious Players", "4.2", "slow play that stops early",
     (_lower("bets_per_minute"), _lower("wagered"), _typically("bets", 4, 30), _not_higher("mean_stake"),
      _typically("bets_per_minute", 0, SLOW + 1))),
    ("Less-engaged Players", "4.2", "little time and money, and no wish to leave ahead",
     (_lower("duration"), _lower("wagered"), _typically("bets", 15, 60), _NOT_AHEAD, _typically("duration", 0, 600))),
    ("Engaged Entertainers", "4.2", "long, conservative play",
     (_higher("duration"), _typically("bets", 150), _lower("stake_risk"), _not_higher("mean_stake"),
      _not_higher("games"), _LONG)),
    ("Casual Entertainers", "4.2", "changing games often without chasing bonus games",
     (_higher("games"), _typically("bets", 50), _not_higher("bonus_rate"), _not_higher("mean_stake"),
      _not_higher("net_loss"), _typically("games", 2))),
    ("Bet Strategists", "3.3", "high stakes that change often",
     (_higher("stake_fluctuation"), _higher("mean_stake"), _typically("stake_fluctuation", 0.3),
      _typically("bets", 10))),
    ("Multiple Cash-in Fast Bettors", "3.3", "fast play with repeated cash-ins",
     (_higher("bets_per_minute"), _higher("cash_ins"), _typically("cash_ins", 2), _FAST, _typically("bets", 10))),
    ("Intense Gamblers", "3.3", "the fastest and longest play, with the most staked",
     (_higher("bets_per_minute"), _higher("duration"), _higher("wagered"), _typically("bets", 100), _FAST, _LONG)),
    ("Intense No-time Gamblers", "3.3", "a few minutes of fast play at a loss",
     (_higher("bets_per_minute"), _typically("duration", 60, 360), _lower("duration"), _NOT_AHEAD, _FAST)),
    ("Casual Gamers", "3.3", "unhurried play at low stakes",
     (_lower("bets_per_minute"), _lower("mean_stake"), _not_lower("duration"), _typically("bets", 30),
      _typically("bets_per_minute", 0, FAST - 2))),
)
# fmt: on


@dataclass(frozen=True)
class Suggestion:
    name: str
    reason: str


def suggest(profile: pd.DataFrame, taken: Iterable[str] = (), rivals: Sequence[pd.DataFrame] = ()) -> Suggestion | None:
    """The first fitting name that is not taken. None if nothing sets the group apart.

    `rivals` are the profiles of the other personae, which a descriptive name must not fit as well.
    """
    used = {name_key(name) for name in taken}
    return next((found for found in _candidates(profile, rivals) if name_key(found.name) not in used), None)


def _candidates(profile: pd.DataFrame, rivals: Sequence[pd.DataFrame]) -> Iterator[Suggestion]:
    yield from (Suggestion(*named) for named in shape_names(profile))
    for name, table, meaning, marks in () if of_people(profile.index) else STYLES:  # they are styles of a session
        if all(mark.met(profile) for mark in marks):
            yield Suggestion(name, f"It fits that style in Table {table} of Latifi (2021): {meaning}.")
    for name in descriptive_names(profile, rivals):
        yield Suggestion(name, "Made from what sets it apart.")
