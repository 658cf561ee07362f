"""Adding a file of ratings to the stored ones, so that nothing counts twice and nothing is replaced unasked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.origins import REAL, SIMULATED, SIMULATED_PREFIX, origins_of
from egm_core.risk.inputs import InputFile
from egm_core.risk.play import OVERLAP_SECONDS

_PLACES = ("machine_id", "venue_id")
_FIGURES = ("duration", "bets", "mean_stake", "wagered", "cash_in", "net_loss")
_WIDEST_SHIFT = pd.Timedelta(hours=14)  # of a clock set to another zone
_MANY = 20  # ratings: half of so many do not have a stored one's figures by chance, whatever their dates


@dataclass(frozen=True)
class Combined:
    ratings: pd.DataFrame
    added: int
    replaced: int


def combine(stored: pd.DataFrame, new: pd.DataFrame, file: InputFile) -> Combined:
    """A rating that is stored already counts once. One that seems to be, in another form, is asked about."""
    stored, new = _without_simulated(stored, new, file)
    known = [name for name in (*_PLACES, *_FIGURES) if stored[name].notna().any() and new[name].notna().any()]
    stored_keys, new_keys = _keys(stored, new, ["player_id", "start", *known], one_to_one=True)
    twin = pd.Index(stored_keys).get_indexer(new_keys)
    fresh, repeats = new[twin < 0], new[twin >= 0].set_axis(stored.index[twin[twin >= 0]])
    if len(repeats):
        file.notes.append(f"Counted once: {wording.count(len(repeats), 'rating')} that had been added before.")
        stored = stored.fillna(repeats)  # a fuller export fills gaps
        stored["end"] = stored["end"].mask(stored["end"] == stored["start"], repeats["end"]).fillna(stored["end"])
    replaced = _replaced(stored.drop(repeats.index), fresh, new, [n for n in known if n in _FIGURES], file)
    if len(replaced):
        file.notes.append(f"Replaced {wording.count(len(replaced), 'earlier rating')}.")
    return Combined(pd.concat([stored.drop(replaced), fresh], ignore_index=True), len(fresh), len(replaced))


def _without_simulated(stored: pd.DataFrame, new: pd.DataFrame, file: InputFile) -> tuple[pd.DataFrame, pd.DataFrame]:
    before, coming = (origins_of(part["player_id"].unique()) for part in (stored, new))
    if before | coming != {REAL, SIMULATED} or len(before) > 1:
        return stored, new
    is_old, is_new = (part["player_id"].str.startswith(SIMULATED_PREFIX) for part in (stored, new))
    example = pd.concat([stored["player_id"][is_old], new["player_id"][is_new]]).iloc[0]
    choices = {"mix": "Keep both, and mark all that follows as partly simulated"}
    if REAL in coming:
        choices = {"drop": "Keep only the real players' ratings"} | choices
    if (
        file.ask(f"This would put simulated players, such as {example}, among real ones.", "simulated", choices)
        == "mix"
    ):
        return stored, new
    file.notes.append(f"Left out {wording.count(is_old.sum() + is_new.sum(), 'simulated rating')}.")
    return stored[~is_old], new[~is_new]


def _replaced(
    stored: pd.DataFrame, fresh: pd.DataFrame, new: pd.DataFrame, figures: list[str], file: InputFile
) -> pd.Index:
    """The stored ratings that the user wants the `fresh` part of the `new` ones to replace."""
    if stored.empty or fresh.empty:
        return stored.index[:0]
    reach = None if len(fresh) >= _MANY and len(figures) > 1 else _WIDEST_SHIFT
    again, copies = _at_same_time(fresh, stored, file.time_zone), _alike(fresh, stored, figures, reach)
    # A few ratings look alike by chance. Most of a file, or of its part that the stored ones cover, do not.
    covered = fresh["start"].between(stored["start"].min(), stored["start"].max())
    copied = copies.mean() >= 0.5 or (covered.sum() >= _MANY and copies[covered].mean() >= 0.5)
    if not (again := again | (copies & copied)).any():
        return stored.index[:0]
    twins = _at_same_time(stored, fresh, file.time_zone) | (_alike(stored, fresh[again], figures, reach) & copied)
    elsewhere = stored["venue_id"].notna() & ~stored["venue_id"].isin(new["venue_id"]) & new["venue_id"].notna().any()
    span = twins | (stored["start"].between(new["start"].min(), new["start"].max()) & ~elsewhere)
    first = fresh[again].iloc[0]
    choice = file.ask(
        f"{again.sum():,} of its ratings may be stored already, with other figures, times or ids. The first is "
        f"{first['player_id']}, line {first.name:,}, {first['start'].tz_convert(file.time_zone):%Y-%m-%d %H:%M}.",
        "overlap",
        {
            "correct": f"They correct the {twins.sum():,} stored like them, which go",
            "replace": f"The file is the whole record of its period: the {span.sum():,} stored that it lacks go",
            "add": "They are other sessions: add them",
        },
    )
    return stored.index[{"correct": twins, "replace": span, "add": twins & False}[choice]]


def _at_same_time(ours: pd.DataFrame, theirs: pd.DataFrame, time_zone: str) -> pd.Series:
    """Whether the other side has each player begin at that minute, sit there meanwhile, or play that day untimed."""

    def by_day(ratings: pd.DataFrame) -> pd.DataFrame:
        local = ratings["start"].dt.tz_convert(time_zone).dt.tz_localize(None)
        day = local.dt.normalize()
        return pd.DataFrame(
            {"player": ratings["player_id"], "day": day, "untimed": (local == day).groupby(day).transform("all")}
        )

    our_days, their_days = by_day(ours), by_day(theirs)
    our_keys, their_keys = _keys(our_days, their_days, ["player", "day"])
    same = np.isin(our_keys, their_keys[their_days["untimed"]]) | (np.isin(our_keys, their_keys) & our_days["untimed"])
    for direction in ("backward", "forward"):
        other = _nearest(ours, theirs, ["player_id"], direction)
        apart = (ours["start"] - other["start"]).dt.total_seconds().abs()
        together = (other["end"].clip(upper=ours["end"]) - other["start"].clip(lower=ours["start"])).dt.total_seconds()
        two_machines = (
            ours["machine_id"].notna() & other["machine_id"].notna() & (ours["machine_id"] != other["machine_id"])
        )
        same |= (apart < 60) | ((together > OVERLAP_SECONDS) & ~two_machines)
    return same


def _alike(ours: pd.DataFrame, theirs: pd.DataFrame, figures: list[str], reach: pd.Timedelta | None) -> pd.Series:
    """Whether the other side has each rating's figures: at its time under another id, or for its player in reach."""
    if not figures or theirs.empty:
        return pd.Series(False, ours.index)
    apart = (_nearest(ours, theirs, ["player_id", *figures], "nearest")["start"] - ours["start"]).abs()
    return (apart.notna() if reach is None else apart <= reach) | np.isin(*_keys(ours, theirs, ["start", *figures]))


def _nearest(ours: pd.DataFrame, theirs: pd.DataFrame, names: list[str], direction: str) -> pd.DataFrame:
    """For each of ours, the next of theirs in time that is equal in these columns."""
    our_keys, their_keys = _keys(ours, theirs, names)
    left = pd.DataFrame({"key": our_keys, "time": ours["start"]}).sort_values("time")
    right = theirs[["start", "end", "machine_id"]].assign(key=their_keys, time=theirs["start"]).sort_values("time")
    return pd.merge_asof(left, right, "time", by="key", direction=direction).set_axis(left.index).reindex(ours.index)


def _keys(
    first: pd.DataFrame, second: pd.DataFrame, names: list[str], one_to_one: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A number a row, shared by rows that are equal in these columns. `one_to_one` tells a side's copies apart."""
    both = pd.concat([first[names], second[names]], ignore_index=True).round(dict.fromkeys(_FIGURES, 2))
    keys = np.split(both.groupby(names, dropna=False, sort=False).ngroup().to_numpy(), [len(first)])
    if one_to_one:
        keys = [side + len(both) * pd.Series(side).groupby(side).cumcount().to_numpy() for side in keys]
    return keys[0], keys[1]
