"""A floor with something to find: its venues, hours and games differ, and two things change after its first month."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from egm_core.simulation.games import GAMES
from egm_core.simulation.styles import STYLE_NAMES


class Venue(NamedTuple):
    venue_type: str
    region: str
    stakes: float  # factor on stakes and notes
    drawn_style: str  # the style that it draws more than others do
    drawn_hours: tuple[int, ...]  # and the hours
    late_stakes: float  # a further factor on stakes late at night


# Venues take these in turn.
VENUES = (
    Venue("Club", "North", 0.85, "Engaged Entertainers", (10, 11, 12, 13, 14), 1.0),
    Venue("Hotel", "North", 1.0, "Less-engaged Players", (17, 18, 19), 1.1),
    Venue("Casino", "South", 1.15, "Risk Seekers", (0, 1, 2, 3), 1.6),
    Venue("Hotel", "South", 1.0, "Casual Entertainers", (19, 20, 21), 1.1),
)
DRAWN_TO_STYLE, DRAWN_TO_HOURS = 0.06, 0.25  # shares of a venue's visits
LATE_UNTIL, LATE_GAP = 6, 0.85  # play from midnight to this hour is quicker
# From the second month on, one kind of venue has higher stakes, and another fewer visits.
DEARER, DEARER_BY = 1, 1.5
QUIETER, QUIETER_BY = 3, 0.6
# Games are numbered from frequent small prizes to rare large ones.
FAVOURITE_GAMES = {"Engaged Entertainers": 2, "Cautious Players": 2, "Risk Seekers": GAMES}


def vary(visits: pd.DataFrame, first_day: np.datetime64, rng: np.random.Generator) -> pd.DataFrame:
    """One day's visits, as the venue, the hour and the month change them."""
    given = {str(name): column.to_numpy() for name, column in visits.items()}  # pandas is slow on so few rows
    kind, count = given["venue"] % len(VENUES), len(visits)
    day, seconds = np.divmod((given["arrival"].astype("datetime64[s]") - first_day).astype(int), 86_400)
    choices = [VENUES[one].drawn_hours for one in kind]
    drawn = np.array([hours[rng.integers(len(hours))] for hours in choices], int)
    hour = np.where(rng.random(count) < DRAWN_TO_HOURS, drawn, seconds // 3600)
    arrival = first_day + day * 86_400 + hour * 3600 + seconds % 3600
    drawn_style = np.array([STYLE_NAMES.index(venue.drawn_style) for venue in VENUES])[kind]
    style = np.where(rng.random(count) < DRAWN_TO_STYLE, drawn_style, given["style"])
    late, changed = hour < LATE_UNTIL, arrival.astype("datetime64[M]") > first_day.astype("datetime64[M]")
    usual, late_stakes = np.array([(venue.stakes, venue.late_stakes) for venue in VENUES])[kind].T
    stakes = usual * np.where(late, late_stakes, 1) * np.where(changed & (kind == DEARER), DEARER_BY, 1)
    varied = given | {
        "arrival": arrival,
        "style": style,
        "stake_scale": given["stake_scale"] * stakes,
        "note_scale": given["note_scale"] * stakes,
        "gap_scale": np.where(late, LATE_GAP, 1),
        "favourite": np.array([FAVOURITE_GAMES.get(name, 0) for name in STYLE_NAMES])[style],
    }
    stays_away = changed & (kind == QUIETER) & (rng.random(count) >= QUIETER_BY)
    order = np.argsort(arrival, kind="stable")
    return pd.DataFrame({name: values[order[~stays_away[order]]] for name, values in varied.items()})


def venue_table(venue_ids: list[str]) -> pd.DataFrame:
    """Each venue's `region` and `venue_type`, as a table to attach."""
    kinds = pd.DataFrame(VENUES).iloc[np.arange(len(venue_ids)) % len(VENUES)]
    return kinds.assign(venue_id=venue_ids)[["venue_id", "region", "venue_type"]].reset_index(drop=True)
