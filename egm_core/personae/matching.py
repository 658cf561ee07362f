"""Which earlier persona each new one continues."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.personae.persona import Persona

STRENGTHS = ((0.75, "strong"), (0.5, "fair"), (0.0, "weak"))


@dataclass(frozen=True)
class Match:
    earlier: Persona
    overlap: float  # sessions in both over sessions in either (Jaccard)

    @property
    def strength(self) -> str:
        return next(word for bound, word in STRENGTHS if self.overlap >= bound)


def match(present: pd.Series, earlier: pd.Series, weight: pd.Series, personae: Sequence[Persona]) -> dict[int, Match]:
    """The earlier persona that each present one succeeds: each of the two holds most of the other's sessions.

    The series give each sampled session's persona id, now and by the earlier model.
    """
    both = weight.groupby([present, earlier]).sum()
    sizes = weight.groupby(present).sum(), weight.groupby(earlier).sum()
    now, then = (size[both.index.get_level_values(side)].to_numpy() for side, size in enumerate(sizes))
    overlaps, known = (both / (now + then - both))[2 * both > np.maximum(now, then)], {p.id: p for p in personae}
    return {int(new): Match(known[old], float(overlap)) for (new, old), overlap in overlaps.items() if old in known}
