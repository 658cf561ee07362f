"""When clocks go back they show one hour twice. The order of a machine's rows tells which time is which."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from egm_core.errors import Question
from egm_core.logs.mapping import REPEATED_HOURS
from egm_core.logs.parsing import Parser, Rows
from egm_core.logs.values import zones
from egm_core.logs.values.zones import DAY, SECOND

FIRST, SECOND_TIME, UNPLACED = range(3)
NEAR = 300 * SECOND  # play this close to the edge of the hour runs across it
JITTER = 60 * SECOND  # a step back this small is a late row, and not the clock


def apply_places(parser: Parser, rows: Rows, found: Callable[[], pd.Series]) -> None:
    """Move the rows of the second showing. `found` gives what `place_rows` does."""
    if rows.repeat is None or not (repeated := (rows.repeat > 0) & (rows.faults == 0)).any():
        return
    places = np.full(len(repeated), FIRST)
    places[repeated] = found()[rows.cells.lines[repeated]]
    unplaced, rule = places == UNPLACED, parser.mapping.repeated_hour
    if rule is None and unplaced.any():
        cause = (
            f"In {parser.name}, {rows.cell(parser.columns['timestamp'][-1], int(unplaced.argmax()))} came twice in "
            f"{parser.zone}, at the end of daylight saving, and the order of the rows does not tell which is meant."
        )
        raise Question(cause, "repeated_hour", REPEATED_HOURS, option="--repeated-hour")
    rows.fault(unplaced & (rule == "reject"), f"The clocks of {parser.zone} showed this time twice")
    later = (places == SECOND_TIME) | (unplaced & (rule == "second"))
    rows.values["timestamp"] = rows.values["timestamp"] + later * rows.repeat


def place_rows(pieces: Iterable[Rows], zone: str) -> pd.Series:
    """`FIRST`, `SECOND_TIME` or `UNPLACED` for each row of a repeated hour, by its line."""
    kept, steps = [], np.zeros((2, 2))
    for rows in pieces:
        if rows.wall is None:
            continue
        before, after = (np.greater(*zones.offsets(rows.wall + shift, zone)) for shift in (NEAR, -NEAR))
        if rows.repeat is None and not (before | after).any():
            continue
        frame = _frame(rows).assign(before=before, after=after)[rows.faults == 0]
        kept.append(frame[frame["repeated"] | frame["before"] | frame["after"]])
        # How the rest of the file is ordered: within each machine, and as a whole.
        others = frame[~frame["repeated"]]
        for level, change in enumerate([others.groupby("key")["wall"].diff(), others["wall"].diff()]):
            steps[level] += (change > 0).sum(), (change < 0).sum()
    frame = pd.concat(kept)
    direction = _direction(*steps[0])
    placed = [_place_night(night, direction, steps) for _, night in frame.groupby((frame["wall"] + DAY // 2) // DAY)]
    return pd.concat(placed)


def _frame(rows: Rows) -> pd.DataFrame:
    keys = [rows.ids[name].dictionary_decode().to_pandas() for name in ("machine_id", "player_id") if name in rows.ids]
    numbered = "sequence" in rows.values and not rows.missing["sequence"].any()
    return pd.DataFrame(
        {
            "key": keys[0].fillna(keys[-1]),
            "line": rows.cells.lines,
            "wall": rows.wall,
            "repeated": False if rows.repeat is None else rows.repeat > 0,
            "sequence": rows.values["sequence"] if numbered else None,
        }
    )


def _direction(rises: float, falls: float) -> int:
    """1 for oldest first, -1 for newest first, and 0 for no order."""
    return 1 if falls <= rises / 100 else -1 if rises <= falls / 100 else 0


def _place_night(night: pd.DataFrame, direction: int, steps: np.ndarray) -> pd.Series:
    hour = night[night["repeated"]]
    places = pd.Series(UNPLACED, hour["line"].to_numpy())
    # Where all machines share one timeline, the clock's one step back places them all.
    mingled = (hour["key"] != hour["key"].shift()).sum() > hour["key"].nunique()
    in_order = direction and _direction(*steps[1]) == direction
    if in_order and mingled and (found := _by_step(hour[::direction])) is not None:
        places[found.index] = found
        return places
    for _, machine in night.groupby("key"):
        own = machine[machine["repeated"]]
        numbered = own["sequence"].notna().all() and own["sequence"].is_unique
        if own.empty or not (numbered or direction):
            continue
        own = own.sort_values("sequence") if numbered else own[::direction]
        if (found := _by_step(own)) is not None:
            places[found.index] = found
        elif not (np.diff(own["wall"]) < -JITTER).any():
            places[own["line"].to_numpy()] = _by_neighbours(own, machine[~machine["repeated"]])
    return places


def _by_step(hour: pd.DataFrame) -> pd.Series | None:
    backward = np.diff(hour["wall"], prepend=hour["wall"].iloc[0]) < -JITTER
    return pd.Series(np.cumsum(backward), hour["line"].to_numpy()) if backward.sum() == 1 else None


def _by_neighbours(own: pd.DataFrame, near: pd.DataFrame) -> int:
    """Rows with no step back are in the hour that their play runs into, or out of."""
    runs_in = own["wall"].min() - near["wall"][near["before"]].max() <= NEAR
    runs_out = near["wall"][near["after"]].min() - own["wall"].max() <= NEAR
    return UNPLACED if runs_in == runs_out else FIRST if runs_in else SECOND_TIME
