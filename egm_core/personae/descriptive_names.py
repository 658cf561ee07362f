"""A name made of words that are true by fixed bounds, and that no other persona of the run could claim whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

import pandas as pd

from egm_core import wording
from egm_core.personae.persona import NAME_LENGTH
from egm_core.personae.profiles import size_of
from egm_core.sessions.players import of_people

FAST, SLOW = 12, 5  # bets a minute
LONG, SHORT = 30 * 60, 5 * 60  # seconds
HABIT = 5  # bets, before a session can be said to keep to anything
STAKE_RATIO = 1.5
WORDS, FIGURES = 3, 2


@dataclass(frozen=True)
class Word:
    """Holds where the median lies from `low` to `high`. It is used where the group also leans that way."""

    text: str
    feature: str
    low: float = -inf
    high: float = inf
    bets: int = 0  # that a typical session needs for it
    relative: bool = False  # the bounds are multiples of everyone's median: no sum is high in every currency

    def holds(self, profile: pd.DataFrame) -> bool:
        median, unit = profile["median"], profile.at[self.feature, "everyone"] if self.relative else 1
        return self.low * unit <= median[self.feature] <= self.high * unit and median.get("bets", inf) >= self.bets

    def sets_apart(self, profile: pd.DataFrame) -> bool:
        return (profile.at[self.feature, "chance"] > 0.5) == (self.high == inf) and self.holds(profile)


def _stakes(feature: str) -> tuple[Word, Word]:
    return (
        Word("higher-stake", feature, STAKE_RATIO, relative=True),
        Word("lower-stake", feature, high=1 / STAKE_RATIO, relative=True),
    )


# fmt: off
SESSION_WORDS = (
    Word("single-bet", "bets", high=1, bets=1), Word("long", "duration", LONG),
    Word("short", "duration", high=SHORT, bets=2),
    Word("fast", "bets_per_minute", FAST, bets=HABIT), Word("slow", "bets_per_minute", high=SLOW, bets=HABIT),
    *_stakes("mean_stake"),
    Word("varied-stake", "stake_fluctuation", 0.3), Word("steady-stake", "stake_fluctuation", high=0.05, bets=HABIT),
    Word("bold", "stake_risk", 0.2), Word("careful", "stake_risk", high=0.03),
    Word("game-hopping", "games", 3), Word("one-game", "games", high=1, bets=HABIT),
    Word("bonus-rich", "bonus_rate", 0.04), Word("refilling", "cash_ins", 2), Word("stop-start", "pauses", 2),
)
PLAYER_WORDS = (
    Word("fast", "player_pace", FAST), Word("slow", "player_pace", high=SLOW),
    Word("long-session", "player_session_bets", 200), Word("short-session", "player_session_bets", high=30),
    *_stakes("player_stake"),
    Word("varied-stake", "player_stake_fluctuation", 0.3), Word("steady-stake", "player_stake_fluctuation", high=0.05),
    Word("game-hopping", "player_game_hopping", 0.02), Word("game-loyal", "player_game_variety", high=0.01),
    Word("bonus-rich", "player_bonus_rate", 0.04), Word("multi-session", "player_visit_sessions", 2),
    Word("frequent", "player_weekly_visits", 3), Word("occasional", "player_weekly_visits", high=1),
)
# fmt: on


def _counted(noun: str, per: str = "") -> Callable[[float], str]:
    return lambda value: f"{(figure := wording.figure(value, 2))} {noun}{'s' * (figure != '1')}{per}"


# Where words cannot tell two personae apart, their medians can.
SESSION_FIGURES = {
    "bets": _counted("bet"),
    "duration": wording.duration,
    "steady_gap": lambda gap: f"{wording.duration(gap)} a bet",
    "games": _counted("game"),
    "stake_fluctuation": lambda spread: f"{spread:.0%} swings in stake",
}
PLAYER_FIGURES = {
    "player_pace": _counted("bet", " a minute"),
    "player_session_bets": _counted("bet", " a session"),
    "player_weekly_visits": _counted("visit", " a week"),
    "player_game_variety": lambda share: _counted("game change", " in 100 bets")(100 * share),
}


def descriptive_names(profile: pd.DataFrame, rivals: Sequence[pd.DataFrame]) -> Iterator[str]:
    """The shortest name that fits none of the `rivals`, and then longer ones. Profiles lead with the largest gap."""
    people = of_people(profile.index)
    vocabulary, figures = (PLAYER_WORDS, PLAYER_FIGURES) if people else (SESSION_WORDS, SESSION_FIGURES)
    differing = [feature for feature, chance in profile["chance"].items() if size_of(chance) != "negligible"]
    fitting = [w for feature in differing for w in vocabulary if w.feature == feature and w.sets_apart(profile)]
    words: list[str] = []
    for word in fitting:
        left = [rival for rival in rivals if word.holds(rival)]
        if len(words) < 2 or (len(words) < WORDS and len(left) < len(rivals)):
            words, rivals = [*words, word.text], left

    def alike(feature: str) -> list[pd.DataFrame]:
        """The rivals whose median reads the same, or is among the middle half of this group's values."""
        own, say = profile.loc[feature], figures[feature]
        medians = ((rival, rival.at[feature, "median"]) for rival in rivals)
        return [one for one, m in medians if own["low"] <= m <= own["high"] or say(m) == say(own["median"])]

    said: list[str] = []
    # A single bet has a duration and a gap of 0, which say nothing.
    spare = [name for name in profile.index if name in figures and profile.at[name, "median"] > 0] if differing else []
    while True:
        last = not spare or len(said) == FIGURES
        if (words or said) and (last or not rivals):
            yield _written(words, "players" if people else "play", said)
        if last:
            return
        spare.remove(feature := min(spare, key=lambda name: (name not in differing, len(alike(name)))))
        said, rivals = [*said, figures[feature](profile.at[feature, "median"])], alike(feature)


def _written(words: list[str], noun: str, figures: list[str]) -> str:
    if not words:
        name = f"{noun.capitalize()} {'with' if noun == 'players' else 'of'} about {', '.join(figures)}"
        return _written(words, noun, figures[:-1]) if len(name) > NAME_LENGTH else name
    name = f"{', '.join(words)} {noun}".capitalize() + f" (about {', '.join(figures)})" * bool(figures)
    return _written(words[:-1], noun, figures) if len(name) > NAME_LENGTH else name
