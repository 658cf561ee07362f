"""The statistics, against SciPy, worked cases and a published study."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from egm_core.effects.chance import chance_of, holm
from egm_core.effects.difference import Panel, difference, placebo
from egm_core.effects.findings import weekly
from tests.support import shared

NEVER = np.inf


def panel(values, starts, sizes=None, strata=None):
    sizes = np.where(np.isnan(values), np.nan, 1) if sizes is None else sizes
    return Panel(values * sizes, sizes, np.arange(values.shape[1]), np.array(starts, float), strata)


def test_organ_donation():
    rows = pd.read_csv(shared("organ_donation/rates.csv"))
    rates = rows.pivot(index="State", columns="Quarter", values="Rate")[rows["Quarter"].unique()]

    def of(table, state):
        return difference(panel(table.to_numpy(), np.where(table.index == state, 3, NEVER)))

    found, others = of(rates, "California"), rates.drop("California")
    assert found.effect == pytest.approx(-0.0225, abs=5e-5)
    assert found.chance.margin() > 0.0225
    unchanged = [of(others, state) for state in others.index]
    assert sum(one.chance.p(one.effect) < 0.05 for one in unchanged) <= 3


def test_equally_noisy_venues_give_students_t():
    changes, treated = np.random.default_rng(0).normal(size=9), np.arange(9) < 3
    contrast = np.where(treated, 1 / 3, -1 / 6)
    chance = chance_of(changes, np.ones(9), contrast, treated, 0, 1e-9)
    theirs = stats.ttest_ind(changes[treated], changes[~treated])
    assert chance.p(contrast @ changes) == pytest.approx(theirs.pvalue)
    assert contrast @ changes + chance.margin() == pytest.approx(theirs.confidence_interval().high)


def test_staggered_dates_with_a_growing_effect():
    """Comparing the late venue with the early one would take the early one's growth from its effect."""
    days, starts = np.arange(12), np.array([3, 8, NEVER, NEVER])
    values = np.array([[5], [9], [2], [4]]) + days**2 + np.maximum(days + 1 - starts[:, None], 0)
    assert difference(panel(values, starts)).effect == pytest.approx((np.mean(range(1, 10)) + 2.5) / 2)


def test_a_venue_that_misses_the_busy_weeks_has_not_changed():
    values = np.array([[5.0], [9], [2], [4], [7]]) + 10 * (np.arange(28) >= 21)
    values[0, 21:] = values[1, :7] = values[4, 14:] = np.nan
    table = panel(values, [14, NEVER, NEVER, NEVER, NEVER])
    found = difference(table)
    assert found.effect == 0
    assert list(found.counted) == [True, True, True, True, False]
    assert [week["others"] for week in weekly(table.only(found.counted))] == pytest.approx([5, 5, 5, 15])


def test_machines_are_compared_within_their_venue():
    values = np.ones((7, 4)) + np.outer([7, 7, 7, 0, 0, 0, 50], [0, 0, 1, 1])
    values[[0, 1, 3, 6], 2:] -= 2
    found = difference(panel(values, [2, 2, NEVER, 2, NEVER, NEVER, 2], strata=np.array([0, 0, 0, 1, 1, 1, 2])))
    assert found.effect == pytest.approx(-2)
    assert not found.counted[6]


def test_one_small_venue_among_large_ones_is_no_finding():
    rng, sizes, ours, student = np.random.default_rng(1), np.repeat([[4.0], *[[100]] * 11], 28, axis=1), 0, 0
    for _ in range(100):
        values = rng.normal(0, sizes**-0.5)
        found = difference(panel(values, [14, *[NEVER] * 11], sizes))
        changes = values[:, 14:].mean(axis=1) - values[:, :14].mean(axis=1)
        ours += found.chance.p(found.effect) < 0.05
        student += abs(found.effect) > stats.t.ppf(0.975, 10) * changes[1:].std(ddof=1) * (12 / 11) ** 0.5
    assert ours <= 10 < 40 < student


def test_groups_that_were_already_parting():
    values = np.random.default_rng(2).normal(size=(8, 56))
    values[:3] += np.arange(56) / 5
    earlier = placebo(panel(values, [28] * 3 + [NEVER] * 5))
    assert earlier.chance.p(earlier.effect) < 0.01
    assert placebo(panel(values, [13] * 3 + [NEVER] * 5)) is None


def test_a_late_venue_is_checked_up_to_its_own_date():
    values, starts = np.random.default_rng(3).normal(size=(8, 84)), [7, 70, *[NEVER] * 6]
    values[0, 7:] += 9  # the early one's effect is no drift
    assert abs(placebo(panel(values, starts)).effect) < 0.5
    values[1] += np.arange(84) / 10
    earlier = placebo(panel(values, starts))
    assert earlier.effect == pytest.approx(3.5, abs=0.5) and earlier.chance.p(earlier.effect) < 0.01


def test_holm():
    assert holm([0.04, None, 0.01, 0.03]) == [False, False, True, False]
    assert holm([0.04, 0.01, 0.02]) == [True, True, True]
