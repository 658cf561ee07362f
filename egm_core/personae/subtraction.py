"""What a narrowed page must hide, though it is safe itself, so that no subtraction leaves a few people's play."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from egm_core.personae import privacy
from egm_core.personae.mix import local_times, recorded
from egm_core.personae.narrowing import Narrowing
from egm_core.personae.overview import Features, Overview, overview
from egm_core.personae.persona import Persona


def released(sessions: pd.DataFrame, waiting: np.ndarray, time_zone: str) -> np.ndarray:
    """Which of the `waiting` sessions the pages of venues and groups may count from now on.

    Those of one venue and month go together, once they are a safe group whose time and money are not mostly one
    person's. Every such page is made of such blocks, and so is its change from one night to the next.
    """
    new, free = sessions.loc[waiting, ["venue_id", "player_id", "start", "duration", "wagered"]], waiting.copy()
    month, months = pd.factorize(local_times(new["start"], time_zone)["month"])
    block, blocks = pd.factorize(pd.factorize(new["venue_id"], use_na_sentinel=False)[0] * len(months) + month)
    person = privacy.people(new["player_id"])
    safe = privacy.safe_groups(block, person, len(blocks))
    pairs = block * 2 * len(new) + person
    order = np.argsort(pairs, kind="stable")
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    for name in ("duration", "wagered"):
        amounts, most = new[name].fillna(0).to_numpy(), np.zeros(len(blocks))
        np.maximum.at(most, block[order[firsts]], np.add.reduceat(amounts[order], firsts))
        safe &= most <= privacy.LARGEST_SHARE * np.bincount(block, amounts, len(blocks))
    free[waiting] = safe[block]
    return free


@dataclass(frozen=True)
class Floor:
    """All the sessions that the whole page counts, with `overview.COLUMNS`, `cluster` and `released`.

    `features` are as for `overview`.
    """

    sessions: pd.DataFrame
    personae: Sequence[Persona]
    time_zone: str
    features: Features | None = None

    @cached_property
    def codes(self) -> pd.DataFrame:
        """Each session's place in every table, as numbers from 0. Outside the playstyles, `persona` is -1."""
        sessions, playstyles = self.sessions, [persona for persona in self.personae if persona.playstyle]
        named = local_times(sessions["start"], self.time_zone).assign(venue=self._venues, game=sessions["game_id"])
        numbers = {cluster: number for number, persona in enumerate(playstyles) for cluster in persona.clusters}
        codes = {name: _narrow(pd.factorize(named[name], sort=True, use_na_sentinel=False)[0]) for name in named}
        codes["persona"] = _narrow(sessions["cluster"].map(numbers).fillna(-1).to_numpy(np.int32))
        codes["person"] = privacy.people(sessions["player_id"])
        return pd.DataFrame(codes, sessions.index, copy=False)

    def overview(self, narrowing: Narrowing, exact: bool = False) -> Overview:
        in_month = in_place = np.ones(len(self.sessions), bool)
        if narrowing.month:
            in_month = (self._months == pd.Timestamp(narrowing.month)).to_numpy()
        if narrowing.place:
            in_place = self._venues.isin(narrowing.venues).to_numpy()
        overlapping = [self._venues.isin(venues).to_numpy() for venues in narrowing.overlapping]
        # A month of all venues counts what the whole page does, so a quiet venue is lost among the others. It is
        # the pages of venues that then hold back enough to keep it so.
        free = self.sessions["released"].to_numpy() | exact | (not narrowing.place)
        codes, inside = self.codes.assign(released=free), in_month & in_place

        @cache
        def tables(playstyle: bool) -> list[_Parts]:
            counted = (codes["persona"] >= 0).to_numpy() == playstyle
            axes = ("month", in_place, [in_month]), ("venue", in_month, [in_place, *overlapping])
            return [
                _Parts(codes[rows], axis, *(side[rows] for side in sides))
                for axis, wider, sides in axes
                if (rows := wider & counted).any()
            ]

        def veil(*key: str, playstyle: bool = True) -> pd.Series:
            hidden = pd.Series(False, codes.index[inside])
            for parts in tables(playstyle):
                hidden[parts.wider.index[parts.inside & parts.given_away(key)]] = True
            return hidden

        own = self.sessions[inside & free]
        clusters = own["cluster"].to_numpy()
        found = overview(own, clusters, self.personae, self.time_zone, exact, None if exact else veil, self.features)
        return replace(found, partial=len(own) < inside.sum())

    @cached_property
    def _venues(self) -> pd.Series:
        return recorded(self.sessions["venue_id"])

    @cached_property
    def _months(self) -> pd.Series:
        return local_times(self.sessions["start"], self.time_zone)["month"].astype("category")


def _narrow(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(-1 - numbers.max(initial=0)))


class _Parts:
    """The narrower pages along one `axis`, as the rows of a table whose totals a `wider` page shows.

    `inside` marks the sessions of the page in question, and `overlapping` those of other groups of venues.
    """

    def __init__(self, wider: pd.DataFrame, axis: str, inside: np.ndarray, *overlapping: np.ndarray) -> None:
        self.wider, self.axis, self.inside, self.overlapping = wider, axis, inside, overlapping
        self.person, row = wider["person"].to_numpy(), pd.factorize(wider[axis], sort=True)[0]
        apart = privacy.rows_apart(row, self.person, row.max() + 1)
        self.row, self.pooled = np.where(apart, np.cumsum(apart) - 1, apart.sum())[row], ~apart[row]

    def given_away(self, key: Sequence[str]) -> np.ndarray:
        """For each session, whether the page must hide its count by `key`.

        A page of one row hides what the table hides. One of several rows hides a count if that, or its difference
        from the wider page or an overlapping one, would leave hidden sessions that are exposed.
        """
        row, inside, column = self.row, self.inside, np.zeros(len(self.row), np.int64)
        for name in key:
            if name != self.axis:
                column = column * (int(self.wider[name].max()) + 1) + self.wider[name].to_numpy()
        columns = column.max() + 1

        def exposed(left: np.ndarray) -> np.ndarray:
            return privacy.exposed(column[left], self.person[left], columns)

        keys = exposed(inside & ~self.wider["released"].to_numpy())
        if inside.all() and self.axis not in key:
            return keys[column]
        counts = np.bincount(row * columns + column, minlength=(row.max() + 1) * columns).reshape(-1, columns)
        hidden = privacy.hidden_cells(row, column, self.person, counts)[row, column] | self.pooled
        if self.axis in key or np.count_nonzero(np.bincount(row[inside])) == 1:
            return keys[column] | hidden
        differences = [side for other in self.overlapping for side in (inside & ~other, other & ~inside)]
        return np.any([keys, *(exposed(hidden & side) for side in (inside, ~inside, *differences))], axis=0)[column]
