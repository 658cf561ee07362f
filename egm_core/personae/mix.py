"""How the personae are spread over places and times, with small groups already hidden."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.personae.privacy import hidden_cells, pool_small_rows

NOT_RECORDED = "Not recorded"


@dataclass(frozen=True)
class Dimension:
    label: str
    plural: str
    in_time: bool = False

    @property
    def heading(self) -> str:
        return "Week from" if self.label == "Week" else self.label


DIMENSIONS = {
    "venue": Dimension("Venue", "venues"),
    "machine": Dimension("Machine", "machines"),
    "game": Dimension("Game", "games"),
    "weekday": Dimension("Weekday", "weekdays", True),
    "hour": Dimension("Hour", "hours", True),
    "week": Dimension("Week", "weeks", True),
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

    The table has `dimension`, `venue` (of a machine), `label`, `pooled`, `sessions`, and a column for each group's
    number, empty where the count is hidden.
    """
    places = sessions.assign(
        **{name: sessions[f"{name}_id"].fillna(NOT_RECORDED) for name in ("venue", "machine", "game")}
    )
    parts, effects = {}, {}
    for name in DIMENSIONS:
        keys = ["venue", "machine"] if name == "machine" else [name]
        counts = places.groupby([*keys, "group"]).size().unstack(fill_value=0).reindex(columns=groups, fill_value=0)
        parts[name] = _machines(counts, parts["venue"]) if name == "machine" else _protected(counts, name)
        if len(parts[name]) > 1:
            effects[name] = cramers_v(counts.to_numpy())
    table = pd.concat([part.assign(dimension=name) for name, part in parts.items()], ignore_index=True)
    return table[table["dimension"].isin(list(effects))].rename(columns=str), effects


def cramers_v(counts: np.ndarray) -> float:
    """With Bergsma's correction, without which thousands of small rows look different by chance alone."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    total, (rows, columns) = counts.sum(), counts.shape
    if min(rows, columns) < 2:
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / total)
    phi = ((counts - expected) ** 2 / expected).sum() / total - (rows - 1) * (columns - 1) / (total - 1)
    side = min(size - (size - 1) ** 2 / (total - 1) for size in (rows, columns)) - 1
    return float(np.sqrt(phi / side)) if phi > 0 and side > 0 else 0.0


def _protected(counts: pd.DataFrame, dimension: str, also: np.ndarray | None = None) -> pd.DataFrame:
    large, pool = pool_small_rows(counts)
    labels = [_label(dimension, key) for key in large.index]
    cells = large.to_numpy()
    if pool is not None:
        cells, labels = np.vstack([cells, pool]), [*labels, f"All other {DIMENSIONS[dimension].plural}"]
    shown = pd.DataFrame(np.where(hidden_cells(cells, also), np.nan, cells), columns=list(counts.columns))
    return shown.assign(venue="", label=labels, pooled=np.arange(len(cells)) >= len(large), sessions=cells.sum(axis=1))


def _machines(counts: pd.DataFrame, venues: pd.DataFrame) -> pd.DataFrame:
    # A venue's machines add up to the venue: so each venue is a table of its own, and hides what the venue's row does.
    named = venues[~venues["pooled"]].set_index("label")
    hidden = named[list(counts.columns)].isna()
    tables = [
        _protected(counts.loc[venue], "machine", hidden.loc[venue].to_numpy()).assign(venue=venue)
        for venue in named.index
    ]
    return pd.concat(tables) if tables else venues.head(0)


def _label(dimension: str, key: object) -> str:
    if dimension == "weekday":
        return calendar.day_name[int(str(key))]
    return {"hour": "{:02}:00", "week": "{:%Y-%m-%d}"}.get(dimension, "{}").format(key)
