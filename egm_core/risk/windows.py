"""Each player's markers over a window that ends at their screen, or at a scoring date."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from egm_core import parallel
from egm_core.risk.markers import MARKERS, PERSONA, TOTALS, Cohort
from egm_core.risk.play import HOUR, MONTH_DAYS, Play, epoch
from egm_core.risk.summary import MarkersParams

RECENT_DAYS = 90
SHORTEST_SPAN_DAYS = 30  # one evening's play is not a rate of 30 days a month
FEWEST_DAYS = 3  # on each side of a trend, and behind a usual loss
PIECE_ROWS = 100_000
Arrays = dict[str, np.ndarray]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


@dataclass(frozen=True)
class Groups:
    """Sums and means by group, over the values that are known. A group with none has NaN."""

    member: np.ndarray
    size: int
    weights: np.ndarray

    def where(self, factor: np.ndarray) -> "Groups":
        return Groups(self.member, self.size, self.weights * np.nan_to_num(factor))

    def count(self) -> np.ndarray:
        return np.bincount(self.member, self.weights, self.size)

    def total(self, values: np.ndarray) -> np.ndarray:
        total, count = self._sums(values)
        return np.where(count > 0, total, np.nan)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(*self._sums(values))

    def rate(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return ratio(self.total(top + 0 * bottom), self.total(bottom + 0 * top))

    def _sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = ~np.isnan(values)
        if known.all():
            return np.bincount(self.member, values * self.weights, self.size), self._count
        if not known.any():
            return np.zeros(self.size), np.zeros(self.size)
        weights = self.weights * known
        total = np.bincount(self.member, np.where(known, values, 0) * weights, self.size)
        return total, np.bincount(self.member, weights, self.size)

    @cached_property
    def _count(self) -> np.ndarray:
        return self.count()


def starts_of(*keys: np.ndarray) -> np.ndarray:
    """Whether each row begins a run of equal keys."""
    begins = np.ones(len(keys[0]), bool)
    begins[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return begins


def days_of(rows: Arrays, begins: np.ndarray) -> Arrays:
    """The totals of each day that `begins` marks."""
    by_day = Groups(np.cumsum(begins) - 1, int(begins.sum()), np.ones(len(begins)))
    days = {name: rows[name][begins] for name in ("player", "day", "start")}
    days |= {name: by_day.total(rows[name]) for name in ("played", "duration", "wagered", "cash_in")}
    days["net_loss"] = by_day.total(rows["net_loss"]).round(2)  # a sum of floats must still reach exactly $200
    days["mean_stake"] = by_day.mean(rows["mean_stake"])
    days["end"] = np.maximum.reduceat(rows["end"], np.flatnonzero(begins))
    return days


def trends(days: Arrays, age: np.ndarray, span: np.ndarray) -> Arrays:
    """Recent play against the player's own past. `age` counts back from their last day; `span` is first to last."""
    recent = Groups(days["player"], len(span), (age < RECENT_DAYS).astype(float))
    past = Groups(days["player"], len(span), 1 - recent.weights)
    enough = np.minimum(recent.count(), past.count()) >= FEWEST_DAYS
    past_rate = past.count() / np.maximum(span - RECENT_DAYS, SHORTEST_SPAN_DAYS)
    changes = {
        "frequency_trend": ratio(recent.count() / RECENT_DAYS, past_rate),
        "time_trend": ratio(recent.mean(days["duration"]), past.mean(days["duration"])),
        "stake_trend": ratio(recent.mean(days["mean_stake"]), past.mean(days["mean_stake"])),
        "loss_trend": recent.mean(days["net_loss"]) - past.mean(days["net_loss"]),
    }
    return {name: np.where(enough, change, np.nan) for name, change in changes.items()}


def chasing(days: Arrays, players: Groups, settings: MarkersParams) -> Arrays:
    """Quick returns after a loss, by both of the paper's definitions, less the player's usual rate of return."""
    player, loss = days["player"], days["net_loss"]
    # What follows a player's last day lies beyond the window, so that day counts neither way.
    last = np.roll(starts_of(player), -1)
    returned = np.where(last, np.nan, np.roll(days["start"], -1) - days["end"] <= settings["return_hours"] * HOUR)
    losing = pd.DataFrame({"days": (loss > 0).astype(float), "lost": np.where(loss > 0, loss, 0)})
    before = losing.groupby(player).cumsum() - losing
    usual_loss = np.where(before["days"] >= FEWEST_DAYS, before["lost"] / before["days"], np.nan)
    weekday = player * 7 + days["day"] % 7

    def excess(after: np.ndarray) -> np.ndarray:
        # Someone who always plays Friday and Saturday is not chasing on Saturday: compare the same weekday.
        other = (~after & ~np.isnan(loss)).astype(float)
        same_weekday = Groups(weekday, players.size * 7, other).mean(returned)[weekday]
        any_day = Groups(player, players.size, other).mean(returned)[player]
        return players.where(after).mean(returned - np.where(np.isnan(same_weekday), any_day, same_weekday))

    return {
        "return_rate": players.mean(returned),
        "chasing_fixed": excess(loss >= settings["fixed_loss"]),
        "chasing_relative": excess(loss >= (settings["loss_multiple"] * usual_loss).round(2)),
    }


def in_window(play: Play, until: pd.Timestamp | pd.Series, months: int) -> np.ndarray:
    """Whether each row ended in its player's window. `until` is one time for all, or each player's own."""
    ends = pd.Series(until, play.players) if isinstance(until, pd.Timestamp) else until.reindex(play.players)
    ends = ends.fillna(pd.Timestamp(0, tz="UTC"))  # a player without a date has an empty window
    player, end = play.rows["player"].to_numpy(), play.rows["end"].to_numpy()
    return (end <= epoch(ends)[player]) & (end > epoch(ends - pd.DateOffset(months=months))[player])


def markers_at(play: Play, until: pd.Timestamp | pd.Series, settings: MarkersParams) -> pd.DataFrame:
    """One row for each player with play in the window. A marker that their data cannot give is NaN.

    Beside the markers are the totals, `last_played` and `shared`. A session still going at `until` is left out.
    """
    inside = np.flatnonzero(in_window(play, until, settings["window_months"]))
    if not len(inside):
        names = [*TOTALS, *MARKERS, *(PERSONA + name for name in play.personae)]
        empty = pd.DataFrame(index=play.players[:0], columns=names, dtype=float)
        return empty.assign(last_played=pd.Series(dtype="datetime64[s, UTC]"), shared=pd.Series(dtype=bool))
    player = play.rows["player"].to_numpy()[inside]
    pieces = np.split(inside, np.unique(np.searchsorted(player, player[::PIECE_ROWS]))[1:])
    return pd.concat(parallel.each(partial(_markers_of, play, settings), pieces))


def _markers_of(play: Play, settings: MarkersParams, inside: np.ndarray) -> pd.DataFrame:
    """Of some players, from the positions of all their rows in the window."""
    rows = {name: play.rows[name].to_numpy()[inside] for name in play.rows}
    personae = [PERSONA + name for name in play.personae]
    first_row = starts_of(rows["player"])
    present = play.players[rows["player"][first_row]]
    rows["player"] = np.cumsum(first_row) - 1
    new_day = starts_of(rows["player"], rows["day"])
    days = days_of(rows, new_day)

    # A player's clock stops at their last day of play, so a break does not wear their markers down.
    first_day = np.flatnonzero(starts_of(days["player"]))
    last_day = np.maximum.reduceat(days["day"], first_day)
    age, span = last_day[days["player"]] - days["day"], last_day - days["day"][first_day] + 1
    fade = 0.5 ** (1 / (settings["half_life_months"] * MONTH_DAYS)) if settings["half_life_months"] else 1.0
    covered = np.maximum(span, SHORTEST_SPAN_DAYS)
    months = (covered if fade == 1 else (1 - fade**covered) / (1 - fade)) / MONTH_DAYS
    by_day = Groups(days["player"], len(present), fade**age)
    by_session = Groups(rows["player"], len(present), by_day.weights[np.cumsum(new_day) - 1] * rows["played"])
    everything = Groups(rows["player"], len(present), np.ones(len(first_row)))

    found = _of_sessions(rows, by_session) | _of_days(days, by_day, months, settings["fixed_loss"])
    found |= trends(days, age, span) | chasing(days, by_day, settings)
    found["worst_day"] = np.fmax.reduceat(days["net_loss"], first_day)
    labelled = by_session.where(rows["persona"] >= 0)
    mix = {name: labelled.mean((rows["persona"] == code).astype(float)) for code, name in enumerate(personae)}
    totals = {name: everything.total(rows[name]).round(2) for name in ("wagered", "net_loss")}
    if play.edition > 1:  # the first could give more in a month than in all
        days_played = np.bincount(days["player"], days["played"] > 0)
        found["days_per_month"] = np.minimum(found["days_per_month"], days_played)
        found["loss_per_month"] = totals["net_loss"] / np.maximum(span / MONTH_DAYS, 1)
    facts = {
        "last_played": pd.to_datetime(np.maximum.reduceat(days["end"], first_day), unit="s", utc=True),
        "shared": everything.where(rows["shared"]).count() > 0,
    }
    sessions = {"sessions": everything.where(rows["played"]).count().astype(int)}
    return pd.DataFrame(sessions | totals | {name: found[name] for name in MARKERS} | mix | facts, present)


def cohort_at(play: Play, until: pd.Timestamp | pd.Series, settings: MarkersParams) -> Cohort:
    """The same, as a model takes it."""
    found = markers_at(play, until, settings)
    # Stakes say more of spending than losses do, which are mostly luck over a few sessions.
    spend = "wagered" if play.rows["wagered"].notna().any() else "net_loss"
    facts = found[["sessions", "last_played", "shared"]].assign(spend=found[spend])
    player, venue = (play.rows[name].to_numpy() for name in ("player", "venue"))
    seen = in_window(play, until, settings["window_months"]) & (venue >= 0)
    player, venue = np.divmod(pd.unique((player * len(play.venues) + venue)[seen]), len(play.venues))
    venues = pd.Series(play.venues[venue], play.players[player], "str")
    return Cohort(facts, found.drop(columns=[*TOTALS, "last_played", "shared"]), venues, TOTALS[spend].title)


def _of_sessions(rows: Arrays, players: Groups) -> Arrays:
    stake = players.mean(rows["mean_stake"])
    variance = players.mean((rows["mean_stake"] - stake[rows["player"]]) ** 2)
    stakes_known = np.bincount(rows["player"], ~np.isnan(rows["mean_stake"]))
    timed_bets = np.where(rows["duration"] > 0, rows["bets"], np.nan)
    return {
        "session_length": players.mean(rows["duration"]),
        "mean_stake": stake,
        "stake_variation": np.where(stakes_known > 1, ratio(np.sqrt(variance), stake).round(9), np.nan),
        "speed": 60 * players.rate(timed_bets, rows["duration"]),
        "refills": players.mean(np.maximum(rows["cash_ins"] - 1, 0)),
        "top_stake_play": players.rate(rows["machine_top_bets"], rows["bets"]),
        "own_top_stake_play": players.rate(rows["top_bets"], rows["bets"]),
        "night_play": players.where(np.fmax(rows["duration"], 1)).mean(rows["night"]),
        "games": _breadth(rows["game"], players.where(rows["game"] >= 0)),
        "games_per_session": players.mean(rows["games"]),
    }


def _of_days(days: Arrays, players: Groups, months: np.ndarray, fixed_loss: float) -> Arrays:
    loss = days["net_loss"]
    played = players.where(days["played"] > 0)
    return {
        "days_per_month": played.count() / months,
        "sessions_per_day": played.mean(days["played"]),
        "time_per_day": played.mean(days["duration"]),
        "staked_per_day": players.mean(days["wagered"]),
        "cash_in_per_day": players.mean(days["cash_in"]),
        "loss_per_month": players.total(loss) / months,
        "large_loss_days": players.mean(np.where(np.isnan(loss), np.nan, loss >= fixed_loss)),
    }


def _breadth(game: np.ndarray, players: Groups) -> np.ndarray:
    """The inverse of Simpson's index, which unlike a count does not grow just with more play."""
    games = game.max() + 2
    pair, pairs = pd.factorize(players.member * games + game + 1)
    squares = np.bincount(pairs // games, np.bincount(pair, players.weights) ** 2, players.size)
    return ratio(players.count() ** 2, squares).round(9)
