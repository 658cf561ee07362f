"""The quick ways of counting people and moves give what plain counting gives."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.personae import privacy, shifts
from egm_core.personae.mix import local_times
from egm_core.personae.movement import movement

START = pd.Timestamp("2025-01-06", tz="UTC")
VISITS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40), st.sampled_from([1, 1, 2, 6])), max_size=80)


@given(VISITS, st.sampled_from([5, 10]), st.sampled_from([1, 1_000]))
def test_a_group_is_safe_with_ten_sessions_enough_people_and_nobody_over_a_third(visits, fewest, apart):
    rows = np.array([(group, person * apart) for group, person, times in visits for _ in range(times)], int)
    group, person = rows.reshape(-1, 2).T
    counts = [Counter(person[group == number]).values() for number in range(3)]
    expected = [sum(own) >= 10 and len(own) >= fewest and 3 * max(own) <= sum(own) for own in counts]
    assert privacy.safe_groups(group, person, 3, fewest).tolist() == expected


@given(st.lists(st.tuples(st.sampled_from([*"AB", None]), st.integers(0, 30), st.integers(0, 3), st.integers(1, 2))))
def test_a_weeks_persona_is_that_of_most_sessions_and_then_of_most_time(rows):
    sessions = pd.DataFrame(rows, columns=["player_id", "day", "group", "duration"]).astype({"day": int, "group": int})
    sessions = sessions.assign(start=START + pd.to_timedelta(sessions["day"], "D")).astype({"duration": float})
    table = movement(sessions.join(local_times(sessions["start"], "UTC")), [2, 0, 1], exact=True)
    expected = Counter()
    for player in "AB":
        weeks = {}
        for _, day, group, duration in (row for row in rows if row[0] == player and row[2] < 3):
            weeks.setdefault(day // 7, {}).setdefault(group, []).append(duration)
        main = [max((len(own), sum(own), group) for group, own in weeks[week].items())[2] for week in sorted(weeks)]
        expected.update(pairwise(main))
    weekly = table[table["step"] == "week"].set_index("before")
    assert +Counter({(a, b): weekly.loc[a, str(b)] for a in weekly.index for b in range(3)}) == expected


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_cliffs_delta_is_its_mean_over_pairs(before, after):
    delta, _ = shifts.cliffs_delta(np.sort(before), np.sort(after))
    assert delta == pytest.approx(np.sign(np.subtract.outer(after, before)).mean())


@pytest.mark.parametrize("zone", ["America/St_Johns", "Pacific/Auckland"])
def test_local_times_are_the_calendars(zone):
    starts = pd.Series(pd.date_range("1969-11-01", "2026-04-10", periods=500, tz="UTC"))
    clock, found = starts.dt.tz_convert(zone).dt.tz_localize(None).dt, local_times(starts, zone)
    expected = clock.day_of_week, clock.hour, clock.to_period("W").dt.start_time, clock.to_period("M").dt.start_time
    assert [found[name].tolist() for name in found] == [column.tolist() for column in expected]
