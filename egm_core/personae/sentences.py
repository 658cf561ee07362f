"""A profile in plain words."""

from dataclasses import dataclass

import pandas as pd

from egm_core import wording
from egm_core.personae.profiles import size_of
from egm_core.personae.shapes import shapes_of
from egm_core.sessions.features import FEATURES
from egm_core.sessions.players import of_people


@dataclass(frozen=True)
class Phrase:
    label: str
    theme: str  # a sentence uses one feature of a theme
    more: str
    less: str


# The features that a venue manager knows. Others get a general phrase.
# fmt: off
PHRASES = {
    "duration": Phrase("Time played", "length", "play for longer", "play for less time"),
    "bets": Phrase("Bets", "length", "make more bets", "make fewer bets"),
    "mean_stake": Phrase("Average bet", "stake", "stake more on each bet", "stake less on each bet"),
    "wagered": Phrase("Total staked", "turnover", "stake more in total", "stake less in total"),
    "net_loss": Phrase("Result", "result", "come off worse", "come off better"),
    "bets_per_minute": Phrase("Pace", "pace", "bet faster", "bet more slowly"),
    "top_stake_share": Phrase("Bets at their highest stake", "variety", "bet their highest stake more often",
                              "bet their highest stake less often"),
    "stake_risk": Phrase("Credit put on each bet", "risk", "put more of their credit on each bet",
                         "put less of their credit on each bet"),
    "cash_ins": Phrase("Putting money in", "cash", "put money in more often", "put money in less often"),
    "cash_in": Phrase("Money put in", "cash", "put more money in", "put less money in"),
    "games": Phrase("Different games", "games", "try more games", "try fewer games"),
    "bonus_games": Phrase("Bonus games", "bonus", "play more bonus games", "play fewer bonus games"),
    "pauses": Phrase("Breaks", "pauses", "take more breaks", "take fewer breaks"),
}
PLAYER_PHRASES = {
    "player_pace": Phrase("Pace", "pace", "bet faster", "bet more slowly"),
    "player_session_bets": Phrase("Bets", "length", "make more bets a session", "make fewer bets a session"),
    "player_stake": PHRASES["mean_stake"],
    "player_stake_fluctuation": Phrase("Stake", "variety", "vary their stake more", "vary their stake less"),
    "player_bonus_rate": Phrase("Bonus", "bonus", "play more bonus games a bet", "play fewer bonus games a bet"),
    "player_game_variety": Phrase("Games", "games", "change game on more bets", "change game on fewer bets"),
    "player_visit_sessions": Phrase("Visit", "visit", "play more sessions a visit", "play fewer sessions a visit"),
    "player_weekly_visits": Phrase("Visits", "rhythm", "make more visits a week", "make fewer visits a week"),
}
# fmt: on
TRAITS = 3
PACE = " bets a minute"


def amount(feature: str, value: float) -> str:
    """A feature's value with its unit."""
    unit = FEATURES[feature].unit
    if feature == "net_loss":
        return (
            "breaking even" if round(value, 2) == 0 else f"{wording.money(abs(value))} {'down' if value > 0 else 'up'}"
        )
    if feature == "cash_ins":
        return "once" if value == 1 else f"{wording.figure(value)} times"
    return f"{wording.figure(value, 2)}{PACE}" if unit == "per minute" else wording.quantity(value, unit)


def has_pace(*medians: float) -> bool:
    """A single bet is recorded as 0 bets a minute, which does not make it slow."""
    return min(medians) > 0


def traits(profile: pd.DataFrame) -> list[str]:
    """The few features that say most about a group. `profile` has the largest difference first."""
    differing = [
        feature
        for feature, row in zip(profile.index, profile.itertuples(), strict=True)
        if size_of(row.chance) != "negligible"
        and (row.median - row.others) * (row.chance - 0.5) > 0
        and amount(feature, row.median) != amount(feature, row.others)
        and (feature != "bets_per_minute" or has_pace(row.median, row.others))
    ]
    themes: dict[str, str] = {}
    phrases = PLAYER_PHRASES if of_people(profile.index) else PHRASES
    for feature in differing:
        if feature in phrases:
            themes.setdefault(phrases[feature].theme, feature)
    return list(themes.values())[:TRAITS] or differing[:1]


def contrasts(profile: pd.DataFrame) -> list[tuple[str, str, str]]:
    """For each trait: what these players do, their median, and everyone else's."""
    found = []
    for feature in traits(profile):
        row, label = profile.loc[feature], FEATURES[feature].label.lower()
        general = Phrase(label, feature, f"are higher in {label}", f"are lower in {label}")
        phrase = (PHRASES | PLAYER_PHRASES).get(feature, general)
        own, others = amount(feature, row["median"]), amount(feature, row["others"]).removesuffix(PACE)
        found.append((phrase.more if row["chance"] > 0.5 else phrase.less, own, others))
    return found


def sentence(profile: pd.DataFrame) -> str:
    """`These players play for longer (typically 42 min, against 12 min for the rest) and bet faster (...).`"""
    if shapes := shapes_of(profile):
        return " ".join(f"{one.words.capitalize()}: the {one}." for one in shapes if one.moves or one is shapes[0])
    if profile["chance"].isna().all():
        return "There are no other sessions to compare these with."
    parts = [
        f"{deed} ({own} against {others})" if place else f"{deed} (typically {own}, against {others} for the rest)"
        for place, (deed, own, others) in enumerate(contrasts(profile))
    ]
    if not parts:
        return "These sessions are much like the rest."
    return f"These players {', '.join(parts[:-1])}{' and ' if len(parts) > 1 else ''}{parts[-1]}."
