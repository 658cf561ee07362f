"""Each player's days of play, and what is read from their order: trends and chasing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.risk.play import HOUR

RECENT_DAYS = 90
SHORTEST_SPAN_DAYS = 30  # one evening's play is not a rate of 30 days a month
FEWEST_DAYS = 3  # on each side of a trend, and behind a usual loss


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
        if not known.any():
            return np.zeros(self.size), np.zeros(self.size)
        weights = self.weights * known
        total = np.bincount(self.member, np.where(known, values, 0) * weights, self.size)
        return total, np.bincount(self.member, weights, self.size)


def starts_of(*keys: np.ndarray) -> np.ndarray:
    """Whether each row begins a run of equal keys."""
    begins = np.ones(len(keys[0]), bool)
    begins[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return begins


def days_of(rows: Mapping[str, np.ndarray], begins: np.ndarray) -> dict[str, np.ndarray]:
    """The totals of each day that `begins` marks."""
    by_day = Groups(np.cumsum(begins) - 1, int(begins.sum()), np.ones(len(begins)))
    days = {name: rows[name][begins] for name in ("player", "day", "start")}
    days |= {name: by_day.total(rows[name]) for name in ("played", "duration", "wagered", "cash_in")}
    days["net_loss"] = by_day.total(rows["net_loss"]).round(2)  # a sum of floats must still reach exactly $200
    days["mean_stake"] = by_day.mean(rows["mean_stake"])
    days["end"] = np.maximum.reduceat(rows["end"], np.flatnonzero(begins))
    return days


def trends(days: Mapping[str, np.ndarray], age: np.ndarray, span: np.ndarray) -> dict[str, np.ndarray]:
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


def chasing(days: Mapping[str, np.ndarray], players: Groups, settings: Mapping[str, Any]) -> dict[str, np.ndarray]:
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
