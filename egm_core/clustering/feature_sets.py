"""Which session features to cluster on."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from egm_core import wording
from egm_core.clustering.algorithms import DEFAULT_ALGORITHM
from egm_core.clustering.shapes import SHAPE_SETS
from egm_core.errors import UserError
from egm_core.sessions.derived import DERIVED
from egm_core.sessions.features import FEATURES, PRESETS, Preset, partial_features, require, unavailable
from egm_core.sessions.players import PLAYER_FEATURES, of_people

DEFAULT_SET, HABITS, ORIGINAL, PEOPLE = "recommended", "habits", "original", "people"
FEW_GAPS = 0.05
# fmt: off
FEATURE_SETS = {
    DEFAULT_SET: Preset("Recommended", (
        "duration", "bets", "bets_per_minute", "mean_bet_gap", "steady_gap", "mean_stake", "stake_change_rate",
        "bonus_rate", "games", "game_change_rate", "plays_per_game")),
    HABITS: Preset("Habits, without duration", (
        "bets", "bets_per_minute", "mean_bet_gap", "steady_gap", "mean_stake", "stake_change_rate", "bonus_rate",
        "games", "game_change_rate", "plays_per_game")),
    ORIGINAL: Preset("Original (version 0.1.0)", (
        "duration", "transactions", "bets", "bets_per_minute", "mean_bet_gap", "steady_gap", "mean_stake",
        "stake_fluctuation", "won", "bonus_rate", "games", "game_changes", "plays_per_game")),
    **PRESETS,
    PEOPLE: Preset("Players' habits", tuple(PLAYER_FEATURES)),
    **SHAPE_SETS,
}
# fmt: on


def choose_features(
    wanted: str | Sequence[str] | None,
    traits: Iterable[str],
    stored: Collection[str] = FEATURES,
    own: Collection[str] = (),
) -> tuple[list[str], dict[str, str]]:
    """The features to use, and those of a set that this log cannot give, each with the reason.

    `wanted` is the name of a set, a list of features, or their names joined by commas. A set makes do with what the
    log has and the sessions have `stored`; a feature asked for by name must be there, or be among the user's `own`.
    """
    traits = list(traits)
    if groups_people(wanted) and "players" not in traits:
        raise UserError("People cannot be told apart, since the log has no player cards.", "Cluster the sessions.")
    if wanted is None or (isinstance(wanted, str) and wanted in FEATURE_SETS):
        # Without its rates of change, the recommended set is worse than the one that it replaced.
        before_rates = wanted in (None, DEFAULT_SET) and "stake_change_rate" not in stored
        names = FEATURE_SETS[ORIGINAL if before_rates else wanted or DEFAULT_SET].features
        lacking = unavailable(traits, FEATURES | DERIVED)
        lacking = {
            name: "the sessions were saved before it was added" for name in names if name not in {*stored, *DERIVED}
        } | lacking
        return [n for n in names if n not in lacking], {n: lacking[n] for n in names if n in lacking}
    chosen = _listed(wanted)
    if not chosen:
        raise UserError(f"Choose at least one feature, or one of the sets {', '.join(FEATURE_SETS)}.")
    require([name for name in chosen if name not in own], traits, DERIVED)
    if of_people(chosen) and (others := [name for name in chosen if name not in PLAYER_FEATURES]):
        raise UserError(
            f"{FEATURES[others[0]].label} describes a session, so it cannot group players.",
            f"Choose features of sessions alone, or of players alone: {', '.join(PLAYER_FEATURES)}.",
        )
    return chosen, {}


def groups_people(wanted: str | Sequence[str] | None) -> bool:
    return wanted == PEOPLE or of_people(_listed(wanted or ()))


def usual_algorithm(wanted: str | Sequence[str] | None) -> str:
    """Pooled habits shade into each other, and there a mixture finds one large cluster and a few tiny ones."""
    return "kmeans" if groups_people(wanted) else DEFAULT_ALGORITHM


def _listed(wanted: str | Sequence[str]) -> list[str]:
    listed = wanted.split(",") if isinstance(wanted, str) else wanted
    return list(dict.fromkeys(name.strip() for name in listed if name.strip()))


def shown_by_none(gaps: pd.DataFrame) -> dict[str, str]:
    """The features that no session is long enough to show, each with the reason. `gaps` marks the missing values."""
    names = list(gaps.columns)
    absent = {n: f"no session has {FEATURES[n].shown_by}" for n in partial_features(names) if gaps[n].all()}
    if len(absent) == len(names):
        raise UserError(f"There is nothing to cluster on, since {absent[names[0]]}.", "Choose other features.")
    return absent


def about_gaps(gaps: pd.DataFrame) -> list[str]:
    """A sentence for each feature that more than a few of the sessions are too short to show."""
    return [
        f"“{FEATURES[name].label}” needs {FEATURES[name].shown_by}. In the {wording.count(count, 'session')} without "
        f"({wording.percent(count / len(gaps))}), it counts as the median of the rest."
        for name in partial_features(gaps.columns)
        if (count := int(gaps[name].sum())) > FEW_GAPS * len(gaps)
    ]
