"""Which earlier persona each new one continues."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.personae.persona import Persona

STRENGTHS = ((0.75, "strong"), (0.5, "fair"), (0.3, "weak"))


@dataclass(frozen=True)
class Match:
    earlier: Persona
    overlap: float  # sessions in both over sessions in either (Jaccard)

    @property
    def strength(self) -> str:
        return next(word for bound, word in STRENGTHS if self.overlap >= bound)


def match(present: pd.Series, earlier: pd.Series, weight: pd.Series, personae: list[Persona]) -> dict[int, Match]:
    """Pair present personae with those earlier ones, one to one, the largest overlap first.

    The series give each sampled session's persona id, now and by the earlier model.
    """
    both = weight.groupby([present, earlier]).sum()
    sizes = weight.groupby(present).sum(), weight.groupby(earlier).sum()
    either = np.sum([size[both.index.get_level_values(side)] for side, size in enumerate(sizes)], axis=0) - both
    unused = {persona.id: persona for persona in personae}
    matches: dict[int, Match] = {}
    for (new, old), overlap in (both / either).sort_values(ascending=False, kind="stable").items():
        if overlap >= STRENGTHS[-1][0] and new not in matches and old in unused:
            matches[int(new)] = Match(unused.pop(old), float(overlap))
    return matches
