"""What a rule can say. An alert is a fact about play, and no risk score."""

from dataclasses import dataclass
from math import isfinite

from egm_core import wording
from egm_core.errors import UserError
from egm_core.sessions.features import NEEDS

BREAK_SECONDS = 15 * 60  # a shorter pause counts as play
PAST_DAYS, LEAST_PAST = 56, 3  # a player's usual is over so many days, with play in so many periods
PERIODS = {"session": "in a session", "day": "in a day", "week": "in a week"}


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str  # h, $ or none
    fact: str  # what a person did, around the amount
    needs: str = ""
    periods: tuple[str, ...] = tuple(PERIODS)
    can_rise: bool = True


# fmt: off
MEASURES = {
    "unbroken_hours": Measure("Hours without a break", "h", "Played {} without a 15-minute break", can_rise=False),
    "hours": Measure("Hours of play", "h", "Played {}"),
    "hours_in_24": Measure("Hours in any 24", "h", "Played {} within 24 hours", periods=("day",), can_rise=False),
    "night_hours": Measure("Hours at night", "h", "Played {} between midnight and 06:00"),
    "net_loss": Measure("Money lost", "$", "Lost {}", "wins", can_rise=False),
    "wagered": Measure("Money staked", "$", "Staked {}"),
    "refills": Measure("Refills", "", "Refilled {} times", "cash"),
}
# fmt: on


@dataclass(frozen=True)
class Rule:
    """It is broken by a value above `above` or, with `times`, by one that is also so many times the player's usual."""

    measure: str
    over: str
    above: float
    times: float | None = None

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise UserError(f"A rule cannot measure {self.measure}.", f"Choose from: {', '.join(MEASURES)}.")
        measure = MEASURES[self.measure]
        if self.over not in measure.periods:
            raise UserError(f"“{measure.label}” is counted over a {' or a '.join(measure.periods)}.")
        if not (isfinite(self.above) and self.above >= 0):
            raise UserError(f"A rule's limit must be 0 or more, not {self.above}.")
        if self.times is not None and not (measure.can_rise and self.over != "session"):
            rising = ", ".join(one.label.lower() for one in MEASURES.values() if one.can_rise)
            raise UserError(f"A rise is over a day or a week, in one of: {rising}.")
        if self.times is not None and not (isfinite(self.times) and self.times > 1):
            raise UserError(f"A rise must be more than 1 times the usual, not {self.times}.")

    def __str__(self) -> str:
        rise = f", and {self.times:g} times their usual" if self.times else ""
        return f"{self._fact(f'more than {self._amount(self.above)}')}{rise}"

    def reason(self, value: float, usual: float | None = None) -> str:
        """What happened, in plain words."""
        against = f", against their usual {self._amount(usual)}" if self.times and usual is not None else ""
        return self._fact(self._amount(value)) + against

    def why_not(self, traits: list[str]) -> str | None:
        """Why logs with these traits cannot be held to it."""
        if (needs := MEASURES[self.measure].needs) and needs not in traits:
            return f"the logs have no {NEEDS[needs]}"
        return "the logs have no cards" if self.over != "session" and "players" not in traits else None

    def _fact(self, amount: str) -> str:
        period = "" if self.measure == "hours_in_24" else f" {PERIODS[self.over]}"
        return MEASURES[self.measure].fact.format(amount).replace(" 1 times", " once") + period

    def _amount(self, value: float) -> str:
        if (unit := MEASURES[self.measure].unit) != "h":
            return wording.amount(value, unit).removesuffix(".00")
        hours, minutes = divmod(round(value * 60), 60)
        return " ".join([f"{hours} h"] * bool(hours) + [f"{minutes} min"] * bool(minutes or not hours))


EXAMPLES = {
    "No break": Rule("unbroken_hours", "session", 3),
    "Many refills": Rule("refills", "session", 5),
    "Night play": Rule("night_hours", "session", 1),
    "Long day": Rule("hours_in_24", "day", 12),
    "Heavy loss": Rule("net_loss", "day", 500),
    "Rising stakes": Rule("wagered", "week", 1_000, 3),
}
