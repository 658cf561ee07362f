"""What partners may see of an evaluation: rounded figures of groups that no few people make up, and no place's name."""

from collections.abc import Sequence
from typing import TypedDict, TypeVar

import numpy as np
import pandas as pd

from egm_core.effects.summary import Finding, Outcome, Week
from egm_core.personae import privacy

COVERED = 0.1  # the part of a mean that rounding it to two digits is taken to cover
Figures = TypeVar("Figures", Finding, Outcome, Week)


class Published(TypedDict):
    name: str
    dates: list[str]
    first_day: str
    last_day: str
    counted: str
    machines: bool
    outcomes: list[Outcome]
    hidden: list[str]  # the labels of the others
    cautions: list[str]


def protected(outcome: Outcome, sessions: pd.DataFrame, cells: pd.DataFrame | None, fewest: int) -> Outcome | None:
    """The outcome as partners see it, or None. It has weekly lines only if all is safe that they could be had from.

    `sessions` has each one's `person`, `unit`, `top` and `bottom`, and whether it is `changed`, its `side` of the dates
    and its `week`, and its unit's `share` of the group's mean. For a total, `cells` has the `bottom` of each unit's
    days instead.
    """

    def is_safe(period: str) -> bool:
        sizes = sessions if cells is None else cells
        weighed = (sessions, sessions.assign(share=1.0))  # as in the effect, and as in the weekly lines
        return all(_is_safe(rows, sizes, ["changed", period], fewest) for rows in weighed)

    if not is_safe("side"):
        return None
    shown, earlier = _rounded(outcome), outcome["earlier"]
    weeks_are_safe = is_safe("week")
    shown["weeks"] = [_rounded(week) for week in outcome["weeks"] if weeks_are_safe]
    shown["earlier"] = _rounded(earlier) if earlier and weeks_are_safe else None
    return shown


def exposes_a_venue(sessions: pd.DataFrame, fewest: int) -> bool:
    """Whether a venue of too few people could be had by subtracting the other venues from its group's mean."""
    return any(
        own["share"].iloc[0] > COVERED and not privacy.is_safe(own["person"].factorize()[0], fewest)
        for _, own in sessions.groupby(["unit", "side"])
    )


def _is_safe(sessions: pd.DataFrame, sizes: pd.DataFrame, keys: Sequence[str], fewest: int) -> bool:
    """Each unit counts once in its group's mean, so one person at a quiet venue can be most of that mean."""
    own = ["unit", *keys]
    weight = sessions["share"] / sessions.join(sizes.groupby(own)["bottom"].sum().rename("size"), on=own)["size"]
    for _, group in sessions.assign(weight=weight.replace(np.inf, 0)).groupby(list(keys)):
        person, behind = pd.Series(group["person"].factorize()[0]), group.loc[group["top"] != 0, "person"].nunique()
        parts = (group["weight"] * group["bottom"], group["weight"] * group["top"].abs())
        if not privacy.is_safe(person.to_numpy(), fewest) or 0 < behind < fewest:
            return False
        # One person who is the whole of one unit in two is exactly half, which must not be left to the last digit.
        if any(privacy.dominated(part, person, privacy.LARGEST_SHARE - 1e-9) for part in parts):
            return False
    return True


def _rounded(figures: Figures) -> Figures:
    rough = {
        name: privacy.roughly(value) for name, value in figures.items() if isinstance(value, float) and name != "p"
    }
    return figures | rough  # type: ignore[return-value]
