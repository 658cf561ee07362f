"""Carded sessions or player ratings in the one form that markers come from, with each card given to its player."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.ordering import order_by
from egm_core.risk.markers import EDITION

HOUR, DAY = 3_600, 86_400
MONTH_DAYS = 365.25 / 12
NIGHT = 6 * HOUR  # from midnight. A day of play begins when the night ends, so a late evening stays one day.

TEXTS = ("player_id", "machine_id", "venue_id", "game_id", "persona")
# `duration` is in seconds. `played` is 0 for a row that holds a player's money but is no session of play.
NUMBERS = (
    "played", "duration", "bets", "wagered", "net_loss", "mean_stake", "max_stake", "top_stake_share",
    "cash_ins", "cash_in", "games",
)  # fmt: skip
# A card moved to the next machine is often closed on the last one a little late.
OVERLAP_SECONDS = 300


@dataclass(frozen=True)
class Play:
    """`rows` go by player and then by time. Times are seconds since 1970; names are positions, or -1 for none."""

    rows: pd.DataFrame
    players: pd.Index
    venues: pd.Index
    personae: pd.Index
    time_zone: str
    edition: int  # of the markers' definitions

    @property
    def last(self) -> pd.Timestamp:
        return pd.Timestamp(int(self.rows["end"].max()), unit="s", tz="UTC")

    def open_since(self, time: int) -> int:
        """The start of the earliest row that had not ended before this time, or else the time itself."""
        return int(self.rows["start"].to_numpy()[self.rows["end"] >= time].min(initial=time))


def prepare(
    sessions: pd.DataFrame, links: pd.DataFrame | None = None, time_zone: str = "UTC", edition: int = EDITION
) -> Play:
    """`sessions` has `player_id`, `start`, `end`, and those of `TEXTS` and `NUMBERS` that the data can give."""
    sessions = sessions.assign(**{name: None for name in TEXTS if name not in sessions})
    rows = sessions.reindex(columns=list(NUMBERS)).astype(float).fillna({"played": 1})
    rows["start"], rows["end"] = epoch(sessions["start"]), epoch(sessions["end"])
    for name in ("machine", "game"):
        rows[name] = pd.factorize(sessions[f"{name}_id"])[0].astype(np.int32)
    venue, venues = pd.factorize(sessions["venue_id"], sort=True)
    persona = pd.Categorical(sessions["persona"])  # a persona that nobody played keeps its place in the mix
    rows["venue"], rows["persona"] = venue.astype(np.int32), persona.codes
    rows["top_bets"] = rows["bets"] * rows.pop("top_stake_share")
    rows["machine_top_bets"] = rows["top_bets"] * _at_machines_highest(rows)
    if edition > 1:  # the first took all play without a machine for one machine's
        rows["machine_top_bets"] = rows["machine_top_bets"].where(rows["machine"] >= 0)
    local = epoch(sessions["start"].dt.tz_convert(time_zone).dt.tz_localize(None))
    rows["day"] = (local - NIGHT) // DAY
    rows["night"] = _night_share(local, rows["duration"].to_numpy())

    card, cards = pd.factorize(sessions["player_id"])
    owner, players = pd.factorize(owners(pd.Series(cards, dtype="str"), links), sort=True)
    rows["player"] = np.append(owner, -1)[card]
    order = order_by(rows["player"].to_numpy(), rows["start"].to_numpy())[np.count_nonzero(card < 0) :]
    del rows["max_stake"]
    rows = pd.DataFrame({name: rows.pop(name).to_numpy()[order] for name in list(rows)}, copy=False)
    rows["shared"] = in_two_places(rows)
    return Play(rows, pd.Index(players, name="player_id"), pd.Index(venues), persona.categories, time_zone, edition)


def epoch(times: pd.Series) -> np.ndarray:
    return times.dt.as_unit("s").astype("int64").to_numpy()


def _at_machines_highest(rows: pd.DataFrame) -> pd.Series:
    # The highest so far, not the highest ever: a later stake must not change an earlier marker.
    in_order = rows[["end", "machine", "max_stake"]].dropna()
    in_order = in_order.take(order_by(in_order["end"].to_numpy()))
    highest = in_order.groupby("machine")["max_stake"].cummax()
    return rows["max_stake"] >= highest.reindex(rows.index)


def _night_share(start: np.ndarray, duration: np.ndarray) -> np.ndarray:
    if not (start % DAY).any():  # dates without times
        return np.full(len(start), np.nan)

    def night_until(time: np.ndarray) -> np.ndarray:
        return time // DAY * NIGHT + np.minimum(time % DAY, NIGHT)

    length = np.fmax(duration, 1).astype(np.int64)
    return (night_until(start + length) - night_until(start)) / length


def owners(cards: pd.Series, links: pd.DataFrame | None) -> pd.Series:
    """The player of each card. A card without a link is its own player."""
    if links is None or links.empty:
        return cards
    return cards.map(links.set_index("card")["player"]).fillna(cards).astype("str")


def in_two_places(rows: pd.DataFrame) -> np.ndarray:
    """Whether each session overlaps an earlier one of its player's on another machine. Rows go by player and time."""
    player, machine, start = (rows[name].to_numpy() for name in ("player", "machine", "start"))
    # A session of unknown length, such as one left open overnight, is no evidence of where the card was.
    end = np.where(rows["duration"].notna() & (machine >= 0), rows["end"], start)
    busy_until = pd.Series(end).groupby(player).cummax().to_numpy()
    latest = np.maximum.accumulate(np.where(end == busy_until, np.arange(len(rows)), 0))
    earlier = np.roll(latest, 1)
    overlap = np.minimum(end, end[earlier]) - start
    follows = (player == player[earlier]) & (earlier < np.arange(len(rows)))
    return follows & (machine != machine[earlier]) & (overlap > OVERLAP_SECONDS)
