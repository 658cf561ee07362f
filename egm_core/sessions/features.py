"""The one table of session features. Widgets, command options, exports and docs all read it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

import numpy as np

from egm_core.currency import localised
from egm_core.errors import UserError

Totals = Mapping[str, np.ndarray]  # a session's counts, sums and squares, in cents and microseconds
Formula = Callable[[Totals], np.ndarray]

# What a log may lack, as the end of "cannot be computed: the log has no ...".
NEEDS = {
    "cash": "cash-in or cash-out rows",
    "credit": "credit column, nor cash rows to rebuild it from",
    "bonus": "bonus games",
    "games": "game column",
    "wins": "win or net column",
}


def _not_stored(totals: Totals) -> np.ndarray:
    raise TypeError("This feature does not come from a session's totals.")


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    unit: str  # "$", "s", "share", "per minute", or "" for a count or a ratio
    explanation: str
    formula: Formula = _not_stored
    needs: tuple[str, ...] = ()
    skewed: bool = True  # drawn on a log axis
    shown_by: str = ""  # what a session must have to show it, if not every one does. In the others it is NaN.

    @property
    def title(self) -> str:
        """The label with its unit, for an axis or a column."""
        return self.label if self.unit in ("", "share", "per minute") else localised(f"{self.label}, {self.unit}")


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom != 0)


def _total(name: str, per: float = 1) -> Formula:
    return lambda t: t[name] if per == 1 else t[name] / per


def _mean(name: str, count: str, per: float = 1) -> Formula:
    return lambda t: _ratio(t[name], t[count]) / per


def _spread(name: str, count: str, per: float = 1) -> Formula:
    def formula(t: Totals) -> np.ndarray:
        mean_square = _ratio(t[f"{name}_squares"], t[count])
        variance = mean_square - _ratio(t[name], t[count]) ** 2
        # Equal values leave only rounding error, which a scaler would blow up.
        return np.sqrt(np.where(variance > 1e-12 * mean_square, variance, 0)) / per

    return formula


def _where(count: Formula, formula: Formula) -> Formula:
    return lambda t: np.where(count(t) > 0, formula(t), np.nan)


def _responses(outcome: str, label: str, what: str) -> tuple[Feature, Feature]:
    """The stake and the pause after one of OUTCOMES, from the tallies of `sessions.responses`."""
    steps, change = f"{outcome}_steps", _mean(f"{outcome}_change", f"{outcome}_steps", LOG_UNIT)
    shared = ("wins",), True, f"a bet after {label}"
    return (
        Feature(f"stake_after_{outcome}", f"Change of stake after {label}", "",
                f"The next stake over the stake of {what}, as a geometric mean; 1 is no change.",
                _where(_total(steps), lambda t: np.exp(change(t))), *shared),
        Feature(f"pause_after_{outcome}", f"Pause after {label}", "s",
                f"Mean time from {what} to the next bet, counting at most {LONGEST_WAIT // SECOND} s each.",
                _where(_total(steps), _mean(f"{outcome}_wait", steps, SECOND)), *shared),
    )  # fmt: skip


def _later_bets(t: Totals) -> np.ndarray:
    return t["bets"] - 1


def _later_plays(t: Totals) -> np.ndarray:
    return t["bets"] + t["bonus_games"] - 1


CENTS, SECOND = 100, 1_000_000
RUN = 3  # so many bets in a row that pay nothing are a run of losses
LONGEST_WAIT = 60 * SECOND  # or one break would outweigh a hundred responses
LOG_UNIT = 10**9  # the logarithm of a stake is counted in these parts
OUTCOMES = {
    "win": ("a win", "a bet that paid its stake or more"),
    "disguised_loss": ("a disguised loss", "a bet that paid back only part of its stake"),
    "losses": ("a run of losses", f"a bet that made {RUN} or more in a row with no prize"),
}
_mean_stake, _sd_stake = _mean("stake", "bets", CENTS), _spread("stake", "bets", CENTS)
_mean_bonus_stake = _mean("bonus_stake", "bonus_games", CENTS)

# fmt: off
_TABLE = (
    Feature("duration", "Duration", "s", "Time from the first transaction to the last.",
            _total("duration", SECOND)),
    Feature("transactions", "Transactions", "", "All rows: plays, cash-ins and cash-outs.", _total("rows")),
    Feature("bets", "Bets", "", "Primary games played.", _total("bets")),
    Feature("wagered", "Total staked", "$", "Stakes on bets and bonus games.",
            lambda t: (t["stake"] + t["bonus_stake"]) / CENTS),
    Feature("won", "Total won", "$", "Gross prizes of bets and bonus games.",
            lambda t: (t["primary_win"] + t["bonus_win"]) / CENTS, ("wins",)),
    Feature("net_loss", "Net loss", "$", "Total staked less total won; negative for a gain.",
            lambda t: (t["stake"] + t["bonus_stake"] - t["primary_win"] - t["bonus_win"]) / CENTS, ("wins",)),
    Feature("primary_wagered", "Staked on bets", "$", "Stakes on primary games.", _total("stake", CENTS)),
    Feature("primary_won", "Won on bets", "$", "Gross prizes of primary games.",
            _total("primary_win", CENTS), ("wins",)),
    Feature("mean_stake", "Mean stake", "$", "Mean stake of a bet.", _mean_stake),
    Feature("sd_stake", "Spread of stakes", "$", "Standard deviation of the stakes of bets.", _sd_stake),
    Feature("stake_fluctuation", "Stake fluctuation", "", "Spread of stakes over the mean stake.",
            lambda t: _ratio(_sd_stake(t), _mean_stake(t)), skewed=False),
    Feature("max_stake", "Highest stake", "$", "The largest stake of a bet.", _total("max_stake", CENTS)),
    Feature("top_stake_share", "Bets at the highest stake", "share",
            "Share of bets made at the session's highest stake.", _mean("top_bets", "bets"), skewed=False),
    Feature("stake_risk", "Share of credit staked", "share",
            "The stake over the credit held before it, averaged over bets.", _mean("risk", "bets"), ("credit",)),
    Feature("bets_per_minute", "Bets per minute", "per minute", "Bets over the duration; 0 if no time passed.",
            _mean("bets", "duration", 1 / (60 * SECOND))),
    Feature("mean_bet_gap", "Time between bets", "s", "Mean time from one bet to the next.",
            _mean("bet_gap", "bet_gaps", SECOND)),
    Feature("sd_bet_gap", "Spread of time between bets", "s",
            "Standard deviation of the time from one bet to the next.", _spread("bet_gap", "bet_gaps", SECOND)),
    Feature("steady_gap", "Time between transactions in play", "s",
            "Mean gap between transactions, with pauses left out.",
            lambda t: _ratio(t["duration"] - t["paused"], t["rows"] - 1 - t["pauses"]) / SECOND),
    Feature("bonus_games", "Bonus games", "", "Secondary games played.", _total("bonus_games"), ("bonus",)),
    Feature("bonus_rate", "Bonus games per bet", "", "Secondary games over primary games.",
            _mean("bonus_games", "bets"), ("bonus",)),
    Feature("bonus_won", "Won on bonus games", "$", "Gross prizes of secondary games.",
            _total("bonus_win", CENTS), ("bonus", "wins")),
    Feature("mean_bonus_stake", "Mean bonus stake", "$", "Mean stake of a secondary game; 0 with none.",
            _mean_bonus_stake, ("bonus",)),
    Feature("sd_bonus_stake", "Spread of bonus stakes", "$", "Standard deviation of secondary stakes.",
            _spread("bonus_stake", "bonus_games", CENTS), ("bonus",)),
    Feature("bonus_stake_ratio", "Bonus stake to bet stake", "", "Mean bonus stake over the mean stake.",
            lambda t: _ratio(_mean_bonus_stake(t), _mean_stake(t)), ("bonus",)),
    Feature("games", "Different games", "", "How many different games were played.", _total("games"), ("games",)),
    Feature("game_changes", "Game changes", "", "How often a play was on another game than the one before.",
            _total("game_changes"), ("games",)),
    Feature("plays_per_game", "Plays before changing game", "", "Plays over one more than the number of game changes.",
            lambda t: (t["bets"] + t["bonus_games"]) / (t["game_changes"] + 1), ("games",)),
    Feature("cash_ins", "Cash-ins", "", "How often money was inserted.", _total("cash_ins"), ("cash",)),
    Feature("cash_in", "Cash in", "$", "All money inserted.", _total("cash_in", CENTS), ("cash",)),
    Feature("mean_cash_in", "Mean cash-in", "$", "Mean amount inserted at a time.",
            _mean("cash_in", "cash_ins", CENTS), ("cash",)),
    Feature("sd_cash_in", "Spread of cash-ins", "$", "Standard deviation of the amounts inserted.",
            _spread("cash_in", "cash_ins", CENTS), ("cash",)),
    Feature("cash_outs", "Cash-outs", "", "How often money was paid out.", _total("cash_outs"), ("cash",)),
    Feature("cash_out", "Cash out", "$", "All money paid out.", _total("cash_out", CENTS), ("cash",)),
    Feature("net_value", "Net value", "", "Cash out plus credit left, over cash in; 1 is breaking even.",
            lambda t: _ratio(t["cash_out"] + t["last_credit"], t["cash_in"]), ("cash",)),
    Feature("credit_left", "Credit left", "$", "Credit after the session's last transaction.",
            _total("last_credit", CENTS), ("credit",)),
    Feature("max_credit", "Highest credit", "$", "The most credit held after any transaction.",
            _total("max_credit", CENTS), ("credit",)),
    Feature("pauses", "Pauses", "", "Gaps between transactions above the pause length (60 s by default).",
            _total("pauses")),
    Feature("idle_share", "Time idle", "share", "Share of the duration spent in pauses.",
            _mean("paused", "duration"), skewed=False),
    Feature("mean_pause", "Mean pause", "s", "Mean length of a pause; 0 with none.",
            _mean("paused", "pauses", SECOND)),
    Feature("mean_idle_credit", "Credit during pauses", "$", "Mean credit held during a pause; 0 with none.",
            _mean("paused_credit", "pauses", CENTS), ("credit",)),
    Feature("stake_change_rate", "Bets that change the stake", "share",
            "Share of bets, after the first, with another stake than the bet before.",
            _where(_later_bets, lambda t: _ratio(t["stake_changes"], _later_bets(t))), (), False, "two bets"),
    Feature("game_change_rate", "Plays that change the game", "share",
            "Share of plays, after the first, on another game than the play before.",
            _where(_later_plays, lambda t: _ratio(t["game_changes"], _later_plays(t))), ("games",), False, "two plays"),
    *(feature for outcome, words in OUTCOMES.items() for feature in _responses(outcome, *words)),
    Feature("final_stake_ratio", "Last stake to mean stake", "", "The stake of the last bet over the mean stake.",
            _where(lambda t: _later_bets(t) * t["stake"], lambda t: _ratio(t["last_stake"] / CENTS, _mean_stake(t))),
            (), True, "two bets"),
    Feature("final_losses", "Losses at the end", "", "How many bets in a row paid nothing at the end of play.",
            _where(_total("bets"), _total("final_losses")), ("wins",), True, "a bet"),
    Feature("ends_in_cash_out", "Ends with a cash-out", "",
            "1 if the session ends with a cash-out, and 0 if its credit ran out.",
            _where(lambda t: 1 - t["unfinished"], _total("cashed_out")), ("cash",), False, "an end within the log"),
)
# fmt: on


_units: ContextVar[Callable[[], Mapping[str, str]]] = ContextVar("units", default=dict)


@contextmanager
def formulas_in(units: Callable[[], Mapping[str, str]]) -> Iterator[None]:
    """Inside the block, `FEATURES` gives users' formulas these units, which are asked for only when one is met."""
    token = _units.set(cache(units))
    try:
        yield
    finally:
        _units.reset(token)


class _Features(dict[str, Feature]):
    """The stored features. Asked for any other, it gives a derived one or else takes the name for a user's formula."""

    def __missing__(self, name: str) -> Feature:
        from egm_core.sessions.derived import DERIVED

        return DERIVED.get(name) or Feature(name, name, _units.get()().get(name, ""), "A formula of your own.")


FEATURES = _Features({feature.name: feature for feature in _TABLE})


def partial_features(names: Iterable[str] = FEATURES) -> list[str]:
    """Those of these features that a session may be too short to show."""
    return [name for name in names if name in FEATURES and FEATURES[name].shown_by]


@dataclass(frozen=True)
class Preset:
    label: str
    features: tuple[str, ...]


# fmt: off
PRESETS = {
    "playstyle": Preset("Playstyle (thesis Table 4.1)", (
        "stake_fluctuation", "bonus_games", "stake_risk", "bets_per_minute", "games", "cash_ins",
        "primary_won", "mean_bonus_stake", "mean_bet_gap", "bonus_stake_ratio")),
    "segmentation": Preset("Segmentation (thesis Tables 3.4 and 3.5)", (
        "sd_stake", "sd_bet_gap", "bonus_rate", "duration", "game_changes", "mean_cash_in", "sd_cash_in",
        "net_value", "mean_stake", "bets_per_minute", "credit_left", "bonus_stake_ratio", "sd_bonus_stake")),
}
# fmt: on


def available(traits: Iterable[str]) -> list[str]:
    """The features that a log with these traits can give."""
    has = set(traits)
    return [name for name, feature in FEATURES.items() if has.issuperset(feature.needs)]


def unavailable(traits: Iterable[str], features: Mapping[str, Feature] = FEATURES) -> dict[str, str]:
    """The other features, each with what the log lacks."""
    has = set(traits)
    lacks = {name: [NEEDS[need] for need in f.needs if need not in has] for name, f in features.items()}
    return {name: f"the log has no {missing[0]}" for name, missing in lacks.items() if missing}


def require(names: Iterable[str], traits: Iterable[str], also: Mapping[str, Feature] = {}) -> None:
    """Refuse a name that is no feature, or that this log cannot give."""
    lacking = unavailable(traits, FEATURES | dict(also))
    for name in names:
        if name not in FEATURES and name not in also:
            raise UserError(f"There is no feature {name}. The features are: {', '.join(FEATURES)}.")
        if name in lacking:
            raise UserError(f"{FEATURES[name].label} cannot be computed: {lacking[name]}.")


def compute(totals: Totals, traits: Iterable[str], partial: bool = True) -> dict[str, np.ndarray]:
    """Every feature of every session, or all but the `partial` ones. What cannot be known is NaN, never zero."""
    given, names = available(traits), [name for name, feature in FEATURES.items() if partial or not feature.shown_by]
    unknown = np.full(len(totals["rows"]), np.nan)
    return {name: FEATURES[name].formula(totals) if name in given else unknown for name in names}


def explain_unavailable(traits: Iterable[str]) -> list[str]:
    """A sentence for each thing that the log lacks, naming the features that it costs."""
    labels: dict[str, list[str]] = {}
    for name, reason in unavailable(traits).items():
        labels.setdefault(reason, []).append(FEATURES[name].label.lower())
    return [f"As {reason}, these cannot be computed: {', '.join(lost)}." for reason, lost in labels.items()]
