"""A few regulars are not a change in play, but as many sessions by strangers are."""

import numpy as np
import pandas as pd
import pytest

from egm_core.personae import privacy
from egm_core.personae.drift import drift
from egm_core.personae.mix import local_times, mix
from egm_core.personae.model import FAR
from egm_core.personae.persona import Persona
from egm_core.personae.regulars import shared_chi_squared

START = pd.Timestamp("2025-01-06", tz="UTC")


@pytest.mark.parametrize("change", [{"cluster": 1}, {"cluster": FAR}, {"mean_stake": 50.0}])
@pytest.mark.parametrize("people", [3, 100])
def test_drift_needs_many_people(change, people):
    random, number = np.random.default_rng(0), np.arange(2000)
    now = pd.DataFrame({"session_id": number, "start": START, "mean_stake": random.lognormal(size=2000)})
    now = now.assign(
        cluster=(number % 10 == 0).astype(int), player_id=[f"P{n % 200}" if n % 3 else None for n in number]
    )
    for name, value in (change | {"player_id": [f"R{n % people}" for n in range(300)]}).items():
        now.loc[1700:, name] = value
    found = drift(now, now[:1000], [Persona.unnamed(number, "") for number in (0, 1)], 0.005, "UTC")
    assert found["drift"] == (people > 3)


def venues(random, tilt):
    """Four venues of 30 people, who each keep to one persona, and of whom some come very often."""
    person = np.repeat(np.arange(120), random.geometric(0.08, 120))
    venue = np.arange(120) % 4
    group = (random.random(120) < 0.2 + tilt * (venue == 0)).astype(int)
    starts = pd.Series(START, range(len(person)))
    places = local_times(starts, "UTC").assign(venue_id=venue[person].astype(str), machine_id="M", game_id="G")
    return places.assign(group=group[person], person=privacy.people(pd.Series(person)))


def test_venues_differ_only_where_their_people_do():
    def differs(places):
        _, effects, standouts = mix(places, [0, 1], exact=True)
        return effects["venue"] > 0, "venue" in standouts

    random = np.random.default_rng(0)
    alike = [venues(random, 0) for _ in range(12)]
    assert np.sum([differs(places.assign(person=places.index)) for places in alike], axis=0).min() >= 10
    assert np.sum([differs(places) for places in alike], axis=0).max() <= 1
    assert differs(venues(random, 0.8)) == (True, True)


def test_shared_chi_squared_is_its_sum_over_pairs():
    random = np.random.default_rng(0)
    person = random.integers(-1, 6, 60)
    row, column = np.where(random.random((2, 60)) < 0.8, [person % 3, person % 2], 1)
    counts = pd.crosstab(row, column).to_numpy()
    rows, shares, expected = counts.sum(axis=1), counts.sum(axis=0) / 60, 0
    for one, other in np.argwhere((person[:, None] == person) & (person >= 0) & ~np.eye(60, dtype=bool)):
        alike = (column[one] == column[other]) / shares[column[one]] - 1
        expected += alike * ((row[one] == row[other]) / rows[row[one]] - 1 / 60)
    assert 0 < shared_chi_squared(row, column, person, counts) == pytest.approx(expected)
