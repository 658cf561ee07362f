"""How often an evaluation's interval misses, on simulated floors whose venues and weeks really differ."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.effects.difference import Difference, Panel, difference, placebo
from egm_core.simulation.floor import MACHINES_PER_VENUE, Floor, arrivals
from egm_core.simulation.playing import play

VENUES, DAYS, CAP = 20, 56, 0.8
DATE = DAYS // 2


def floor_of(seed: int) -> Floor:
    return Floor(machines=VENUES * MACHINES_PER_VENUE, days=DAYS, seed=seed)


def visits_of(floor: Floor) -> pd.DataFrame:
    """The floor's own visits, thinned and shortened. Venues differ in size and stakes, and both drift week by week."""
    visits, rng = pd.concat(arrivals(floor), ignore_index=True), np.random.default_rng([floor.seed, 17])
    venue, week = visits["venue"], (visits["arrival"] - floor.first_day).dt.days // 7

    def level(between_venues: float) -> np.ndarray:
        own, shared = rng.normal(0, between_venues, (VENUES, 1)), rng.normal(0, 0.08, DAYS // 7)
        return np.exp(own + shared + rng.normal(0, 0.03, (VENUES, DAYS // 7)).cumsum(axis=1))[venue, week]

    stakes = level(0.25)
    visits = visits.assign(stake_scale=visits["stake_scale"] * stakes, note_scale=visits["note_scale"] * stakes)
    return visits[rng.random(len(visits)) < 0.12 * level(0.8)].assign(plays_scale=0.15)


def sums(floor: Floor, visits: pd.DataFrame) -> np.ndarray:
    """The money staked in true sessions, and their number, by venue and day."""
    truth = pd.concat(played.truth for played in play(floor, [visits]))
    venue = (truth["machine_id"].str[-3:].astype(int) - 1) // MACHINES_PER_VENUE
    cell = venue * DAYS + (truth["start"] - floor.first_day).dt.days.clip(upper=DAYS - 1)
    return np.array([np.bincount(cell, part, VENUES * DAYS).reshape(VENUES, DAYS) for part in (truth["staked"], None)])


def both_ways(seed: int, folder: Path) -> np.ndarray:
    """The `sums` of the same visits without the cap, and with it everywhere."""
    if not (file := folder / f"floor-{seed}.npy").exists():
        visits = visits_of(floor := floor_of(seed))
        np.save(file, [sums(floor, visits), sums(replace(floor, cap=CAP, cap_venues=VENUES), visits)])
    return np.load(file)


def true_effect(plain: np.ndarray, capped: np.ndarray, venues: slice, date: float) -> float:
    would, did = (np.divide(*cells[:, venues, int(date) :].sum(axis=2)).mean() for cells in (plain, capped))
    return did - would


def trials(seed: int, folder: Path) -> Iterator[dict[str, object]]:
    plain, capped = both_ways(seed, folder)
    drawn, by_size = np.random.default_rng([seed, 18]).permutation(VENUES), plain[1].sum(axis=1).argsort()
    designs = {f"{n} at random": (drawn[:n], DATE) for n in (1, 3, 10)}
    designs |= {"the smallest": (by_size[:1], DATE), "the largest": (by_size[-1:], DATE)}
    for name, (venues, dates) in (designs | {"3, a week apart": (drawn[:3], DATE + 7 * np.arange(3))}).items():
        starts = np.full(VENUES, np.inf)
        starts[venues] = dates
        under = np.arange(DAYS) >= starts[:, None]
        none, planted = (Panel(*cells, np.arange(DAYS), starts) for cells in (plain, np.where(under, capped, plain)))
        would, did = (np.divide(*(cells * under)[:, venues].sum(axis=2)).mean() for cells in (plain, capped))
        everywhere = np.mean([true_effect(plain, capped, slice(None), date) for date in starts[venues]])
        yield {
            "design": name,
            "excludes zero": _excludes(difference(none), 0),
            "covers": not _excludes(found := difference(planted), did - would),
            "covers that of all venues": not _excludes(found, everywhere),
            "found": _excludes(found, 0),
            "not parallel": _excludes(placebo(none), 0),
            "size": did / would - 1,
        }


def _excludes(found: Difference | None, value: float) -> bool:
    """With no interval, nothing is excluded."""
    return bool(found and found.chance and abs((found.effect or 0) - value) > found.chance.margin())
