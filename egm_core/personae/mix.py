"""How the personae are spread over places and times, with small groups already hidden."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.personae.privacy import SMALLEST, hidden_cells, pool_small_rows, share_subtotals

NOT_RECORDED = "Not recorded"


@dataclass(frozen=True)
class Dimension:
    label: str
    heading: str
    in_time: bool = False
    # Where some of its rows add up to some of this other table's, as games do on one-game machines, subtracting
    # one table from the other would undo the hiding. Its counts are then rounded.
    may_nest: str | None = None


DIMENSIONS = {
    "venue": Dimension("Venue", "Venue"),
    "machine": Dimension("Machine", "Machine"),
    "game": Dimension("Game", "Game", may_nest="machine"),
    "weekday": Dimension("Weekday", "Weekday", True),
    "hour": Dimension("Hour", "Hour", True),
    "week": Dimension("Week", "Week from", True, may_nest="weekday"),
}


def local_times(starts: pd.Series, time_zone: str) -> pd.DataFrame:
    """The weekday, hour, week (its Monday) and month of each start, on the wall clock."""
    clock = starts.dt.tz_convert(time_zone).dt.tz_localize(None).to_numpy()
    days = clock.astype("datetime64[D]")
    weekday = (days.astype(np.int64) + 3) % 7  # 1970 began on a Thursday
    hour = (clock - days) // np.timedelta64(1, "h")
    parts = {"weekday": weekday, "hour": hour, "week": days - weekday, "month": clock.astype("datetime64[M]")}
    return pd.DataFrame(parts, starts.index)


def mix(sessions: pd.DataFrame, groups: Sequence[int]) -> tuple[pd.DataFrame, dict[str, float]]:
    """Sessions by every dimension and `group`, and Cramér's V for each dimension that has two rows or more.

    The table has `dimension`, `venue` (of a machine), `label`, `pooled`, `rounded`, `sessions`, and a column for each
    group's number, empty where the count is hidden.
    """
    names = {name: sessions[f"{name}_id"].fillna(NOT_RECORDED) for name in ("venue", "machine", "game")}
    places = sessions.assign(**{name: values.astype("category") for name, values in names.items()})
    keys = {name: ["venue", "machine"] if name == "machine" else [name] for name in DIMENSIONS}
    parts: dict[str, pd.DataFrame] = {}
    effects = {}
    for name, dimension in DIMENSIONS.items():
        counts = places.groupby([*keys[name], "group"]).size().unstack(fill_value=0)[list(groups)]
        if name == "machine":
            parts[name] = _machines(counts, parts["venue"])
        else:
            sides = [name, dimension.may_nest] if dimension.may_nest else []
            rounded = bool(sides) and share_subtotals(
                *(places.groupby(keys[side]).ngroup().to_numpy() for side in sides)
            )
            parts[name] = _protected(counts, name, rounded=rounded)
        if len(parts[name]) > 1:
            effects[name] = cramers_v(counts.to_numpy())
    table = pd.concat([part.assign(dimension=name) for name, part in parts.items()], ignore_index=True)
    return table[table["dimension"].isin(list(effects))].rename(columns=str), effects


def cramers_v(counts: np.ndarray) -> float:
    """With Bergsma's correction, without which thousands of small rows look different. 0 if chance could give it."""
    from scipy.special import chdtrc

    total, (rows, columns) = counts.sum(), counts.shape
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / total)
    chi_squared, degrees = ((counts - expected) ** 2 / expected).sum(), (rows - 1) * (columns - 1)
    side = min(size - (size - 1) ** 2 / (total - 1) for size in (rows, columns)) - 1
    if side <= 0 or chdtrc(degrees, chi_squared) > 0.01:
        return 0.0
    return float(np.sqrt((chi_squared / total - degrees / (total - 1)) / side))


def _protected(
    counts: pd.DataFrame, dimension: str, also: np.ndarray | None = None, rounded: bool = False
) -> pd.DataFrame:
    cells, large = pool_small_rows(counts.to_numpy())
    labels = [_label(dimension, key) for key in counts.index[large]]
    pooled = np.arange(len(cells)) >= len(labels)
    hidden = hidden_cells(cells, also)
    if rounded:
        cells = (cells + SMALLEST // 2) // SMALLEST * SMALLEST
    shown = dict(zip(counts.columns, np.where(hidden, np.nan, cells).T, strict=True))
    labels += [f"All other {dimension}s"] * int(pooled.any())
    sessions = np.maximum(cells.sum(axis=1), SMALLEST)
    return pd.DataFrame(
        {"venue": "", "label": labels, "pooled": pooled, "rounded": rounded, "sessions": sessions, **shown}
    )


def _machines(counts: pd.DataFrame, venues: pd.DataFrame) -> pd.DataFrame:
    # A venue's machines add up to the venue: so each venue is a table of its own, and hides what the venue's row does.
    named = venues[~venues["pooled"]]
    hidden = dict(zip(named["label"], named[list(counts.columns)].isna().to_numpy(), strict=True))
    tables = [
        _protected(own.droplevel("venue"), "machine", hidden[venue]).assign(venue=venue)
        for venue, own in counts.groupby(level="venue")
        if venue in hidden
    ]
    return pd.concat(tables) if tables else venues.head(0)


def _label(dimension: str, key: object) -> str:
    if dimension == "weekday":
        return calendar.day_name[int(str(key))]
    return {"hour": "{:02}:00", "week": "{:%Y-%m-%d}"}.get(dimension, "{}").format(key)
