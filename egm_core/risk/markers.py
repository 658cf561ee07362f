"""The one table of markers, which the page, reasons and model card all read; and players with their markers."""

from dataclasses import dataclass
from math import isnan

import pandas as pd

from egm_core import wording
from egm_core.currency import localised
from egm_core.risk.summary import ModelParams

STOPPED_DAYS = 90
# Of the definitions. A model is always scored by the edition that it learnt.
EDITION = 2
REDEFINED = ("days_per_month", "loss_per_month", "top_stake_play")  # since the first
PERSONA = "persona:"  # the start of the name of each marker of persona mix


@dataclass(frozen=True)
class Marker:
    label: str
    unit: str  # "$", "s", "share", "points" for a difference of shares, "times" for a ratio, or "" for a number
    explanation: str
    needs: str = ""  # what the data must have, as the end of "needs ..."

    @property
    def title(self) -> str:
        return {"$": localised(f"{self.label}, $"), "s": f"{self.label}, s"}.get(self.unit, self.label)

    def show(self, value: float | None) -> str:
        if value is None or isnan(value):
            return wording.MISSING
        if self.unit == "points":
            return f"{round(100 * value):+d} points"
        return f"{wording.figure(value, 2)}×" if self.unit == "times" else wording.quantity(value, self.unit)


_TREND = "3 days of recent play and 3 earlier ones"
_LOSSES = "wins or losses"

# fmt: off
MARKERS = {
    "days_per_month": Marker("Days played a month", "",
                             "Days with play, from first play to last. A day begins at 06:00."),
    "sessions_per_day": Marker("Sessions a day", "", "Sessions on a day with play."),
    "session_length": Marker("Session length", "s", "Mean length of a session.", "the end or length of each session"),
    "time_per_day": Marker("Time played a day", "s", "Time in sessions on a day with play.",
                           "the end or length of each session"),
    "mean_stake": Marker("Mean stake", "$", "The mean stake of a session, averaged over sessions.", "stakes"),
    "staked_per_day": Marker("Staked a day", "$", "Total staked on a day with play.", "total stakes"),
    "stake_variation": Marker("Variation in stakes", "", "Spread of the mean stake between sessions, over its mean.",
                              "stakes in two sessions"),
    "speed": Marker("Bets a minute", "", "Bets over the time in sessions.", "counts of bets over some time"),
    "loss_per_month": Marker("Net loss a month", "$",
                             "Staked less won, over the months from first play to last; negative for a gain.", _LOSSES),
    "worst_day": Marker("Largest loss in a day", "$", "The highest net loss of any day in the window.", _LOSSES),
    "large_loss_days": Marker("Days with a large loss", "share", "Share of days that reach the large loss.", _LOSSES),
    "refills": Marker("Refills a session", "", "Cash-ins after a session's first.", "counts of cash-ins"),
    "cash_in_per_day": Marker("Cash in a day", "$", "Money put in on a day with play.", "cash-ins or buy-ins"),
    "top_stake_play": Marker("Play at the machine's highest stake", "share",
                             "Share of bets at the highest stake that any card has made so far on the machine.",
                             "the machine and stake of each bet"),
    "own_top_stake_play": Marker("Play at their own highest stake", "share",
                                 "Share of bets at the highest stake of their session.", "the stake of each bet"),
    "night_play": Marker("Night play", "share", "Share of time played between midnight and 06:00.", "times of day"),
    "games": Marker("Breadth of games", "", "How many games, played equally, would be as varied as the player's mix.",
                    "games or tables"),
    "games_per_session": Marker("Games a session", "", "Different games within a session.", "the game of each bet"),
    "frequency_trend": Marker("Trend in days played", "times", "The last 90 days against the rest of the window.",
                              _TREND),
    "time_trend": Marker("Trend in time a day", "times", "The last 90 days against the rest of the window.", _TREND),
    "stake_trend": Marker("Trend in stakes", "times", "The last 90 days against the rest of the window.",
                          f"stakes on {_TREND}"),
    "loss_trend": Marker("Change in loss a day", "$", "The last 90 days less the rest of the window.",
                         f"{_LOSSES} on {_TREND}"),
    "return_rate": Marker("Usual rate of quick return", "share", "Share of days followed by a quick return.",
                          "two days of play"),
    "chasing_fixed": Marker("Chasing after a large loss", "points",
                            "Quick returns after a large loss, less those after the player's other days.",
                            "days with and without a large loss"),
    "chasing_relative": Marker("Chasing after an unusual loss", "points",
                               "Quick returns after a multiple of the usual loss, less those after other days.",
                               "3 losing days and then an unusual loss"),
}
# fmt: on
PERSONA_MIX = Marker(
    "Persona mix", "share", "Share of sessions in each persona.", "personae of sessions, not of people"
)

# Plain totals over the window, shown beside the markers. No model sees them.
TOTALS = {
    "sessions": Marker("Sessions", "", "Sessions with play, weak ones included."),
    "wagered": Marker("Total staked", "$", "All stakes in the window."),
    "net_loss": Marker("Net loss", "$", "All stakes less all wins in the window."),
}


def describe(name: str, from_table: bool = False) -> Marker:
    """A marker by name. A column of a ready table has only its name to go by."""
    if from_table:
        return Marker(name, "", "A column of the table.")
    if name.startswith(PERSONA):
        return Marker(f"Sessions as {name.removeprefix(PERSONA)}", "share", PERSONA_MIX.explanation, PERSONA_MIX.needs)
    return (MARKERS | TOTALS)[name]


@dataclass(frozen=True)
class Cohort:
    facts: pd.DataFrame  # by player: sessions, spend, last_played and shared. A table may leave any of them missing.
    markers: pd.DataFrame  # by player
    venues: pd.Series  # by player, once for each venue that they played at
    spend_title: str | None

    def enough(self, min_sessions: int) -> pd.Series:
        sessions = self.facts["sessions"]
        return ((sessions >= min_sessions) | sessions.isna().all()) & self.markers.notna().any(axis=1)

    def usable(self, settings: ModelParams) -> pd.Series:
        """Who can be trained or tested on."""
        return self.enough(settings["min_sessions"]) & ~(self.facts["shared"] & settings["exclude_shared"])

    def stopped(self, date: pd.Timestamp) -> pd.Series:
        return self.facts["last_played"] < date - pd.Timedelta(days=STOPPED_DAYS)
