"""Which days count as missing."""

import pandas as pd
import pytest

from egm_core.periods.days import calendar


def gaps(accepted=(), **venues):
    """A venue is a day's sessions after noon, from Monday 6 January 2025. A negative count is before noon."""
    rows = [
        (venue, pd.Timestamp("2025-01-06") + pd.Timedelta(days=day), abs(count), max(count, 0))
        for venue, counts in venues.items()
        for day, count in (counts.items() if isinstance(counts, dict) else enumerate(counts))
        if count
    ]
    daily = pd.DataFrame(rows, columns=["venue", "day", "sessions", "after_noon"])
    return [gap.spelling.replace("2025-01-", "") for gap in calendar(daily, accepted).gaps()]


@pytest.mark.parametrize(
    ("venues", "expected"),
    [
        ({"A": [1, 0, 0, 1]}, ["07..08"]),
        ({"A": [50, 50, 50], "B": [50, 50]}, ["B=08"]),
        ({"A": [50, 50, 50], "opens": [0, 0, 50]}, []),
        ({"A": [50] * 6, "tiny": [2, 0, 1, 0, 0, 3]}, []),
        ({"A": [50] * 8, "tiny": [2, 2, 2]}, ["tiny=09..13"]),
        ({"A": [50] * 9, "small": [9, 9, 0, *[9] * 6]}, ["small=08"]),
        ({"A": [50] * 10, "small": [9, 9, 0, *[9] * 7]}, []),
        ({"A": [50] * 7, "small": [9, 0, 9, 0, 9, 0, 9]}, []),
        ({"A": [50] * 20, "B": [50, 50, 0, *[50] * 17]}, ["B=08"]),
        ({"A": [50] * 25, "one_visit": [3]}, []),
        ({"alone": [2, 0, 1, 0, 0, 3, 0, 2]}, []),
        ({"alone": [50, 0, 50, 0, 50, 0, 50]}, ["07", "09", "11"]),
        ({"cut_at_dawn": [50, -8, 50, 50, -8]}, ["07"]),
        ({"stray_date": {-9000: 1, 0: 50, 1: 50, 2: 50, 9000: 1}}, []),
    ],
)
def test_gaps(venues, expected):
    assert gaps(**venues) == expected


def test_accepted_days():
    venues = {"A": [50] * 14, "B": [50, 0, 0, 50, 50, 50, 0, 50, 50, 50, 50, 50, 50, 0]}
    assert gaps([("B=Sundays", "closed")], **venues) == ["B=07..08"]
    assert gaps([("B=2025-01-07..", "closed"), ("A=sunday", "closed")], **venues) == ["B=12", "B=19"]
    assert gaps([("2025-01-08..2025-01-19", "lost")], **venues) == ["B=07"]
