"""Movers on made-up days: what is planted is found, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from egm_core.periods.changes import holm, p_values
from egm_core.periods.days import calendar
from egm_core.periods.months import BOTTOM, compare

FIGURES = {"sessions": ("Sessions a day", ""), "stake": ("Mean stake", "$")}
WEEK = np.array([0.6, 0.6, 0.7, 1, 1.7, 1.7, 0.7])


def days(seed=0, venues=3, size=200, last="2025-02-28", weather=0.0):
    """With `weather`, all venues share good and bad spells."""
    rng, dates = np.random.default_rng(seed), pd.date_range("2025-01-01", last)
    spells = weather * np.convolve(rng.normal(size=len(dates) + 8), 0.5 ** np.arange(9), "valid")
    counts = rng.poisson(size * WEEK[dates.day_of_week] * np.exp(spells), (venues, len(dates))).ravel()
    index = pd.MultiIndex.from_product([[f"V{n}" for n in range(venues)], dates], names=["venue", "day"])
    sums = {
        "sessions": counts,
        "after_noon": counts,
        "stake": rng.gamma(counts / 3 + 1e-9, 3),
        f"stake{BOTTOM}": counts,
    }
    return pd.DataFrame(sums, index).reset_index().astype({"stake": float})


def compared(daily, accepted=(), month="2025-02"):
    return compare(daily, FIGURES, calendar(daily, accepted), month)


def moved(daily, accepted=()):
    return [(one.venue, one.name) for one in compared(daily, accepted).movers]


def test_a_planted_change_leads_among_many_venues():
    daily = days(venues=40)
    daily.loc[(daily["venue"] == "V7") & (daily["day"] >= "2025-02"), "stake"] *= 1.3
    assert moved(daily) == [("V7", "stake")]


@pytest.mark.parametrize("settings", [{"venues": 12, "size": 12}, {"weather": 0.15}, {"last": "2025-02-09"}])
def test_chance_seldom_makes_a_mover(settings):
    assert sum(bool(moved(days(seed, **settings))) for seed in range(15)) <= 2


@pytest.mark.parametrize(
    ("lacking", "note"),
    [
        ("day > '2025-02-10'", "cover 10 of the 28 days of February"),
        ("day >= '2025-02-07' and day <= '2025-02-16'", "cover 18 of the 28"),
        ("venue == 'V1' and day > '2025-02-12'", "not logged at V1"),
        ("venue == 'V1' and day > '2025-02-02' and day.dt.day_of_week in (4, 5)", "not logged at V1"),
        ("venue == 'V1' and day >= '2025-02'", "in one of the months: V1"),
        ("venue == 'V1' and day < '2025-02'", "in one of the months: V1"),
        ("(venue == 'V1') == (day < '2025-02')", "in one of the months: V0, V1, V2"),
    ],
)
def test_logs_that_are_lacking_are_no_fall(lacking, note):
    months = compared(days(size=5_000).query(f"not ({lacking})"))
    assert months.movers == []
    assert note in " ".join(months.notes)


def test_a_venue_that_closed_did_fall_but_one_whose_logs_were_lost_did_not():
    daily = days().query("not (venue == 'V1' and day >= '2025-02')")
    assert moved(daily, [("V1=2025-02-01..", "closed")]) == [("V1", "sessions"), (None, "sessions")]
    assert moved(daily, [("V1=2025-02-01..", "lost")]) == []


def test_too_little_to_compare_is_said():
    assert compared(days(), month="2025-01").why_no_movers == "There is no play in December 2024 to compare with."
    assert compared(days(last="2025-02-03")).why_no_movers.startswith("It takes 7 days")
    few = days(last="2025-01-04").query("not (venue == 'V1' and day.dt.day == 2)")
    assert len(compared(few, month="2025-01").by_day["V1"]) == 3


def test_the_test_is_students_on_weekdays_held_apart():
    dates = pd.date_range("2025-01-04", "2025-02-28")  # four of each weekday in each month
    values = 50 * WEEK[dates.day_of_week] + np.resize([1, -1, 2, -2], 56) + (dates.month == 2)
    rest = pd.Series(values).groupby(dates.day_of_week).transform(lambda own: own - own.mean())
    t = stats.ttest_ind(rest[28:], rest[:28]).statistic * np.sqrt(48 / 54)
    assert p_values(values[:, None], np.ones((56, 1)), dates)[0] == pytest.approx(2 * stats.t.sf(t, 48))
    assert list(holm(np.array([0.03, 0.01, 0.04, 0.005]), 0.05)) == [False, True, False, True]
