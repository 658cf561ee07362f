"""Turn visits into a stream of log rows in time order, with the true sessions beside them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.logs.schema import BET, BONUS, EVENTS
from egm_core.origins import SIMULATED_PREFIX
from egm_core.simulation.floor import Floor, arrivals
from egm_core.simulation.games import GAMES
from egm_core.simulation.play import MACHINE, NO_GAME, ROW, VISIT, most_rows, play_in_turn
from egm_core.simulation.styles import STYLE_NAMES, Habits, draw_habits

VISITS_AT_A_TIME = 4_000  # about half a million rows
NO_CARD = -1

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Played:
    log: pa.Table  # the next rows of the log; money as exact decimals
    truth: pd.DataFrame  # the sessions that began since the last piece, whose rows may run on into the next


def player_id(player: int) -> str:
    return f"{SIMULATED_PREFIX}P{player + 1}"


def venue_ids(floor: Floor) -> pa.Array:
    return _numbered(f"{SIMULATED_PREFIX}V", len(floor.venue_starts) - 1)


def play(floor: Floor, visits: Iterable[pd.DataFrame] | None = None) -> Iterator[Played]:
    """Play the floor's own visits, or the caller's, in pieces of bounded size.

    `visits` are frames in order of `arrival` (a time without zone), with `player` (a number from 0), `carded`,
    `style` (an index of `STYLES`) and `venue` (from 0). A column such as `stake_scale` or `refill_scale`
    multiplies that one of the `Habits`. A player starts on the game nearest to `favourite` (from 1), if given.
    """
    seats = _Seats(floor)
    waiting: Columns = {}
    for frame in arrivals(floor) if visits is None else visits:
        for first in range(0, len(frame), VISITS_AT_A_TIME):
            rows, truth = seats.take(frame.iloc[first : first + VISITS_AT_A_TIME])
            rows = {name: np.concatenate([waiting[name], rows[name]]) for name in waiting} or rows
            order = np.argsort(rows["time"], kind="stable")
            # No later visit can write a row before the latest arrival.
            settled = np.count_nonzero(rows["time"] < seats.latest_arrival)
            waiting = {name: values[order[settled:]] for name, values in rows.items()}
            yield Played(seats.log({name: values[order[:settled]] for name, values in rows.items()}), truth)
    if waiting:
        yield Played(seats.log(waiting), truth.iloc[:0])


class _Seats:
    """What lasts from one visit to the next: who is busy until when, and the credit left in each machine."""

    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self.rng = np.random.default_rng([floor.seed, 1])
        self.machines = np.zeros(floor.machines, MACHINE)
        self.player_free_at = np.zeros(0, np.int64)
        self.latest_arrival = 0
        self.machine_ids = _numbered(f"{SIMULATED_PREFIX}M", floor.machines)
        self.venue_ids = venue_ids(floor)

    def take(self, frame: pd.DataFrame) -> tuple[Columns, pd.DataFrame]:
        """These visits' rows, visit by visit, and their true sessions."""
        visits = self._checked(frame)
        opening, closing = draw_habits(visits["style"], self.floor.overlap, self.rng)
        for habit in Habits._fields:
            scale = np.asarray(frame.get(f"{habit}_scale", 1.0))
            opening[habit] *= scale
            closing[habit] *= scale
        visits["favourite"] = frame.get("favourite", 0)
        visits["cap"] = self.floor.caps(frame)
        visits["plays"] = np.maximum(opening["plays"] + self.rng.random(len(visits)), 1)
        newcomers = max(visits["player"].max() + 1 - len(self.player_free_at), 0)
        self.player_free_at = np.pad(self.player_free_at, (0, newcomers))

        rows = np.empty(most_rows(visits["plays"]), ROW)
        ends, venue_starts = np.empty(len(visits), np.int64), self.floor.venue_starts
        play_in_turn(ends, visits, opening, closing, venue_starts, self.machines, self.player_free_at, rows, self.rng)
        counts = np.diff(ends, prepend=0)
        carded = frame["carded"].to_numpy(bool)
        columns = {name: rows[name][: ends[-1]] for name in ROW.names or ()}
        columns["machine"], columns["venue"] = visits["machine"].repeat(counts), visits["venue"].repeat(counts)
        columns["card"] = np.where(carded, visits["player"], NO_CARD).repeat(counts)
        stakes = np.where(np.isin(columns["event"], [BET, BONUS]), columns["amount"], 0)
        truth = {
            "machine_id": self.machine_ids.take(visits["machine"]).to_pandas(),
            "start": columns["time"][ends - counts].astype("datetime64[s]"),
            "end": columns["time"][ends - 1].astype("datetime64[s]"),
            "rows": counts,
            "style": np.array(STYLE_NAMES)[visits["style"]],
            "player_id": [player_id(player) for player in visits["player"]],
            "carded": carded,
            "staked": np.add.reduceat(stakes, ends - counts) / 100,
        }
        return columns, pd.DataFrame(truth)

    def _checked(self, frame: pd.DataFrame) -> np.ndarray:
        """The visits as records. The compiled code checks no index, so that is done here."""
        visits = np.zeros(len(frame), VISIT)
        visits["arrival"] = frame["arrival"].to_numpy("datetime64[s]").astype(np.int64)
        for name, end in {"player": np.inf, "style": len(STYLE_NAMES), "venue": len(self.venue_ids)}.items():
            given = frame[name].to_numpy()
            if not ((given >= 0) & (given < end)).all():
                raise ValueError(f"A visit's {name} must be at least 0 and below {end}.")
            visits[name] = given
        if (np.diff(visits["arrival"], prepend=self.latest_arrival) < 0).any():
            raise ValueError("Visits must come in order of arrival.")
        self.latest_arrival = visits["arrival"][-1]
        return visits

    def log(self, rows: Columns) -> pa.Table:
        cards = pa.array(rows["card"], mask=rows["card"] == NO_CARD).dictionary_encode()
        card_ids = pa.array([player_id(player) for player in cards.dictionary.to_pylist()], pa.string())
        return pa.table(
            {
                "machine_id": _coded(rows["machine"], self.machine_ids),
                "timestamp": rows["time"].astype("datetime64[s]"),
                "event": _coded(rows["event"], pa.array(EVENTS)),
                "amount": _money(rows["amount"]),
                "win": _money(rows["win"], mask=rows["win"] == 0),
                "credit": _money(rows["credit"]),
                "game_id": _coded(rows["game"], _numbered("G", GAMES), mask=rows["game"] == NO_GAME),
                "player_id": pa.DictionaryArray.from_arrays(cards.indices, card_ids),
                "venue_id": _coded(rows["venue"], self.venue_ids),
            }
        )


def _numbered(prefix: str, count: int) -> pa.Array:
    return pa.array([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def _coded(codes: np.ndarray, names: pa.Array, mask: np.ndarray | None = None) -> pa.Array:
    return pa.DictionaryArray.from_arrays(pa.array(codes.astype(np.int32), mask=mask), names)


def _money(cents: np.ndarray, mask: np.ndarray | None = None) -> pa.Array:
    return pa.array(cents, mask=mask).view(pa.decimal64(18, 2)).cast(pa.decimal128(18, 2))
