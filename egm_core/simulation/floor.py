"""A gaming floor: its settings, its players, and when they arrive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter
from egm_core.simulation.styles import STYLE_NAMES, STYLES
from egm_core.simulation.variety import VENUES, vary

PARAMETERS = (
    Parameter("machines", "Machines", int, 60, "How many machines the floor has.", 1, 100_000),
    Parameter("days", "Days", int, 14, "How many days the log covers.", 1, 3_660),
    SEED,
    Parameter("overlap", "Overlap", float, 1.0, "How far styles vary, mix and drift; 0 keeps each one pure.", 0, 2),
    Parameter("carded", "Carded players", float, 0.35, "The share of players who carry a card.", 0, 1),
    Parameter("varied", "Varied", bool, False, "Let venues, hours, games and months differ."),
    Parameter("cap", "Stake cap", float, None, "Plant a change: the highest stake at some venues.", 0.1),
    Parameter("cap_venues", "Capped venues", int, 1, "How many venues have the cap, from the first.", 1),
    Parameter("cap_after", "Days before the cap", int, None, "The days before the cap begins. Default: half.", 0),
)

FIRST_DAY = np.datetime64("2025-01-06", "s")  # a Monday
NEW_YEAR = np.datetime64("2025-01-01", "s")
DAY = 86_400
SESSIONS_PER_MACHINE_DAY = 4.7  # the thesis has 1.1 million from 5,435 machines in six weeks
MACHINES_PER_VENUE = 20
PLAYERS_PER_MACHINE = 25
KEEPS_TO_STYLE = 0.7  # on other visits, the style is drawn afresh
KEEPS_TO_VENUE = 0.85
FORGETS_CARD = 0.05

_BY_HOUR = np.array([3, 1.5, 0.5, 0, 0, 0, 0, 0, 0.5, 1.5, 3, 4.5, 5.5, 6, 6, 6.5, 7, 8, 9, 10, 10, 9, 7, 5])
_BY_WEEKDAY = np.array([0.8, 0.8, 0.9, 1.05, 1.3, 1.25, 0.9])


@dataclass(frozen=True)
class Floor:
    """`shares` sets some styles' shares of sessions, by name; the others divide the rest as in the thesis."""

    machines: int = 60
    days: int = 14
    seed: int = 0
    overlap: float = 1.0
    carded: float = 0.35
    shares: Mapping[str, float] = field(default_factory=dict)
    varied: bool = False
    cap: float | None = None
    cap_venues: int = 1
    cap_after: int | None = None

    def __post_init__(self) -> None:
        for parameter in PARAMETERS:
            object.__setattr__(self, parameter.name, parameter.check(getattr(self, parameter.name)))
        self.style_shares()

    @property
    def first_day(self) -> np.datetime64:
        """A varied floor starts with a month, so that its months can be compared."""
        return NEW_YEAR if self.varied else FIRST_DAY

    @property
    def venue_starts(self) -> np.ndarray:
        """Each venue's first machine, and then the number of machines."""
        venues = max(min(len(VENUES) if self.varied else 3, self.machines), self.machines // MACHINES_PER_VENUE)
        return np.arange(venues + 1) * self.machines // venues

    @property
    def cap_day(self) -> np.datetime64:
        return self.first_day + DAY * (self.days // 2 if self.cap_after is None else self.cap_after)

    def caps(self, visits: pd.DataFrame) -> np.ndarray:
        """Each visit's highest stake in cents, or 0 for none."""
        capped = (visits["venue"].to_numpy() < self.cap_venues) & (visits["arrival"].to_numpy() >= self.cap_day)
        return np.where(capped, round(100 * (self.cap or 0)), 0)

    def style_shares(self) -> np.ndarray:
        for name in self.shares:
            if name not in STYLE_NAMES:
                raise UserError(f"There is no style {name}. The styles are: {', '.join(STYLE_NAMES)}.")
        given = np.array([self.shares.get(name, 0.0) for name in STYLE_NAMES])
        others = np.array([0.0 if style.name in self.shares else style.share for style in STYLES])
        rest = 1 - given.sum()
        if not (given >= 0).all() or rest < -1e-9 or (rest > 1e-9 and not others.any()):
            raise UserError("Shares of styles must not be negative, and must add up to 1 with the styles left out.")
        shares = given + max(rest, 0) * others / (others.sum() or 1)
        return shares / shares.sum()


def arrivals(floor: Floor) -> Iterator[pd.DataFrame]:
    """Each day's visits in order of arrival, as `playing.play` takes them."""
    rng = np.random.default_rng([floor.seed, 0])
    shares, players = floor.style_shares(), floor.machines * PLAYERS_PER_MACHINE

    def venues(count: int) -> np.ndarray:
        return np.searchsorted(floor.venue_starts, rng.integers(floor.machines, size=count), side="right") - 1

    def styles(count: int) -> np.ndarray:
        return rng.choice(len(STYLES), count, p=shares)

    keenness = rng.lognormal(0, 0.8, players)
    usual_style, usual_venue = styles(players), venues(players)
    has_card = rng.random(players) < floor.carded
    means = rng.lognormal(0, 0.15 * floor.overlap, players)
    variety, weekday = np.random.default_rng([floor.seed, 2]), pd.Timestamp(floor.first_day).day_of_week
    for day in range(floor.days):
        count = rng.poisson(floor.machines * SESSIONS_PER_MACHINE_DAY * _BY_WEEKDAY[(weekday + day) % 7])
        seconds = 3600 * rng.choice(24, count, p=_BY_HOUR / _BY_HOUR.sum()) + rng.integers(3600, size=count)
        player = rng.choice(players, count, p=keenness / keenness.sum())
        visits = pd.DataFrame(
            {
                "arrival": floor.first_day + day * DAY + np.sort(seconds),
                "player": player,
                "carded": has_card[player] & (rng.random(count) >= FORGETS_CARD),
                "style": np.where(rng.random(count) < KEEPS_TO_STYLE, usual_style[player], styles(count)),
                "venue": np.where(rng.random(count) < KEEPS_TO_VENUE, usual_venue[player], venues(count)),
                "stake_scale": means[player],
                "note_scale": means[player],
            }
        )
        yield vary(visits, floor.first_day, variety) if floor.varied and count else visits
