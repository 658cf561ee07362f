"""How the personae are spread over places and times, exactly or as partners may see it."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.personae import privacy
from egm_core.personae.regulars import shared_chi_squared
from egm_core.personae.shifts import shared_by_shares, shifted_shares

NOT_RECORDED = "Not recorded"


@dataclass(frozen=True)
class Dimension:
    label: str
    heading: str
    in_time: bool = False


DIMENSIONS = {
    "venue": Dimension("Venue", "Venue"),
    "machine": Dimension("Machine", "Machine"),
    "game": Dimension("Game", "Game"),
    "weekday": Dimension("Weekday", "Weekday", True),
    "hour": Dimension("Hour", "Hour", True),
    "week": Dimension("Week", "Week from", True),
}


def local_times(starts: pd.Series, time_zone: str) -> pd.DataFrame:
    """The weekday, hour, week (its Monday) and month of each start, on the wall clock."""
    hours = starts.dt.tz_convert(time_zone).dt.tz_localize(None).to_numpy().astype("datetime64[h]").view(np.int64)
    day, first = hours // 24, hours.min(initial=hours.max(initial=0)) // 24
    days = np.arange(first, day.max(initial=first) + 1).astype("datetime64[D]")  # a calendar is slow, so each day once
    weekday = (days.view(np.int64) + 3) % 7  # 1970 began on a Thursday
    day -= first
    parts = {
        "weekday": weekday.astype(np.int8)[day],
        "hour": (hours % 24).astype(np.int8),
        "week": (days - weekday).astype("datetime64[s]")[day],
        "month": days.astype("datetime64[M]").astype("datetime64[s]")[day],
    }
    return pd.DataFrame(parts, starts.index, copy=False)


def recorded(ids: pd.Series) -> pd.Series:
    """The ids as categories in their order, with NOT_RECORDED where there is none."""
    ids = ids.astype("category")
    return ids.cat.set_categories(sorted({*ids.cat.categories, NOT_RECORDED})).fillna(NOT_RECORDED)


@dataclass(frozen=True)
class Standout:
    """The persona whose share differs most surely: in one row from the others or, by week, from one week on."""

    group: int
    label: str
    rose: bool
    share: str  # in words, since of a few sessions only a bound is told
    otherwise: str
    sure: bool = False  # enough to lead a page, of which there are many, each with several dimensions


def mix(
    sessions: pd.DataFrame, groups: Sequence[int], exact: bool = False, veil: privacy.Veil | None = None
) -> tuple[pd.DataFrame, dict[str, float], dict[str, Standout]]:
    """Sessions by every dimension and `group`; and for each dimension of two rows or more, Cramér's V and any standout.

    The table has `dimension`, `venue` (of a machine), `label`, `pooled`, `sessions`, and a column for each group's
    number, empty where the count is hidden.
    """
    names = {name: recorded(sessions[f"{name}_id"]) for name in ("venue", "machine", "game")}
    places = sessions.assign(**names, column=pd.Categorical(sessions["group"], groups).codes)
    person = places["person"].to_numpy()
    places["regular"] = np.where((np.bincount(person) > 1)[person], person, -1)
    parts: dict[str, pd.DataFrame] = {}
    effects, standouts, column = {}, {}, places["column"].to_numpy()
    for name in DIMENSIONS:
        row, keys = pd.factorize(places[name], sort=True)
        if name != "machine":
            parts[name] = _table(places, name, row, keys, groups, exact, veil=veil)
        else:
            parts[name] = parts["venue"].head(0) if veil else _machines(places, groups, parts["venue"], exact)
        if len(parts[name]) > 1:
            if name == "machine":  # one that has moved has a row at each venue
                row, _ = pd.factorize(pd.factorize(places["venue"], sort=True)[0] * len(keys) + row, sort=True)
            counts = _counts(row, column, len(groups))
            # Regulars only lessen a difference, so none need be looked for where there is none.
            effects[name] = cramers_v(counts) and cramers_v(
                counts, shared_chi_squared(row, column, places["regular"].to_numpy(), counts)
            )
            standout = _standout(places, row, counts, name, set(parts[name]["label"]), groups, exact)
            if standout and not (veil and _is_hidden(parts[name], standout)):
                standouts[name] = standout
    table = pd.concat([part.assign(dimension=name) for name, part in parts.items()], ignore_index=True)
    return table[table["dimension"].isin(list(effects))].rename(columns=str), effects, standouts


def cramers_v(counts: np.ndarray, shared: float = 0) -> float:
    """With Bergsma's correction, without which thousands of small rows look different. 0 if chance could give it.

    `shared` is a `shared_chi_squared`, by which the test is scaled as Rao and Scott's is.
    """
    from scipy.special import chdtrc

    total, (rows, columns) = counts.sum(), counts.shape
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / total)
    chi_squared, degrees = ((counts - expected) ** 2 / expected).sum(), (rows - 1) * (columns - 1)
    side = min(size - (size - 1) ** 2 / (total - 1) for size in (rows, columns)) - 1
    if side <= 0 or chdtrc(degrees, chi_squared / (1 + shared / degrees)) > 0.01:
        return 0.0
    return float(np.sqrt((chi_squared / total - (degrees + shared) / (total - 1)) / side))


def _counts(row: np.ndarray, column: np.ndarray, columns: int) -> np.ndarray:
    return np.bincount(row * columns + column, minlength=(row.max() + 1) * columns).reshape(-1, columns)


def _table(
    places: pd.DataFrame, name: str, row: np.ndarray, keys: pd.Index, groups: Sequence[int], exact: bool,
    also: np.ndarray | bool = False, veil: privacy.Veil | None = None,
) -> pd.DataFrame:  # fmt: skip
    """`row` is each session's place among the `keys`."""
    column, person = places["column"].to_numpy(), places["person"].to_numpy()
    apart = np.ones(len(keys), bool) if exact else privacy.rows_apart(row, person, len(keys))
    if not apart.all():
        row = np.where(apart, np.cumsum(apart) - 1, apart.sum())[row]
    counts = _counts(row, column, len(groups))
    cells, sessions = counts.astype(float), counts.sum(axis=1)
    listed = exact | (sessions >= privacy.SMALLEST)
    if veil:
        named, also = row < apart.sum(), np.zeros(counts.shape, bool)
        veiled = named & veil(name, "persona")[places.index].to_numpy()
        also[row[veiled], column[veiled]] = True
        listed[row[named & veil(name)[places.index].to_numpy()]] = False
    if not exact:
        hidden = privacy.hidden_cells(row, column, person, counts, also)
        cells, sessions = np.where(hidden, np.nan, privacy.rounded(counts)), privacy.rounded(sessions)
    labels = [_label(name, key) for key in keys[apart]] + [f"All other {name}s"] * (not apart.all())
    pooled = np.arange(len(labels)) >= apart.sum()
    table = pd.DataFrame({"venue": "", "label": labels, "pooled": pooled, "sessions": sessions})
    return table.join(pd.DataFrame(cells, columns=groups))[listed]


def _machines(places: pd.DataFrame, groups: Sequence[int], venues: pd.DataFrame, exact: bool) -> pd.DataFrame:
    # A venue's machines add up to the venue: so each venue is a table of its own, and hides what the venue's row does.
    named = venues[~venues["pooled"]]
    hidden = dict(zip(named["label"], named[list(groups)].isna().to_numpy(), strict=True))
    tables = []
    for venue, own in places[["venue", "machine", "column", "person"]].groupby("venue"):
        if venue in hidden:
            row, keys = pd.factorize(own["machine"], sort=True)
            tables.append(_table(own, "machine", row, keys, groups, exact, hidden[venue]).assign(venue=venue))
    return pd.concat(tables) if tables else venues.head(0)


def _standout(
    places: pd.DataFrame, row: np.ndarray, counts: np.ndarray, name: str, named: set[str], groups: Sequence[int],
    exact: bool,
) -> Standout | None:  # fmt: skip
    """A small persona can halve and leave Cramér's V near zero, so each persona is also tested alone."""
    column, person = places["column"].to_numpy(), places["person"].to_numpy()
    inside = np.cumsum(counts[::-1], axis=0)[::-1] if name == "week" else counts
    surprise = shifted_shares(inside, counts.sum(axis=0) - inside, 0.05)
    for cell in np.argsort(-surprise, axis=None, kind="stable")[: min(np.count_nonzero(surprise), 20)]:
        place, group = divmod(cell, len(groups))
        here = row >= place if name == "week" else row == place
        shared = shared_by_shares(column == group, here, places["regular"].to_numpy())
        if not shifted_shares(inside, counts.sum(axis=0) - inside, 0.05, shared)[place, group]:
            continue
        sides = [(person[side & (column == group)], person[side]) for side in (here, ~here)]
        if exact or all(
            privacy.is_safe(everyone) and (len(own) < privacy.SMALLEST or privacy.is_safe(own))
            for own, everyone in sides
        ):
            label = _label(name, places[name].iloc[(row == place).argmax()])
            if name == "week" or label in named:
                (ours, of), (theirs, out_of) = sizes = [(len(own), len(everyone)) for own, everyone in sides]
                sure = bool(shifted_shares(inside, counts.sum(axis=0) - inside, 0.002, shared)[place, group])
                share, otherwise = (_share(*n, exact) for n in sizes)
                return Standout(int(groups[group]), label, ours / of > theirs / out_of, share, otherwise, sure)
    return None


def _is_hidden(table: pd.DataFrame, standout: Standout) -> bool:
    return bool(table.loc[table["label"] == standout.label, standout.group].isna().all())


def _share(sessions: int, among: int, exact: bool) -> str:
    if exact:
        return wording.percent(sessions / among)
    shown, total = privacy.rounded(np.array([max(sessions, privacy.SMALLEST), among]))
    return f"{'under' if sessions < privacy.SMALLEST else 'about'} {wording.percent(shown / total)}"


def _label(dimension: str, key: object) -> str:
    if dimension == "weekday":
        return calendar.day_name[int(str(key))]
    return {"hour": "{:02}:00", "week": "{:%Y-%m-%d}"}.get(dimension, "{}").format(key)
