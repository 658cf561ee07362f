"""Each player's markers over a window that ends at their screen, or at a scoring date."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from egm_core.risk.cohort import Cohort
from egm_core.risk.days import SHORTEST_SPAN_DAYS, Groups, chasing, days_of, ratio, starts_of, trends
from egm_core.risk.markers import MARKERS, PERSONA, TOTALS
from egm_core.risk.play import MONTH_DAYS, Play, epoch

Arrays = dict[str, np.ndarray]


def in_window(play: Play, until: pd.Timestamp | pd.Series, months: int) -> np.ndarray:
    """Whether each row ended in its player's window. `until` is one time for all, or each player's own."""
    ends = pd.Series(until, play.players) if isinstance(until, pd.Timestamp) else until.reindex(play.players)
    ends = ends.fillna(pd.Timestamp(0, tz="UTC"))  # a player without a date has an empty window
    player, end = play.rows["player"].to_numpy(), play.rows["end"].to_numpy()
    return (end <= epoch(ends)[player]) & (end > epoch(ends - pd.DateOffset(months=months))[player])


def markers_at(play: Play, until: pd.Timestamp | pd.Series, settings: Mapping[str, Any]) -> pd.DataFrame:
    """One row for each player with play in the window. A marker that their data cannot give is NaN.

    Beside the markers are the totals, `last_played` and `shared`. A session still going at `until` is left out.
    """
    inside = in_window(play, until, settings["window_months"])
    personae = [PERSONA + name for name in play.personae]
    if not inside.any():
        names = [*TOTALS, *MARKERS, *personae]
        empty = pd.DataFrame(index=play.players[:0], columns=names, dtype=float)
        return empty.assign(last_played=pd.Series(dtype="datetime64[s, UTC]"), shared=pd.Series(dtype=bool))
    rows = {name: play.rows[name].to_numpy()[inside] for name in play.rows}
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
    facts = {
        "last_played": pd.to_datetime(np.maximum.reduceat(days["end"], first_day), unit="s", utc=True),
        "shared": everything.where(rows["shared"]).count() > 0,
    }
    sessions = {"sessions": everything.where(rows["played"]).count().astype(int)}
    return pd.DataFrame(sessions | totals | {name: found[name] for name in MARKERS} | mix | facts, present)


def cohort_at(play: Play, until: pd.Timestamp | pd.Series, settings: Mapping[str, Any]) -> Cohort:
    """The same, as a model takes it."""
    found = markers_at(play, until, settings)
    # Stakes say more of spending than losses do, which are mostly luck over a few sessions.
    spend = "wagered" if play.rows["wagered"].notna().any() else "net_loss"
    facts = found[["sessions", "last_played", "shared"]].assign(spend=found[spend])
    seen = play.rows.loc[in_window(play, until, settings["window_months"]), ["player", "venue"]]
    seen = seen[seen["venue"] >= 0].drop_duplicates()
    venues = pd.Series(play.venues[seen["venue"]], play.players[seen["player"]], "str")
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
