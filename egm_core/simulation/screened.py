"""Regular players with PGSI screens, whose risk shows only noisily in their play.

A hidden liability drives the nine answers. A second hidden trait, involvement, follows it loosely, and each habit
follows involvement loosely in turn. The first link is set so that involvement itself, if a model could see it,
would reach an AUC of 0.82, the top of the published range. No model of the play can do better than that.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.logs.schema import BET, BONUS, CASH_IN
from egm_core.simulation.floor import DAY, FIRST_DAY, MACHINES_PER_VENUE, Floor
from egm_core.simulation.playing import Played, player_id

INVOLVEMENT_FOLLOWS_LIABILITY, HABIT_FOLLOWS_INVOLVEMENT, ITEM_FOLLOWS_LIABILITY = 0.64, 0.6, 0.8
ANSWERS = ("Never", "Sometimes", "Most of the time", "Almost always")
ANSWER_STEPS = (0.75, 1.55, 2.1)  # about one in nine then totals 8 or more
SCREENED, SCREENED_LATER, REPLACED = 0.65, 0.2, 0.05  # shares of players
HEAVY_DAYS, HEAVY_FACTOR = 0.12, 3.0
FIRST_PLAYER = 500_000  # clear of the players of a simulated floor
FEWEST_MACHINES = 1_000  # which gives ids of four digits, clear of a small floor's
PLAYERS_PER_VENUE = 700
_HABITS = ("frequency", "length", "stake", "pace", "refill", "night", "chasing", "escalation")


@dataclass(frozen=True)
class Population:
    floor: Floor
    visits: pd.DataFrame  # as `playing.play` takes them
    screens: pd.DataFrame
    later_screens: pd.DataFrame  # of other players, for revalidation
    links: pd.DataFrame
    truth: pd.DataFrame  # each player's involvement and PGSI total


def population(players: int, months: int, seed: int) -> Population:
    rng = np.random.default_rng([seed, 7])
    days, venues = round(months * 30.4), max(3, players // PLAYERS_PER_VENUE)
    floor = Floor(max(FEWEST_MACHINES, venues * MACHINES_PER_VENUE), days, seed)

    def following(source: np.ndarray, closeness: float) -> np.ndarray:
        return closeness * source + np.sqrt(1 - closeness**2) * rng.normal(size=players)

    liability = rng.normal(size=players)
    involvement = following(liability, INVOLVEMENT_FOLLOWS_LIABILITY)
    habits = {name: following(involvement, HABIT_FOLLOWS_INVOLVEMENT) for name in _HABITS}
    answers = np.array([np.searchsorted(ANSWER_STEPS, following(liability, ITEM_FOLLOWS_LIABILITY)) for _ in range(9)])

    replaced_on = np.where(rng.random(players) < REPLACED, rng.integers(days, size=players), days)
    visits = _visits(habits, floor, venues, replaced_on, rng)
    cards = np.array([player_id(FIRST_PLAYER + number) for number in range(2 * players)]).reshape(2, players)
    links = pd.DataFrame({"old_card": cards[0], "new_card": cards[1]})[replaced_on < days]

    draw = rng.random(players)
    first, later = draw < SCREENED, draw > 1 - SCREENED_LATER
    screened_on = days - 1 - rng.integers(30, size=players) - 30 * first
    screens = pd.DataFrame(
        {
            "player_id": np.where(screened_on >= replaced_on, cards[1], cards[0]),
            "screen_date": (FIRST_DAY + screened_on * DAY).astype("datetime64[D]").astype(str),
            "sampling": "random",
            **{f"pgsi_{item}": np.array(ANSWERS)[given] for item, given in enumerate(answers, 1)},
        }
    )
    truth = pd.DataFrame({"involvement": involvement, "pgsi": answers.sum(axis=0)})
    return Population(floor, visits, screens[first], screens[later], links, truth)


def _visits(
    habits: dict[str, np.ndarray], floor: Floor, venues: int, replaced_on: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    players = len(replaced_on)
    daily = np.minimum(0.055 * np.exp(0.7 * habits["frequency"]), 0.7)
    chases = np.minimum(0.15 * np.exp(0.8 * habits["chasing"]), 0.9)
    growth = 0.35 * habits["escalation"]
    # The kernel plays visits that are already planned, so chasing follows a heavy day, which is usually a loss.
    days, heavy = [], np.zeros(players, bool)
    for day in range(floor.days):
        drift = np.exp(growth * (day / floor.days - 0.5))
        comes = (rng.random(players) < daily * drift) | (heavy & (rng.random(players) < chases))
        heavy = comes & (rng.random(players) < HEAVY_DAYS)
        days.append(np.column_stack([np.flatnonzero(comes), np.full(comes.sum(), day), heavy[comes]]))
    player, day_of, is_heavy = np.concatenate(days).T
    count = len(player)

    def scale(habit: str, spread: float) -> np.ndarray:
        return np.exp(spread * habits[habit][player])

    late = rng.random(count) < 0.06 * scale("night", 0.8)
    hour = np.where(late, rng.uniform(23.5, 27, count), rng.triangular(9, 19.5, 23, count))
    stake = 2 * scale("stake", 0.55) * np.exp(growth[player] * (day_of / floor.days - 0.5))
    usual_style, style = (
        rng.choice(len(floor.style_shares()), size, p=floor.style_shares()) for size in (players, count)
    )
    visits = {
        "arrival": FIRST_DAY + day_of * DAY + (3_600 * hour).astype(int),
        "player": FIRST_PLAYER + player + players * (day_of >= replaced_on[player]),
        "carded": True,
        "style": np.where(rng.random(count) < 0.5, usual_style[player], style),
        "venue": rng.integers(venues, size=players)[player],
        "stake_scale": stake,
        "note_scale": stake,
        "plays_scale": 0.45 * scale("length", 0.4) * np.where(is_heavy, HEAVY_FACTOR, 1),
        "refill_scale": scale("refill", 0.7) * np.where(is_heavy, HEAVY_FACTOR, 1),
        "gap_scale": scale("pace", -0.12),
    }
    return pd.DataFrame(visits).sort_values("arrival", kind="stable", ignore_index=True)


def ratings(pieces: Iterable[Played]) -> pd.DataFrame:
    """What a loyalty system would export of this play: one row a session."""
    sessions, totals = [], []
    keys = np.zeros(0, np.int64)  # of the sessions so far: the machine, then the start
    for piece in pieces:
        machines, events = (piece.log[name].combine_chunks() for name in ("machine_id", "event"))
        machine = pd.Index(machines.dictionary.to_pylist()).get_indexer(piece.truth["machine_id"])
        sessions.append(piece.truth.set_axis(_key(machine, piece.truth["start"].to_numpy())))
        keys = np.sort(np.concatenate([keys, sessions[-1].index]), kind="stable")
        key = keys[
            np.searchsorted(keys, _key(machines.indices.to_numpy(), piece.log["timestamp"].to_numpy()), "right") - 1
        ]
        event = events.indices.to_numpy()
        amount, win = (piece.log[name].cast(pa.float64()).fill_null(0).to_numpy() for name in ("amount", "win"))
        rows = pa.table(
            {"key": key, "bets": event == BET, "won": win, "cash_ins": event == CASH_IN,
             "wagered": amount * np.isin(event, [BET, BONUS]), "cash_in": amount * (event == CASH_IN)}
        )  # fmt: skip
        names = {name: piece.log[name].combine_chunks() for name in ("venue_id", "game_id")}
        _, firsts = np.unique(key[event == BET], return_index=True)
        firsts = np.flatnonzero(event == BET)[firsts]
        named = pd.DataFrame({name: column.take(firsts).to_pylist() for name, column in names.items()}, key[firsts])
        sums = rows.group_by("key").aggregate([(name, "sum") for name in rows.column_names[1:]]).to_pandas()
        totals.append(sums.set_index("key").rename(columns=lambda name: name.removesuffix("_sum")).join(named))
    ways = {name: "first" if name.endswith("_id") else "sum" for name in totals[0]}
    summed = pd.concat(totals).groupby(level=0).agg(ways).round(2)
    rated = pd.concat(sessions)[["player_id", "machine_id", "start", "end"]].join(summed)
    return rated[rated["bets"] > 0].reset_index(drop=True)


def _key(machine: np.ndarray, time: np.ndarray) -> np.ndarray:
    return machine.astype(np.int64) << 32 | (time.astype("datetime64[s]") - FIRST_DAY).astype(np.int64)
