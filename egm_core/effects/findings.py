"""From tables of units by days to the figures that are recorded. Days are numbered from 1970."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from egm_core.effects.chance import LEVEL, holm
from egm_core.effects.difference import Difference, Panel, placebo
from egm_core.effects.summary import Finding, Outcome, Week

EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Tested:
    measure: str
    label: str
    unit: str
    panel: Panel
    found: Difference


def day_of(number: float) -> date:
    return EPOCH + timedelta(int(number))


def findings(family: Sequence[Tested]) -> list[Finding]:
    """Of tests that are read together, and so must allow for each other."""
    p = [one.found.chance.p(one.found.effect or 0) if one.found.chance else None for one in family]
    tests = sum(value is not None for value in p)
    return [_finding(one, own, clear, tests) for one, own, clear in zip(family, p, holm(p), strict=True)]


def outcomes(family: Sequence[Tested]) -> list[Outcome]:
    """The findings, each with its weekly lines and its check of the time before."""
    full = []
    for one, finding in zip(family, findings(family), strict=True):
        panel = one.panel.only(one.found.counted)
        check = placebo(panel)
        earlier = findings([Tested(one.measure, one.label, one.unit, panel, check)])[0] if check else None
        parallel = None if earlier is None or earlier["p"] is None else earlier["p"] >= LEVEL
        full.append(Outcome(**finding, parallel=parallel, earlier=earlier, weeks=weekly(panel)))
    return full


def weekly(panel: Panel) -> list[Week]:
    """Each group's mean by week, counted from the first date. A unit that lacks a week does not make its line jump."""
    first = panel.starts.min()
    week = (panel.periods - first) // 7
    top, bottom = (
        pd.DataFrame(np.where(panel.bottom > 0, cells, 0).T).groupby(week).sum() for cells in (panel.top, panel.bottom)
    )
    values = top / bottom.mask(bottom == 0)
    level = values[values.index < 0].mean().fillna(values.mean())
    lines = [(values - level).loc[:, own].mean(axis=1) + level[own].mean() for own in (panel.treated, ~panel.treated)]
    return [
        Week(
            week=str(day_of(first + 7 * number)),
            whole=bool(panel.periods[0] <= first + 7 * number <= panel.periods[-1] - 6),
            treated=None if np.isnan(treated) else treated,
            others=None if np.isnan(others) else others,
        )
        for number, treated, others in zip(values.index, *lines, strict=True)
    ]


def _finding(one: Tested, p: float | None, clear: bool, tests: int) -> Finding:
    found, (before, after) = one.found, one.found.treated
    effect, others = found.effect, found.others or (None, None)
    margin = found.chance.margin() if found.chance else None
    low, high = (None, None) if effect is None or margin is None else (effect - margin, effect + margin)
    expected = after - (effect or 0)

    def percent(value: float | None) -> float | None:
        """Of something that may be nothing, a percentage says nothing."""
        return 100 * value / expected if value is not None and expected > (margin or 0) else None

    return Finding(
        measure=one.measure, label=one.label, unit=one.unit, treated=int((found.counted & one.panel.treated).sum()),
        comparison=int((found.counted & ~one.panel.treated).sum()), before=before, after=after,
        others_before=others[0], others_after=others[1], effect=effect, low=low, high=high, percent=percent(effect),
        percent_low=percent(low), percent_high=percent(high), p=p, tests=tests, clear=clear,
        detectable=found.chance.detectable(tests) if found.chance else None,
    )  # fmt: skip
