"""Words for the shape of a group's curves. They are true of its median curve, whatever the other groups do."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.sessions.curves import CURVES, POINTS, points_of

SLIGHT, CLEAR = 1.1, 1.25  # the ratios between two parts of a session that are worth a word
TIGHT = 0.1  # steady: in every tenth, half of the sessions are this near their own mean
_THIRDS = slice(0, 3), slice(3, 7), slice(7, POINTS)
# fmt: off
_WORDS = {
    "stake": {"up": "rising stakes", "down": "falling stakes", "peak": "stakes that peak midway",
              "dip": "stakes that dip midway", "steady": "steady stakes", "level": "stakes with no clear trend"},
    "pace": {"up": "speeding up", "down": "slowing down", "peak": "fastest midway", "dip": "slowest midway",
             "steady": "steady pace", "level": "pace with no clear trend"},
    "credit": {"up": "growing credit", "down": "shrinking credit", "peak": "credit that peaks midway",
               "dip": "credit that dips midway", "steady": "steady credit", "level": "credit with no clear trend"},
}
# fmt: on


@dataclass(frozen=True)
class Shape:
    curve: str
    kind: str  # a key of _WORDS[curve]
    thirds: tuple[float, ...]  # the median curve early, midway and late
    when: str  # "early" or "late", if a rise or a fall comes mostly then

    @property
    def words(self) -> str:
        early, _, late = self.thirds
        slight = self.kind in ("up", "down") and max(early, late) < CLEAR * min(early, late)
        return "slightly " * slight + _WORDS[self.curve][self.kind]

    @property
    def moves(self) -> bool:
        return self.kind not in ("steady", "level")

    def __str__(self) -> str:
        early, midway, late = (f"{value:.2f}" for value in self.thirds)
        return (
            f"{self.curve} is typically {early} times the session's own mean early on, {midway} midway and {late} late"
        )


def shapes_of(profile: pd.DataFrame) -> list[Shape]:
    """The shape of each curve that a group's profile has whole, those that move first."""
    whole = [curve for curve in CURVES if set(points_of(curve)) <= set(profile.index)]
    return sorted((_shape(curve, profile.loc[list(points_of(curve))]) for curve in whole), key=lambda s: not s.moves)


def shape_words(profile: pd.DataFrame) -> str:
    """`rising stakes; steady pace`."""
    return "; ".join(shape.words for shape in shapes_of(profile))


def shape_names(profile: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Names with their reasons, from the plainest to the most exact."""
    shapes = shapes_of(profile)
    reason = "Made from the shape of its median curve."
    for count in range(max(sum(shape.moves for shape in shapes), 1), len(shapes) + 1):
        yield ", ".join(shape.words for shape in shapes[:count]).capitalize(), reason
        if shapes[0].when:
            first = f"{shapes[0].words} {shapes[0].when}"
            yield ", ".join([first, *(shape.words for shape in shapes[1:count])]).capitalize(), reason


def _shape(curve: str, rows: pd.DataFrame) -> Shape:
    median = rows["median"].to_numpy()
    early, midway, late = thirds = tuple(float(median[part].mean()) for part in _THIRDS)
    fits = {
        "peak": midway > CLEAR * max(early, late),
        "dip": CLEAR * midway < min(early, late),
        "up": late > SLIGHT * early,
        "down": SLIGHT * late < early,
        "steady": np.abs(rows[["low", "high"]].to_numpy() - 1).max() <= TIGHT,
        "level": True,
    }
    kind = next(kind for kind, holds in fits.items() if holds)
    done = (midway - early) / (late - early) if kind in ("up", "down") else 0.5
    return Shape(curve, kind, thirds, "early" if done > 0.75 else "late" if done < 0.25 else "")
